"""Scatter correction."""

from functools import partial

from scipy import stats

from . import Case, Peer

CASES = {
    "pp_snv": Case(
        peers=[Peer("scipy", lambda data: partial(stats.zscore, data.X, axis=1, ddof=1))],
        streams=True,
    ),
}
