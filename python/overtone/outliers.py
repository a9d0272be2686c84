"""Filters that find samples to leave out."""

from ._classes import export_family

export_family(globals())
