"""What every selector promises."""

import numpy as np
import pytest
from numpy.testing import assert_equal

import overtone as ot
from overtone._call import Settings
from overtone._native import core
from selector_oracles import SELECTORS, kept

every_selector = pytest.mark.parametrize("name", SELECTORS)
RANDOM = [name for name in SELECTORS if hasattr(ot.create(name), "random_state")]
PLANTED = [7, 22, 23]
# Settings under which a rule can tell three channels of forty from the others.
SUITED = {
    "variable_select_sr": {"threshold": 0.2},
    "t2_select": {"n_components": 1},
    "irf_select": {"width": 2},
    "vip_spa_select": {"vip_threshold": 1},
}


@pytest.fixture(scope="module")
def planted():
    random = np.random.default_rng(0)
    X = random.normal(size=(150, 40))
    return X, X[:, PLANTED] @ [1, -1, 1] + random.normal(0, 0.1, 150)


def test_there_are_thirty():
    assert len(SELECTORS) == 30


# Successive projections pick channels for their spread, whatever the response.
@pytest.mark.parametrize("name", sorted(set(SELECTORS) - {"spa_select"}))
def test_planted_channels_are_found(name, planted):
    own = ot.create(name, **SUITED.get(name, {})).fit(*planted)
    assert own.support_[PLANTED].all()
    assert own.support_.sum() <= 24
    assert own.scores_[PLANTED].min() >= np.quantile(own.scores_, 0.75)


def test_projections_find_planted_channels_of_wide_spread(planted):
    X = planted[0] * np.where(np.isin(range(40), PLANTED), 2, 1)
    assert set(PLANTED) <= set(kept(ot.select.SPA().fit(X, planted[1])))


@every_selector
@pytest.mark.filterwarnings("ignore:.*no channel passed")
def test_state_is_consistent_and_groups_stay_in_one_fold(name, planted):
    X, y = planted
    groups = np.random.default_rng(1).integers(0, 30, 150)
    own = ot.create(name, **core.method_info(name)["narrow_example"]).fit(X, y, groups=groups)
    assert all(len(set(own.fold_ids_[groups == group])) == 1 for group in set(groups))
    assert own.scores_.shape == own.support_.shape == own.history_.shape[1:] == (40,)
    assert len(own.history_rmse_) == len(own.history_components_) in (0, len(own.history_))
    assert own.fits_by_width_.sum() > 0
    assert_equal(own.transform(X), X[:, own.support_])


@pytest.mark.parametrize("name", RANDOM)
@pytest.mark.filterwarnings("ignore:.*no channel passed")
def test_the_seed_alone_decides(name, lean):
    def fit(seed):
        np.random.seed(seed + len(outcomes))
        settings = core.method_info(name)["narrow_example"]
        own = ot.create(name, random_state=seed, **settings).fit(*lean)
        outcomes.append((own.fold_ids_.tobytes(), own.scores_.tobytes(), own.history_.tobytes()))

    outcomes = []
    for seed in 1, 2, 1:
        fit(seed)
    assert outcomes[0] == outcomes[2] != outcomes[1]


@every_selector
def test_progress_rises_to_the_end_and_can_stop_the_search(name, planted):
    def fit(progress):
        own = ot.create(name, **SUITED.get(name, {}))
        step, inputs, _ = own._prepare(*planted)
        step.fit(Settings(progress=progress), inputs)

    def stop(task, fraction):
        raise KeyboardInterrupt

    seen = []
    fit(lambda task, fraction: seen.append(fraction))
    assert seen == sorted(seen) and seen[0] >= 0 and seen[-1] == 1
    with pytest.raises(KeyboardInterrupt):
        fit(stop)


def test_a_subset_is_fitted_once(planted):
    X, y = planted[0][:, 5:9], planted[1]
    own = ot.select.ParticleSwarm(n_iterations=100).fit(X, y)
    # Of four channels there are 15 subsets. The empty one costs the fits of a single channel.
    assert np.all(own.fits_by_width_ <= 5 * np.array([4 + 1, 6, 4, 1]))


def test_an_empty_selection_is_warned_of(planted):
    with pytest.warns(ot.OvertoneWarning, match="no channel passed"):
        own = ot.select.VIP(2, threshold=100).fit(*planted)
    assert_equal(kept(own), [own.scores_.argmax()])


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("variable_select_vip", {"top_k": 41}),
        ("variable_select_coef", {"n_components": 41}),
        ("t2_select", {"n_components": 39}),
        ("t2_select", {"min_selected": 41}),
        ("t2_select", {"alphas": []}),
        ("st_select", {"thresholds": []}),
        ("st_select", {"thresholds": [1.0]}),
        ("wvc_threshold_select", {"min_selected": 41}),
        ("randomization_select", {"n_permutations": 10}),
        ("bve_select", {"min_features": 41}),
        ("shaving_select", {"fraction": 1}),
        ("interval_select", {"n_intervals": 41}),
        ("interval_select", {"width": 41}),
        ("interval_select", {"step": 2}),
        ("bipls_select", {"n_intervals": 41}),
        ("bipls_select", {"min_intervals": 21}),
        ("sipls_select", {"n_intervals": 41}),
        ("sipls_select", {"n_combined": 21}),
        ("spa_select", {"start": 40}),
        ("spa_select", {"max_features": 41}),
        ("covsel_select", {"min_features": 6, "max_features": 5}),
        ("random_frog_select", {"n_initial": 41}),
        ("irf_select", {"width": 41}),
        ("irf_select", {"top_k": 22}),
        ("ga_select", {"n_evaluations": 10}),
        ("ga_select", {"n_initial": 31}),
        ("ga_select", {"mutation": 0.9}),
        ("ga_select", {"smoothing": 4}),
        ("cars_select", {"cv": 151}),
    ],
)
def test_a_bad_setting_is_named(name, settings, planted):
    with pytest.raises(ValueError, match=f"{name}: .*{next(iter(settings))}"):
        ot.create(name, **settings).fit(*planted)
