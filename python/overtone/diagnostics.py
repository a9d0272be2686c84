"""Statistics that say how well a model describes a sample."""

from ._classes import export_family

export_family(globals())
