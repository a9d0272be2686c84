"""The bank of linear operators."""

from itertools import accumulate, chain

from ..transformers import transformer
from . import Case

# Our usual bank, as that package's kinds of operator and their settings.
_BANK = [
    (0, ()),
    (8, (11, 2)),
    (8, (21, 3)),
    (9, (11, 2, 1)),
    (9, (21, 3, 1)),
    (9, (11, 2, 2)),
    (7, (1,)),
    (7, (2,)),
    (15, (1,)),
]

CASES = {
    "aom_preprocess": Case(
        peers=[
            transformer(
                "n4m.roles.AOMPreprocessing",
                op_kinds=[kind for kind, _ in _BANK],
                param_offsets=list(accumulate((len(own) for _, own in _BANK), initial=0)),
                op_params=list(chain.from_iterable(own for _, own in _BANK)),
            )
        ]
    )
}
