"""Methods that make altered copies of training samples."""

from ._classes import export_family

export_family(globals())
