"""Small pieces of English, and users' text made safe for a terminal."""

import re
from collections.abc import Sequence

# Python counts these fillers as printable, but they draw nothing.
_BLANKS = "\u034f\u115f\u1160\u2800\u3164\uffa0"
_BLANK = re.compile(f"[{_BLANKS}]")
# Arabic and Indic scripts, and emoji, are spelt with joiners. Anywhere else a joiner only hides a difference.
_JOINING = "[\u0620-\u0dff\ufb50-\ufdff\ufe70-\ufefc\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]"
_UNUSUAL = re.compile(f"(?P<spelling>\u3000|(?<={_JOINING})[\u200c\u200d](?={_JOINING}))|[^ -~]")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def agreeing(number: int, phrase: str) -> str:
    """The phrase for a subject of this number. Each word that differs is written in both forms, as in `has|have`."""
    return re.sub(r"(\w+)\|(\w+)", r"\1" if number == 1 else r"\2", phrase)


def joined(parts: Sequence[str], most: int | None = None) -> str:
    """Such as `a, b and c`, or with `most` such as `a, b and 7 more`."""
    if most is not None and len(parts) > most:
        parts = [*parts[:most], f"{len(parts) - most:,} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def printable(text: str) -> str:
    """With control and invisible characters spelt out, so that a record cannot fake a line or pass for another."""
    if text.isprintable() and (text.isascii() or not _BLANK.search(text)):
        return text
    return _UNUSUAL.sub(_spelt_out, text)


def _spelt_out(match: re.Match[str]) -> str:
    character = match[0]
    is_visible = match["spelling"] or (character.isprintable() and character not in _BLANKS)
    return character if is_visible else ascii(character)[1:-1]
