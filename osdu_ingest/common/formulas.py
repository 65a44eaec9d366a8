"""Keeps a spreadsheet from running a CSV's text as a formula, in a way that can be taken back exactly."""

import re

FORMULA_STARTS = ("=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20")

# A spreadsheet that expects another delimiter starts a new cell in the middle of ours.
_CELL_START = r"(?:\A|(?<=[,;\t\r\n]))"
_BEFORE_FORMULA = rf"""(?=['" ]*+[{re.escape("".join(FORMULA_STARTS))}])"""
_UNMARKED = re.compile(_CELL_START + _BEFORE_FORMULA)
_MARK = re.compile(f"{_CELL_START}'{_BEFORE_FORMULA}")
_SIGNED_NUMBER = re.compile(r"[+-][0-9.,]+(?:[eE][+-]?[0-9]+)?")


def marked_as_text(cell: str) -> str:
    """Puts an apostrophe before each possible formula, even if there is one already, so `unmarked` is exact."""
    return cell if _SIGNED_NUMBER.fullmatch(cell) else _UNMARKED.sub("'", cell)


def unmarked(cell: str) -> str:
    return _MARK.sub("", cell) if "'" in cell else cell
