"""Wavelength selectors."""

from ._classes import export_family

export_family(globals())
