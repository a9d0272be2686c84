"""The report's charts."""

import numpy as np
from numpy.typing import ArrayLike

from .._arrays import Floats
from .._validation import prediction_statistics
from ._axes import linear, named, spectral, square_root
from ._chart import Chart
from ._evaluation import LEVEL, Evaluation
from ._findings import Findings
from ._markup import Markup, tag
from ._wording import abridged, counted, number, resolved

_MOST_NAMED_GROUPS = 24
_RESIDUAL = "Predicted less reference"


def figure(title: str, caption: str, *charts: Markup) -> Markup:
    return tag("figure", tag("h2", title), *charts, tag("figcaption", caption))


def _hover(found: Findings, name: str, reference: float, predicted: float) -> str:
    shown = resolved(predicted, found.calibration.expected_rmse)
    return f"{name}: reference {reference:.12g}, predicted {shown}"


def _add_samples(chart: Chart, found: Findings, x: ArrayLike, y: ArrayLike) -> None:
    model = found.calibration
    suspect = np.isin(np.arange(len(model.ids)), [entry.row for entry in model.suspects])

    def title(row: int) -> str:
        name = found.sample(row) + (f", group {model.groups[row]}" if model.groups else "")
        return _hover(found, name, model.reference[row], model.held_out[row])

    chart.points("own", "Calibration, held out", x, y, title, ~suspect)
    chart.points("suspect", "Suspect", x, y, title, suspect)


def _add_test(chart: Chart, found: Findings, test: Evaluation, x: Floats, y: Floats) -> None:
    def title(row: int) -> str:
        name = f"test sample {test.ids[row]}"
        return _hover(found, name, test.reference[row], test.assessment.value[row])

    inside = test.assessment.in_domain
    chart.points("test", "Test", x, y, title, inside)
    chart.points("flagged", "Test, outside the domain", x, y, title, ~inside)


def predictions(found: Findings) -> Markup:
    model, test = found.calibration, found.test
    values = [model.reference, model.held_out]
    values += [test.reference, test.assessment.value] if test else []
    name = (model.target or "value") + (f" ({found.unit})" if found.unit else "")
    x = linear(f"Reference {name}", *values)
    chart = Chart(x, linear(f"Predicted {name}", *values))
    chart.line("guide", None, [x.start, x.end], [x.start, x.end])
    _add_samples(chart, found, model.reference, model.held_out)
    if test:
        _add_test(chart, found, test, test.reference, test.assessment.value)
    title = "Predicted against reference"
    return figure(
        title,
        "Each calibration sample was predicted by a search that never saw it. "
        "A perfect prediction lies on the dashed line.",
        chart.markup("tall", title),
    )


def error_curves(found: Findings) -> Markup:
    best, plain = found.calibration.recipes[0], found.plain_recipe
    counts = np.arange(len(best.curve))
    kind = "linear " if found.calibration.holds_spectra else ""
    chart = Chart(
        linear("Components", counts, whole=True, margin=0.03),
        linear("RMSECV", [0], best.curve, plain.curve),
    )
    curves = [("plain", "Plain PLS", plain), ("own", f"Best {kind}recipe", best)]
    if best is plain:
        curves = [("own", f"Plain PLS, which is the best {kind}recipe", best)]
    for style, label, recipe in curves:
        titles = [
            f"{label}, {counted(count, 'component')}: {number(error)}"
            for count, error in enumerate(recipe.curve)
        ]
        chosen = counts == recipe.n_components
        chart.line(style, label, counts, recipe.curve)
        chart.points(f"{style}.small", None, counts, recipe.curve, titles.__getitem__, ~chosen)
        chart.points(f"{style}.chosen", None, counts, recipe.curve, titles.__getitem__, chosen)
    caption = (
        "Zero components is the mean, and a ring marks the count chosen. These scores did the "
        "choosing, so they are optimistic: quote the expected error instead."
    )
    if best.n_components == 0:
        caption = f"The mean does best. {caption}"
    title = "Error against components"
    return figure(title, caption, chart.markup("tall", title))


