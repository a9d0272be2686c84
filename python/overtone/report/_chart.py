"""Charts in SVG. Positions are percentages, so a chart fits any width and its text never scales."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Flags, Floats, Integers
from ._axes import Axis
from ._markup import Markup, tag

_MOST_POINTS = 1500
_CELL = 1.6  # In percent: about the width of a point.
_LINE_BUCKETS = 900


def spread_out(x: Floats, y: Floats) -> Integers:
    """The points to draw: one for each cell that has any, and the extremes on every side."""
    if len(x) <= _MOST_POINTS:
        return np.arange(len(x))
    firsts = np.unique(np.floor(x / _CELL) * 1000 + np.floor(y / _CELL), return_index=True)[1]
    return np.union1d(firsts, [x.argmin(), x.argmax(), y.argmin(), y.argmax()])


def envelope(y: Floats) -> Integers:
    """The vertices to draw: both ends, and the least and greatest of each short run."""
    if len(y) <= 2 * _LINE_BUCKETS:
        return np.arange(len(y))
    runs = np.array_split(np.arange(len(y)), _LINE_BUCKETS)
    return np.unique([(0, len(y) - 1), *((r[y[r].argmin()], r[y[r].argmax()]) for r in runs)])


def _percent(value: float) -> str:
    return f"{value:.2f}%"


def _stretched(shape: str, across: Floats, down: Floats) -> Markup:
    """A shape's vertices take no percentages, so it gets a stretched canvas of 100 by 100."""
    vertices = " ".join(f"{x:.2f},{y:.2f}" for x, y in zip(across, down, strict=True))
    return tag(
        "svg", tag(shape, points=vertices), viewBox="0 0 100 100", preserveAspectRatio="none"
    )


class Chart:
    """Marks are drawn in the order added. A `style` is a class of the style sheet."""

    def __init__(self, x: Axis, y: Axis) -> None:
        self._x, self._y = x, y
        self._marks: list[Markup] = []
        self._legend: list[Markup] = []
        self._thinned = False

    def points(
        self,
        style: str,
        label: str | None,
        x: ArrayLike,
        y: ArrayLike,
        title: Callable[[int], str],
        where: Flags | None = None,
    ) -> None:
        """`title` gives the hover text of the point at an index."""
        across, down = self._place(x, y)
        shown = np.isfinite(across) & np.isfinite(down)
        rows = np.flatnonzero(shown if where is None else shown & where)
        drawn = rows[spread_out(across[rows], down[rows])]
        self._thinned |= len(drawn) < len(rows)
        circles = [
            tag("circle", tag("title", title(i)), cx=_percent(across[i]), cy=_percent(down[i]), r=4)
            for i in drawn.tolist()
        ]
        if circles:
            self._add(tag(f"g.{style}", *circles), f"dot.{style}", label)

    def line(self, style: str, label: str | None, x: ArrayLike, y: ArrayLike) -> None:
        across, down = self._place(x, y)
        if len(across) == 1:
            self.points(style, label, x, y, lambda _: self._y.title)
            return
        drawn = envelope(down)
        self._add(
            _stretched(f"polyline.{style}", across[drawn], down[drawn]), f"dash.{style}", label
        )

    def bars(
        self, style: str, label: str | None, x: ArrayLike, y: ArrayLike, base: float = 0
    ) -> None:
        """A bar from `base` up to each y, reaching halfway to its neighbours."""
        across, down = self._place(x, y)
        edges = np.r_[across[0], (across[1:] + across[:-1]) / 2, across[-1]]
        # Of a long spectrum, each short run shows its highest bar.
        firsts = np.arange(0, len(down), -(-len(down) // _LINE_BUCKETS))
        tops = np.minimum.reduceat(down, firsts)
        changes = np.r_[True, tops[1:] != tops[:-1]]
        floor = 100 - self._y.place(base)
        outline = _stretched(
            f"polygon.{style}",
            np.r_[edges[firsts][changes], edges[-1]].repeat(2),
            np.r_[floor, tops[changes].repeat(2), floor],
        )
        self._add(outline, f"block.{style}", label)

    def horizontal(self, y: float) -> None:
        self.line("guide", None, [self._x.start, self._x.end], [y, y])

    def markup(self, shape: str, description: str, gutter: int = 0) -> Markup:
        """`gutter` is the least room for the labels on the left, in characters."""
        grid = []
        for value, label in self._x.ticks:
            at = _percent(float(self._x.place(value)))
            grid += [tag("line", x1=at, x2=at, y2="100%"), tag("text.x", label, x=at, y="100%")]
        for value, label in self._y.ticks:
            at = _percent(100 - float(self._y.place(value)))
            grid += [tag("line", y1=at, y2=at, x2="100%"), tag("text.y", label, x=-7, y=at)]
        frame = tag("rect", width="100%", height="100%")
        plot = tag("svg.plot", tag("g.grid", *grid, frame), *self._marks, aria_label=description)
        thinned = tag("span", "Of points that overlap, one is drawn.") if self._thinned else ""
        gutter = max([gutter, *(len(label) for _, label in self._y.ticks)])
        return tag(
            f"div.chart.{shape}",
            tag("div.y-title", self._y.title),
            plot,
            tag("div.x-title", self._x.title),
            tag("div.legend", *self._legend, thinned),
            style=f"--gutter: {gutter}; --ticks: {len(self._y.ticks)}",
        )

    def _place(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        return self._x.place(x), 100 - self._y.place(y)

    def _add(self, mark: Markup, swatch: str, label: str | None) -> None:
        self._marks.append(mark)
        if label:
            self._legend.append(tag("span", tag(f"i.{swatch}"), label))
