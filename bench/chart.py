"""A run's bandwidths as an SVG chart: a row for each workload, and a mark for each contender."""

import math
from collections.abc import Iterator
from html import escape

import report
from contenders import ENTRIES

WIDTH, LEFT, RIGHT, TOP, ROW = 760, 180, 730, 84, 15
COLOURS = {
    "tarry": "#0b5fd3",
    "tarry1": "#7fb2f5",
    "compile": "#e8710a",
    "jax": "#1a9c6b",
    "torch": "#8c959f",
    "cupy": "#c9a0dc",
    "numpy": "#e8710a",
    "numexpr": "#1a9c6b",
    "numexpr1": "#8fd3b9",
}


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str) -> str:
    return f'<path d="M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}" stroke="{colour}"/>'


def mark(who: str, x: float, y: float) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.0f}" r="{4.5 if who == "tarry" else 3.3}" fill="{COLOURS[who]}"/>'


def legend(contenders: list[str], means: dict[str, float]) -> Iterator[str]:
    x = 22.0
    for who in contenders:
        label = ENTRIES[who].title + (f" {means[who]:.2f}" if who in means else "")
        yield mark(who, x, 60) + text(x + 9, 64, label)
        x += 34 + 6 * len(label)


def plot(shares: report.Figures, contenders: list[str]) -> Iterator[str]:
    most = max(1.05, *(share for row in shares.values() for share in row.values()))
    scale, bottom = (RIGHT - LEFT) / most, TOP + ROW * len(shares)
    step = 0.25 * math.ceil(most / 2)
    for tick in (step * count for count in range(int(most / step) + 1)):
        x = LEFT + scale * tick
        yield line(x, TOP - 8, x, bottom - 6, "#57606a" if tick == 1 else "#d8dee4")
        yield text(x, bottom + 8, f"{tick:g}", ' text-anchor="middle"')
    for number, (name, row) in enumerate(shares.items()):
        y = TOP + ROW * number
        yield text(LEFT - 10, y + 4, name, ' text-anchor="end"') + line(LEFT, y, RIGHT, y, "#eef1f4")
        # The larger marks go first, so that they hide none.
        yield "".join(mark(who, LEFT + scale * row[who], y) for who in contenders if who in row)


def svg(results: report.Results) -> str:
    shares = report.shares(results)
    contenders = [who for who in COLOURS if any(who in row for row in shares.values())]
    height = TOP + ROW * len(shares) + 20
    copy = f"{report.copy_bandwidth(results):,.0f} GB/s"
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {height}"',
        ' font-family="Helvetica,Arial,sans-serif" font-size="11" fill="#24292f">',
        f'<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>',
        text(16, 24, "Bandwidth, as a share of a plain copy", ' font-size="15" font-weight="bold"'),
        text(16, 42, f"{results['model']}, where a copy moves {copy}. The key gives geometric means."),
        *legend(contenders, report.geometric_means(shares)),
        *plot(shares, contenders),
        "</svg>",
    ]
    return "\n".join(elements) + "\n"
