"""An SVG chart of results: each ratio on a log scale, beside its target."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape

from .targets import Verdict, format_ratio

WIDTH = 900
LEFT, RIGHT = 370, 830  # of the scale
TOP = 64
ROW = 20

# It has a background of its own, since a page's theme need not be the browser's.
LIGHT = {"page": "#ffffff", "ink": "#1f2328", "faint": "#59636e", "grid": "#d8dee4"}
LIGHT |= {"met": "#0969da", "missed": "#bc4c00"}
DARK = {"page": "#0d1117", "ink": "#e6edf3", "faint": "#9198a1", "grid": "#30363d"}
DARK |= {"met": "#58a6ff", "missed": "#f0883e"}


@dataclass(frozen=True)
class Section:
    heading: str
    verdicts: list[Verdict]


@dataclass(frozen=True)
class Scale:
    low: int  # powers of ten
    high: int

    def place(self, ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log10(ratio) - self.low) / (self.high - self.low)


def paint(colour: str) -> str:
    return f'class="{colour}" fill="{LIGHT[colour]}"'


def text(x: float, y: float, words: str, colour: str = "ink", more: str = "") -> str:
    printable = "".join(each if each.isprintable() else "?" for each in words)
    return f'<text x="{x:.1f}" y="{y + 4:.1f}" {paint(colour)} {more}>{escape(printable)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f"<rect {place} {paint(colour)}/>"


def target_mark(x: float, y: float) -> str:
    return box(x - 1, y - 7, 2, 14, "ink")


# The shape differs too, for those who cannot tell the colours apart.
def result_mark(x: float, y: float, is_met: bool) -> str:
    if is_met:
        return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4.5" {paint("met")}/>'
    return f'<path d="M{x - 6:.1f} {y:.1f}l6 -6l6 6l-6 6z" {paint("missed")}/>'


def draw_legend() -> Iterator[str]:
    yield text(16, 22, "How many times better anydev is than what follows the slash")
    yield target_mark(620, 22) + text(630, 22, "target")
    yield result_mark(700, 22, True) + text(710, 22, "met")
    yield result_mark(765, 22, False) + text(776, 22, "missed")


def draw_grid(scale: Scale, top: float, bottom: float) -> Iterator[str]:
    for power in range(scale.low, scale.high + 1):
        x = scale.place(10.0**power)
        yield box(x - 0.5, top, 1, bottom - top, "faint" if power == 0 else "grid")
        yield text(x, bottom + 10, format_ratio(10.0**power), "faint", 'text-anchor="middle"')


def draw_row(scale: Scale, y: float, verdict: Verdict, ratio: float) -> Iterator[str]:
    x, goal = scale.place(ratio), scale.place(verdict.target)
    colour = "met" if verdict.met else "missed"
    yield text(16, y, verdict.label) + text(
        LEFT - 14, y, verdict.device, "faint", 'text-anchor="end"'
    )
    yield box(min(x, goal), y - 1, abs(x - goal), 2, colour)
    yield result_mark(x, y, bool(verdict.met)) + target_mark(goal, y)
    yield text(max(x, goal) + 10, y, format_ratio(ratio), colour)


def draw(sections: list[Section]) -> str:
    """Rows that were not measured are left out."""
    measured = [[(each, each.ratio) for each in part.verdicts if each.ratio] for part in sections]
    values = [1.0] + [x for rows in measured for each, ratio in rows for x in (ratio, each.target)]
    low = math.floor(math.log10(min(values)))
    scale = Scale(low, max(low + 1, math.ceil(math.log10(max(values)))))
    shapes = list(draw_legend())
    y = TOP - 10
    for section, rows in zip(sections, measured, strict=True):
        shapes.append(text(16, y, section.heading, "ink", 'font-weight="bold"'))
        shapes += draw_grid(scale, y + ROW / 2, y + ROW * (len(rows) + 0.5))
        for verdict, ratio in rows:
            y += ROW
            shapes += draw_row(scale, y, verdict, ratio)
        y += 3 * ROW
    height = y - ROW
    dark = "".join(f".{name}{{fill:{colour}}}" for name, colour in DARK.items())
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
            f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12" role="img">',
            "<title>anydev against its peers and its targets</title>",
            f"<style>@media (prefers-color-scheme: dark){{{dark}}}</style>",
            box(0, 0, WIDTH, height, "page"),
            *shapes,
            "</svg>\n",
        ]
    )
