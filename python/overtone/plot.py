"""The charts that practitioners look at, drawn with matplotlib: `pip install 'overtone[plot]'`.

Each takes a fitted model, draws on `ax` or else on a new figure, and returns the axes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays
from ._calibration import Calibration
from ._selection import Selection, Selections

__all__ = [
    "coefficients",
    "contributions",
    "control_chart",
    "error_curve",
    "influence",
    "loadings",
    "scores",
    "selection",
]

_MOST_CLASSES = 12
_GUIDE = {"color": "0.4", "linewidth": 0.8, "linestyle": "--"}


def _text(label: object) -> str:
    """Matplotlib would read dollar signs as a formula."""
    return str(label).replace("$", r"\$")


def _axes(ax: Any, x: str, y: str) -> Any:
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    ax.set(xlabel=_text(x), ylabel=_text(y))
    return ax


def _part(model: Any, what: str, *names: str) -> Any:
    for name in names:
        if hasattr(model, name):
            return getattr(model, name)
    raise ValueError(f"this {type(model).__name__} has no {what}, or is not fitted")


def _columns(table: Any, components: Sequence[int]) -> list[Any]:
    most = table.shape[1]
    return [table[:, _arrays.whole_number("a component", a, 1, most) - 1] for a in components]


def _spectra(ax: Any, name: str, curves: dict[str, Any], wavelengths: Any) -> Any:
    ax = _axes(ax, "Channel" if wavelengths is None else "Wavelength", name)
    for label, values in curves.items():
        axis = np.arange(1, len(values) + 1) if wavelengths is None else np.asarray(wavelengths)
        if len(axis) != len(values):
            raise ValueError(f"wavelengths has {len(axis)} values for {len(values)} channels")
        ax.plot(axis, values, label=_text(label), linewidth=1)
    ax.axhline(0, **_GUIDE)
    if len(curves) > 1:
        ax.legend()
    return ax


def _distances(model: Any, X: Any) -> dict[str, tuple[Any, float]]:
    """T² and Q, each with its limit."""
    if hasattr(model, "assess") and hasattr(found := model.assess(X), "t2"):
        return {"T²": (found.t2, found.t2_limit), "Q": (found.q, found.q_limit)}
    return {
        name: (_part(model, "T² and Q", chart)(X), getattr(model, limit))
        for name, chart, limit in (
            ("T²", "hotelling_t2", "t2_limit_"),
            ("Q", "q_residuals", "q_limit_"),
        )
    }


def scores(
    model: Any,
    X: Any,
    components: tuple[int, int] = (1, 2),
    *,
    color: ArrayLike | None = None,
    ax: Any = None,
) -> Any:
    """Two components' scores, counted from one. `color` has each sample's value or label."""
    x, y = _columns(np.asarray(_part(model, "scores", "transform")(X)), components)
    ax = _axes(ax, *(f"Component {a}" for a in components))
    shades = None if color is None else _arrays.flat("color", np.asarray(color))
    if shades is not None and len(shades) != len(x):
        raise ValueError(f"color has {len(shades)} samples, but X has {len(x)}")
    if shades is None:
        ax.scatter(x, y, s=16)
    elif shades.dtype.kind == "f" or (
        shades.dtype.kind in "iu" and len(set(shades)) > _MOST_CLASSES
    ):
        ax.figure.colorbar(ax.scatter(x, y, s=16, c=shades), ax=ax)
    else:
        labels, codes = _arrays.encode("color", shades)
        marks = [ax.scatter(x[codes == k], y[codes == k], s=16) for k in range(len(labels))]
        ax.legend(marks, [_text(label) for label in labels])
    return ax


def loadings(
    model: Any,
    components: Sequence[int] | None = None,
    *,
    wavelengths: ArrayLike | None = None,
    ax: Any = None,
) -> Any:
    """The loadings of these components, counted from one; by default of the first three."""
    table = _part(model, "loadings", "x_loadings_", "components_")
    table = table if hasattr(model, "x_loadings_") else table.T
    chosen = range(1, min(table.shape[1], 3) + 1) if components is None else components
    names = [f"Component {a}" for a in chosen]
    return _spectra(
        ax, "Loading", dict(zip(names, _columns(table, chosen), strict=True)), wavelengths
    )


def coefficients(model: Any, *, wavelengths: ArrayLike | None = None, ax: Any = None) -> Any:
    """A linear model's coefficients, or those of each branch of a calibration's linear part."""
    if not isinstance(model, Calibration):
        rows = np.atleast_2d(_part(model, "coefficients", "coef_"))
        curves = {f"Response {place}": row for place, row in enumerate(rows, 1)}
        return _spectra(ax, "Coefficient", curves, wavelengths)
    for name, values in model.coefficients.items():
        axis = None if model.wavelengths is None else model.coefficient_axes[name]
        ax = _spectra(
            ax, "Coefficient", {name: values}, axis if wavelengths is None else wavelengths
        )
    ax.legend(
        title=f"Linear part: {model.linear_share:.0%} of the model" if model.holds_spectra else None
    )
    return ax


def error_curve(result: Any, *, ax: Any = None) -> Any:
    """Held-out error against components, with the chosen count ringed.

    It takes the result of `cross_validate`, a calibration, or a fitted PRESS or one-standard-error
    rule.
    """
    if hasattr(result, "recipes"):
        curve, chosen = result.recipes[0].curve, result.recipes[0].n_components
    else:
        curve = _part(result, "error curve", "rmse", "rmse_", "mean_rmse_")
        chosen = _part(result, "error curve", "n_components_", "n_components")
    ax = _axes(ax, "Components", "RMSECV")
    ax.plot(np.arange(len(curve)), curve, marker=".")
    ax.plot(chosen, curve[chosen], "o", markersize=11, fillstyle="none", color="C3")
    ax.locator_params(axis="x", integer=True)
    if isinstance(result, Calibration):
        ax.lines[-2].set_label("Best linear recipe")
        ax.axhline(result.expected_rmse, label="Expected error of the whole model", **_GUIDE)
        ax.legend()
    ax.set_ylim(bottom=0)
    return ax


def influence(model: Any, X: Any, *, ids: Sequence[object] | None = None, ax: Any = None) -> Any:
    """T² against Q with their limits, for a calibration, a PCA or a Monitoring.

    The ten samples furthest beyond a limit are named by `ids`, or else by their row from one.
    """
    (t2, t2_limit), (q, q_limit) = _distances(model, X).values()
    names = list(range(1, len(t2) + 1) if ids is None else ids)
    if len(names) != len(t2):
        raise ValueError(f"ids has {len(names)} samples, but X has {len(t2)}")
    ax = _axes(ax, "T²", "Q")
    beyond = (t2 > t2_limit) | (q > q_limit)
    ax.scatter(t2, q, s=16, c=np.where(beyond, "C3", "C0"))
    ax.axvline(t2_limit, **_GUIDE)
    ax.axhline(q_limit, **_GUIDE)
    for row in np.argsort(-np.maximum(t2 * q_limit, q * t2_limit))[: min(beyond.sum(), 10)]:
        ax.annotate(_text(names[row]), (t2[row], q[row]), (3, 3), textcoords="offset points")
    return ax


def contributions(
    model: Any,
    spectrum: Any,
    statistic: str = "q",
    *,
    wavelengths: ArrayLike | None = None,
    ax: Any = None,
) -> Any:
    """Each channel's share of one spectrum's "t2" or "q", for a Monitoring."""
    if statistic not in ("t2", "q"):
        raise ValueError(f"statistic must be 't2' or 'q'; got {statistic!r}")
    row = spectrum if np.ndim(spectrum) == 2 else np.asarray(spectrum)[None]
    shares = _part(model, "contributions", f"{statistic}_contributions")(row)
    if len(shares) != 1:
        raise ValueError(f"contributions are those of one spectrum; got {len(shares)}")
    name = f"Contribution to {'Q' if statistic == 'q' else 'T²'}"
    return _spectra(ax, name, {name: shares[0]}, wavelengths)


def control_chart(model: Any, X: Any, *, ax: Any = None) -> Any:
    """T² and Q row by row, or a diagnostic's own statistic, each over its limit."""
    if hasattr(model, "limit_"):
        distances = {type(model).__name__: (model.statistic(X), model.limit_)}
    else:
        distances = _distances(model, X)
    ax = _axes(ax, "Sample", "Share of the limit")
    for name, (values, limit) in distances.items():
        ax.plot(
            np.arange(1, len(values) + 1), values / limit, marker=".", linewidth=0.8, label=name
        )
    ax.axhline(1, **_GUIDE)
    ax.locator_params(axis="x", integer=True)
    ax.legend()
    return ax