def coefficients(found: Findings) -> Markup:
    model = found.calibration
    inputs = {"raw": "the spectrum as measured", "snv": "the spectrum after SNV"}
    panels = [("plain", f"Mean {model.signal or 'spectrum'}", model.mean_spectrum)]
    panels += [
        ("own", f"Coefficients for {inputs.get(name, f'the result of {abridged(name)}')}", values)
        for name, values in model._coefficients.items()
    ]
    axis = np.arange(float(model.n_features)) if model.wavelengths is None else model.wavelengths
    places = [axis, *model.coefficient_axes.values()]
    axes = [linear(title, values, [0] * (style == "own")) for style, title, values in panels]
    gutter = max(len(label) for axis in axes for _, label in axis.ticks)
    charts = []
    for (style, title, values), y, own in zip(panels, axes, places, strict=True):
        x, positions = spectral(
            model.wavelengths, model.axis_unit, model.n_features, own, len(values)
        )
        chart = Chart(x, y)
        chart.line(style, None, positions, values)
        charts.append(chart.markup("strip", title, gutter))
    return figure(
        "Coefficients over the spectrum",
        ("The linear part of a prediction" if model.holds_spectra else "A prediction")
        + " is an intercept plus the sum of each coefficient times its channel. "
        "Derivatives and regions are folded in. A large coefficient may cancel an interference "
        "rather than mark a band.",
        *charts,
    )


def distances(found: Findings) -> Markup:
    model, test = found.calibration, found.test
    tested = test.assessment if test else model.assess(model.mean_spectrum, LEVEL)
    t2, q = tested.t2_limit, tested.q_limit
    chart = Chart(
        square_root("T²: how extreme the spectrum is", model.held_out_t2, tested.t2, t2),
        square_root("Q: how much of it is unexplained", model.held_out_q, tested.q, q),
    )
    chart.line("guide", "95% limits", [0, t2, t2], [q, q, 0])
    _add_samples(chart, found, model.held_out_t2, model.held_out_q)
    if test:
        _add_test(chart, found, test, tested.t2, tested.q)
    return figure(
        "Unusual spectra",
        f"A spectrum with T² above {number(t2)} or Q above {number(q)} is outside the domain. "
        "That happens to about one ordinary sample in twenty. Both scales are square roots.",
        chart.markup("tall", "T² against Q"),
    )


def residuals_by_order(found: Findings) -> Markup:
    model = found.calibration
    errors = model.held_out - model.reference
    rows = np.arange(1, len(errors) + 1) if found.lines is None else np.array(found.lines)
    chart = Chart(
        linear("Row" if found.lines is None else "Line of the file", rows, whole=True),
        linear(_RESIDUAL, errors, -errors),
    )
    chart.horizontal(0)
    _add_samples(chart, found, rows, errors)
    caption = "A trend or a step suggests drift, or a change of batch."
    if model.predictable:
        caption += (
            " Holding out runs of neighbouring rows gives "
            f"{number(model.blocking_penalty, 2)} times the error of random folds."
        )
    title = "Residuals against row order"
    return figure(title, caption, chart.markup("tall", title))


def residuals_by_group(found: Findings, groups: list[str]) -> Markup:
    model = found.calibration
    errors = model.held_out - model.reference
    names = list(dict.fromkeys(groups))
    numbers = {name: place for place, name in enumerate(names, 1)}
    places = np.array([numbers[name] for name in groups])
    few = len(names) <= _MOST_NAMED_GROUPS
    y = linear("Group, in order of appearance", places, whole=True, descending=True)
    y = named("Group", names) if few else y
    chart = Chart(linear(_RESIDUAL, errors, -errors), y)
    chart.line("guide", None, [0, 0], [y.start, y.end])
    _add_samples(chart, found, errors, places)
    if few:
        members = [places == place for place in numbers.values()]
        bias = [prediction_statistics(model.reference[m], model.held_out[m]).bias for m in members]
        titles = [f"group {name}: bias {number(b)}" for name, b in zip(names, bias, strict=True)]
        chart.points("bias", "Group's bias", bias, list(numbers.values()), titles.__getitem__)
    title = "Residuals by group"
    return figure(
        title,
        "Each group was held out whole. One that lies to a side has a bias of its own, "
        "and new groups may have one as large.",
        chart.markup("tall", title),
    )
