"""Prints figures as Markdown, so that they can be pasted into the manual."""

from collections.abc import Iterable


def print_table(header: list[str], rows: Iterable[Iterable[str]], text_columns: int = 1) -> None:
    print(f"\n| {' | '.join(header)} |\n|{'---|' * text_columns}{'--:|' * (len(header) - text_columns)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