def selection(result: Selection | Selections, *, ax: Any = None) -> Any:
    """How often the outer loop of `select_wavelengths` chose each channel.

    One selector's shares are drawn over the mean spectrum, which is scaled to fit. Several get a
    shaded row each, the best on top.
    """
    if not isinstance(result, Selection | Selections):
        raise TypeError(f"this needs a result of select_wavelengths; got {type(result).__name__}")
    best = result if isinstance(result, Selection) else result.best
    placed = best.wavelengths is not None
    order = np.argsort(best.positions, kind="stable")
    x = best.positions[order] + (0 if placed else 1)
    name, share = "Wavelength" if placed else "Channel", "Share of the folds that chose it"
    if isinstance(result, Selections):
        ax, rows = _axes(ax, name, ""), np.arange(len(result))
        shares = [own.frequency[order] for own in result.values()]
        edges = np.r_[x[0], (x[1:] + x[:-1]) / 2, x[-1]], np.r_[rows, len(rows)] - 0.5
        mesh = ax.pcolormesh(*edges, shares, cmap="Blues", vmin=0, vmax=1)
        ax.figure.colorbar(mesh, ax=ax, label=share)
        ax.set_yticks(rows, [_text(method) for method in result], fontsize="small")
        ax.set_ylim(len(rows) - 0.5, -0.5)
        return ax
    ax = _axes(ax, name, share)
    spectrum, kept = best.mean_spectrum[order], x[best.support[order]]
    ax.fill_between(x, best.frequency[order], step="mid", alpha=0.6, label=_text(best.method))
    scaled = (spectrum - spectrum.min()) / (np.ptp(spectrum) or 1)
    ax.plot(x, scaled, color="0.4", linewidth=1, label="Mean spectrum")
    ax.plot(kept, np.full(len(kept), -0.04), "|", color="C1", label="Chosen on all the samples")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False, fontsize="small")
    return ax
