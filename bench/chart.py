"""Draws ratios as an SVG bar chart."""

from __future__ import annotations

import math
from html import escape

COLOURS = ("#1f6fb2", "#e8963a", "#4a9c5d", "#8a5fb0")
LEFT, TOP, PLOT_WIDTH, BAR, GAP = 180, 52, 460, 12, 8


def _text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def draw_chart(title: str, series: dict[str, dict[str, float]]) -> str:
    """Each series gives a ratio for the same names."""
    names = list(next(iter(series.values())))
    largest = math.ceil(max(max(ratios.values()) for ratios in series.values()))
    unit, row = PLOT_WIDTH / largest, BAR * len(series) + GAP
    bottom = TOP + row * len(names)
    parts = ['<rect width="100%" height="100%" fill="white"/>', _text(LEFT, 18, title)]
    for tick in range(largest + 1):
        x, colour = LEFT + tick * unit, "#333" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x:.0f} {TOP - 4}V{bottom}" stroke="{colour}"/>')
        parts.append(_text(x, bottom + 14, str(tick), "middle"))
    for line, name in enumerate(names):
        parts.append(_text(LEFT - 8, TOP + line * row + (row - GAP) / 2 + 4, name, "end"))
    for index, (label, ratios) in enumerate(series.items()):
        fill, key = f'fill="{COLOURS[index % len(COLOURS)]}"', LEFT + 100 * index
        parts.append(f'<rect x="{key}" y="28" width="10" height="10" {fill}/>')
        parts.append(_text(key + 14, 37, label))
        for line, name in enumerate(names):
            y, width = TOP + line * row + index * BAR, ratios[name] * unit
            parts.append(
                f'<rect x="{LEFT}" y="{y}" width="{width:.0f}" height="{BAR - 1}" {fill}/>'
            )
            parts.append(_text(LEFT + width + 4, y + BAR - 2, f"{ratios[name]:.2f}"))
    size = f'width="{LEFT + PLOT_WIDTH + 50}" height="{bottom + 24}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    )
    return "\n".join([head, *parts, "</svg>\n"])
