"""Ways to move a calibration between instruments."""

from ._classes import export_family

export_family(globals())
