"""Draws each row's speed-up over its best peer as an SVG bar chart."""

import math
from collections.abc import Iterator, Mapping
from xml.sax.saxutils import escape

from bench.comparison import best_peer, mean_speed_up, speed_up, without_detect
from bench.figures import PEERS, Findings
from bench.report import format_ratio

WIDTH = 800
# The bars' area.
LEFT, RIGHT, TOP = 140, 520, 84
ROW_HEIGHT = 23

# An image cannot know its page's theme, so it brings its own ground.
STYLE = """
text { font: 13px system-ui, "Segoe UI", Helvetica, Arial, sans-serif; fill: #1f2328 }
.title { font-size: 16px; font-weight: 600 } .note { fill: #59636e }
.ratio { font-weight: 600; stroke: #fff; stroke-width: 5px; paint-order: stroke }
.ground { fill: #fff; stroke: #d1d9e0 } .grid { stroke: #d1d9e0 } .level { stroke: #59636e }
.ahead { fill: #2a78d6 } .behind { fill: #d1571f }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .note { fill: #9198a1 } .level { stroke: #9198a1 }
  .ratio { stroke: #0d1117 }
  .ground { fill: #0d1117; stroke: #3d444d } .grid { stroke: #3d444d } .ahead { fill: #4493f8 }
}
"""


def _text(x: float, y: float, content: str, style: str = "", anchor: str = "start") -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} class="{style}">{escape(content)}</text>'


class _Axis:
    """Logarithmic, so that a bar's length is what its row adds to the geometric mean."""

    def __init__(self, ratios: list[float]) -> None:
        self._low = math.floor(math.log2(min([1, *ratios])))
        self._high = math.ceil(math.log2(max([2, *ratios])))
        self.ticks = [2.0**power for power in range(self._low, self._high + 1)]

    def position(self, ratio: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log2(ratio) - self._low) / (self._high - self._low)


def _grid(axis: _Axis, bottom: int) -> Iterator[str]:
    for tick in axis.ticks:
        x, style = axis.position(tick), "level" if tick == 1 else "grid"
        yield f'<path d="M{x:.1f} {TOP}V{bottom}" class="{style}"/>'
        yield _text(x, TOP - 8, f"{tick:g}x", "note", "middle")


def _row(axis: _Axis, top: int, name: str, findings: Findings) -> Iterator[str]:
    baseline, level = top + 16, axis.position(1)
    yield _text(LEFT - 10, baseline, name, anchor="end")
    ratio, peer = speed_up(findings), best_peer(findings)
    if ratio is None or peer is None:
        yield _text(level + 6, baseline, "no figure", "note")
        return
    start, end = sorted((level, axis.position(ratio)))
    shape = f'x="{start:.1f}" y="{top + 4}" width="{end - start:.1f}" height="{ROW_HEIGHT - 8}"'
    yield f'<rect {shape} class="{"ahead" if ratio >= 1 else "behind"}"/>'
    yield _text(end + 6, baseline, format_ratio(ratio), "ratio")
    yield _text(RIGHT + 94, baseline, f"{findings['sluice']['us']:,.0f}", anchor="end")
    yield _text(RIGHT + 160, baseline, f"{findings[peer]['us']:,.0f}", anchor="end")
    yield _text(RIGHT + 170, baseline, PEERS[peer], "note")


def chart(rows: Mapping[str, Findings], gpu: str) -> str:
    axis = _Axis([ratio for findings in rows.values() if (ratio := speed_up(findings))])
    bottom = TOP + ROW_HEIGHT * len(rows)
    height = bottom + 14
    title = "Speed-up over the best of PyTorch and JAX"
    means = (format_ratio(mean_speed_up(each)) or "none" for each in (rows, without_detect(rows)))
    summary = "Geometric mean {}, and {} without detect".format(*means)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}">',
        f"<title>{title}</title><style>{STYLE}</style>",
        f'<rect x=".5" y=".5" width="{WIDTH - 1}" height="{height - 1}" rx="6" class="ground"/>',
        _text(16, 28, title, "title"),
        _text(16, 48, f"{summary}. {gpu}; log scale.", "note"),
        _text(RIGHT + 94, TOP - 8, "Sluice µs", "note", "end"),
        _text(RIGHT + 160, TOP - 8, "Peer µs", "note", "end"),
        *_grid(axis, bottom),
    ]
    for index, (name, findings) in enumerate(rows.items()):
        parts += _row(axis, TOP + index * ROW_HEIGHT, name, findings)
    return "\n".join([*parts, "</svg>\n"])
