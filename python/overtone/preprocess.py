"""Steps that prepare spectra for a model."""

from ._classes import export_family

export_family(globals())
