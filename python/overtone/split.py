"""Ways to divide samples for validation."""

from ._classes import export_family

export_family(globals())
