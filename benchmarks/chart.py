"""A bar chart of each stage's methods, on a logarithmic scale."""

from math import ceil, log10
from pathlib import Path

_LEFT, _WIDTH, _ROW = 190, 480, 22
_SHORTEST_SECONDS = 0.1


def write_chart(path: Path, bars: list[tuple[str, str, float]]) -> None:
    """Each bar is a stage, a method and its seconds."""
    decades = ceil(log10(max(seconds for *_, seconds in bars) / _SHORTEST_SECONDS))

    def length(seconds: float) -> float:
        return max(_WIDTH * log10(seconds / _SHORTEST_SECONDS) / decades, 1)

    shapes, y, previous = [], 0, ""
    for stage, method, seconds in bars:
        if stage != previous:
            y += _ROW + 8
            shapes.append(f'<text x="10" y="{y}" font-weight="bold">{stage}</text>')
        y, previous = y + _ROW, stage
        colour = "#1f5fb0" if method == "osdu-ingest" else "#b4bcc6"
        shapes += [
            f'<text x="20" y="{y}">{method}</text>',
            f'<rect x="{_LEFT}" y="{y - 13}" width="{length(seconds):.0f}" height="16" fill="{colour}"/>',
            f'<text x="{_LEFT + length(seconds) + 6:.0f}" y="{y}">{seconds:,.1f} s</text>',
        ]
    shapes.append(f'<text x="{_LEFT}" y="{y + 30}" fill="#555">42,917 records; logarithmic scale from 0.1 s</text>')
    size = f'width="{_LEFT + _WIDTH + 70}" height="{y + 44}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    path.write_text("\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"]))
