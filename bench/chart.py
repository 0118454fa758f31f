"""A run's figures as SVG charts: a row for each workload or program, and a mark for each contender."""

import math
from collections.abc import Callable, Iterator
from html import escape

import report
from contenders import ENTRIES

WIDTH, LEFT, RIGHT, TOP, ROW = 760, 180, 730, 84, 15
COLOURS = {
    "tarry": "#0b5fd3",
    "tarry1": "#7fb2f5",
    "function": "#7fb2f5",
    "compile": "#e8710a",
    "jax": "#1a9c6b",
    "torch": "#8c959f",
    "cupy": "#c9a0dc",
    "numpy": "#e8710a",
    "numexpr": "#1a9c6b",
    "numexpr1": "#8fd3b9",
}

Scale = Callable[[float], float]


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


def plot(figures: report.Figures, contenders: list[str], ticks: list[float], scale: Scale) -> Iterator[str]:
    low, high, bottom = scale(ticks[0]), scale(ticks[-1]), TOP + ROW * len(figures)

    def place(figure: float) -> float:
        return LEFT + (RIGHT - LEFT) * (scale(figure) - low) / (high - low)

    for tick in ticks:
        yield line(place(tick), TOP - 8, place(tick), bottom - 6, "#57606a" if tick == 1 else "#d8dee4")
        yield text(place(tick), bottom + 8, f"{tick:g}", ' text-anchor="middle"')
    for number, (name, row) in enumerate(figures.items()):
        y = TOP + ROW * number
        yield text(LEFT - 10, y + 4, name, ' text-anchor="end"') + line(LEFT, y, RIGHT, y, "#eef1f4")
        # The larger marks go first, so that they hide none.
        yield "".join(mark(who, place(row[who]), y) for who in contenders if who in row)


def svg(title: str, caption: str, figures: report.Figures, ticks: list[float], scale: Scale) -> str:
    contenders = [who for who in COLOURS if any(who in row for row in figures.values())]
    height = TOP + ROW * len(figures) + 20
    elements = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {height}"',
        ' font-family="Helvetica,Arial,sans-serif" font-size="11" fill="#24292f">',
        f'<rect width="{WIDTH}" height="{height}" rx="6" fill="#fff"/>',
        text(16, 24, title, ' font-size="15" font-weight="bold"'),
        text(16, 42, f"{caption} The key gives geometric means."),
        *legend(contenders, report.geometric_means(figures)),
        *plot(figures, contenders, ticks, scale),
        "</svg>",
    ]
    return "\n".join(elements) + "\n"


def bandwidth(results: report.Results) -> str | None:
    if not (shares := report.shares(results)):
        return None
    most = max(1, *(share for row in shares.values() for share in row.values()))
    step = 0.25 * math.ceil(most / 2)
    ticks = [step * count for count in range(math.ceil(most / step) + 1)]
    caption = f"{results['model']}, where a copy moves {report.copy_bandwidth(results):,.0f} GB/s."
    return svg("Bandwidth, as a share of a plain copy", caption, shares, ticks, float)


def programs(results: report.Results) -> str | None:
    """A GPU's eager libraries are left out, since they would stretch the scale."""
    times = report.field(results, "us", "programs")
    shown = ["tarry", "function", "compile", "jax", "numpy"]
    speeds = {
        name: {who: gain * times[name]["tarry"] / times[name][who] for who in shown if who in times[name]}
        for name, gain in report.speedups(times).items()
    }
    if not speeds:
        return None
    powers = [math.log2(speed) for row in speeds.values() for speed in row.values()]
    ticks = [2.0**power for power in range(math.floor(min(powers)), math.floor(max(powers)) + 2)]
    caption = f"{results['model']}. Further right is faster."
    return svg("Whole programs: speed over the best peer's", caption, speeds, ticks, math.log2)
