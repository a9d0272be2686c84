"""Each chart must show the model's own numbers."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_equal

import overtone as ot


@pytest.fixture
def ax():
    figure = Figure()
    yield figure.subplots()
    figure.savefig(io.BytesIO(), format="png")


@pytest.fixture(scope="module")
def monitor(meat):
    return ot.create("pls_monitoring", n_components=4).fit(*meat[:2])


@pytest.fixture(scope="module")
def calibration(meat, tecator):
    return ot.calibrate(*meat[:2], tecator.wavelengths, folds=4)


@pytest.mark.parametrize("name", ["pls", "pca", "opls"])
def test_scores(name, meat, ax):
    model = ot.create(name).fit(*meat[:2])
    ot.plot.scores(model, meat[2], (2, 1), color=meat[3], ax=ax)
    assert_equal(np.array(ax.collections[0].get_offsets()), model.transform(meat[2])[:, [1, 0]])


def test_labels_stay_text(meat, ax):
    labels = np.where(meat[1] > 15, r"$\nonsense$", "_lean")
    ot.plot.scores(ot.models.PLS().fit(*meat[:2]), meat[0], color=labels, ax=ax)
    assert [len(marks.get_offsets()) for marks in ax.collections] == [
        (meat[1] > 15).sum(),
        (meat[1] <= 15).sum(),
    ]
    assert len(ax.get_legend().get_texts()) == 2


def test_loadings_and_coefficients(meat, tecator, ax):
    pls, pca = ot.models.PLS(5).fit(*meat[:2]), ot.models.PCA().fit(meat[0])
    ot.plot.loadings(pls, [4], wavelengths=tecator.wavelengths, ax=ax)
    assert_equal(ax.lines[0].get_data(), (tecator.wavelengths, pls.x_loadings_[:, 3]))
    ot.plot.loadings(pca, ax=ax)
    assert_equal(ax.lines[3].get_ydata(), pca.components_[1])
    ot.plot.coefficients(pls, ax=ax)
    assert_equal(ax.lines[5].get_ydata(), pls.coef_.ravel())


def test_a_calibration(calibration, meat, ax):
    ot.plot.control_chart(calibration, meat[2], ax=ax)
    result = calibration.assess(meat[2])
    assert_equal(np.maximum(*(line.get_ydata() for line in ax.lines[:2])) <= 1, result.in_domain)
    with pytest.warns(ot.OvertoneWarning, match="linear model alone"):
        ot.plot.coefficients(calibration, ax=ax)
    assert_equal(ax.lines[3].get_xdata(), calibration.wavelengths)


def test_control_chart_of_one_statistic(meat, ax):
    model = ot.create("pls_diagnostic_dmodx").fit(*meat[:2])
    ot.plot.control_chart(model, meat[2], ax=ax)
    assert_equal(ax.lines[0].get_ydata() <= 1, model.mask(meat[2]))


def test_error_curves(calibration, meat, ax):
    folded = ot.cross_validate(*meat[:2])
    press, rule = (ot.create(name).fit(*meat[:2]) for name in ("approximate_press", "one_se_rule"))
    for result, curve, chosen in [
        (folded, folded.rmse, folded.n_components),
        (press, press.rmse_, press.n_components_),
        (rule, rule.mean_rmse_, rule.n_components_),
        (calibration, calibration.recipes[0].curve, calibration.recipes[0].n_components),
    ]:
        ax.clear()
        ot.plot.error_curve(result, ax=ax)
        assert_equal(ax.lines[0].get_ydata(), curve)
        assert ax.lines[1].get_xdata() == chosen


def test_influence_and_contributions_point_at_a_spike(monitor, meat, ax):
    X = meat[2].copy()
    X[7, 30] += 1
    ot.plot.influence(monitor, X, ids=[f"s{row}" for row in range(43)], ax=ax)
    assert ax.texts[0].get_text() == "s7"
    assert_allclose(ax.collections[0].get_offsets()[:, 1], monitor.q_residuals(X))
    ot.plot.contributions(monitor, X[7], ax=ax)
    assert ax.lines[2].get_ydata().argmax() == 30


def test_what_cannot_be_drawn_is_named(meat):
    with pytest.raises(ValueError, match="KernelPLS has no coefficients"):
        ot.plot.coefficients(ot.models.KernelPLS().fit(*meat[:2]))
    with pytest.raises(ValueError, match="component must be at most 2"):
        ot.plot.scores(ot.models.PLS().fit(*meat[:2]), meat[0], (1, 3))
