"""An option that the others leave without effect draws a warning, and changes nothing."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

import overtone as ot
from overtone import preprocess as pp


def outcome(step, X, y):
    if hasattr(step, "augment"):
        return step.augment(X).X
    if hasattr(step, "split"):
        return list(step.split(X, y))
    return step.fit(X).mask(X) if hasattr(step, "mask") else step.fit_transform(X)


AXIS = {"wavelengths": np.arange(850.0, 1050, 2)}


@pytest.mark.parametrize(
    ("name", "others", "option", "value"),
    [
        ("pp_normalize", {}, "feature_range", (-1, 1)),
        ("pp_rnv", {"method": "mad"}, "percentile", 10),
        ("pp_lsnv", {"mode": "moving"}, "boundaries", [50]),
        ("pp_lsnv", {"mode": "moving"}, "n_segments", 4),
        ("pp_lsnv", {"boundaries": [50]}, "n_segments", 4),
        ("pp_lsnv", {}, "window", 21),
        ("pp_to_absorbance", {}, "eps", 0.1),
        ("pp_kubelka_munk", {"percent": True}, "eps", 0.1),
        ("pp_resampler", {}, "fill_value", 1),
        ("aom_preprocess", {}, "selected", 2),
        ("split_spxy_g_fold", {}, "test_size", 0.5),
        ("filter_x_outlier_lof", {"threshold": 2}, "contamination", 0.3),
        ("filter_x_outlier_mahalanobis", {"threshold": 7}, "confidence", 0.5),
        ("filter_x_outlier_pca_residual", {"threshold": 1e-4}, "limit", "percentile"),
        ("filter_x_outlier_pca_leverage", {}, "cv", 3),
        ("aug_particle_size", {"size_range": (10, 90)} | AXIS, "std", 1),
        ("aug_poly_drift", {"ranges": [[0, 1]]}, "degree", 5),
        ("aug_edge_curvature", {"kind": "smile"}, "asymmetry", 0.5),
        ("aug_detector_rolloff", {"baseline": False} | AXIS, "baseline_height", 1),
    ],
)
def test_an_idle_option_is_named(distinct_meat, name, others, option, value):
    expected = outcome(ot.create(name, **others), *distinct_meat)
    with pytest.warns(ot.OvertoneWarning, match=f"{name}: {option} has no effect"):
        assert_equal(
            outcome(ot.create(name, **others, **{option: value}), *distinct_meat), expected
        )


@pytest.mark.parametrize("method", [pp.EPO, pp.GLSW])
def test_differences_from_the_mean_do_not_use_groups(tecator, method):
    with pytest.warns(ot.OvertoneWarning, match="groups has no effect"):
        step = method(differences="mean").fit(tecator.X, groups=np.arange(215) // 5)
    assert_equal(step.components_, method(differences="mean").fit(tecator.X).components_)


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("method", [pp.FirstDerivative, pp.Difference, pp.NorrisWilliams])
def test_a_delta_against_the_axis_is_reported(tecator, method, way):
    axis = tecator.wavelengths[::way]
    expected = method(delta=2 * way, wavelengths=axis).fit_transform(tecator.X)
    with pytest.warns(ot.OvertoneWarning, match="opposite sign"):
        assert_allclose(
            method(delta=-2 * way, wavelengths=axis).fit_transform(tecator.X), -expected
        )
