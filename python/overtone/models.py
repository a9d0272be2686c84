"""Regressions, classifiers and decompositions."""

from ._classes import export_family

export_family(globals())
