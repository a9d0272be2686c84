"""Reading spectra and their reference values from files."""

from ._dataset import Dataset
from ._errors import ReadError
from ._read import read

__all__ = ["Dataset", "ReadError", "read"]
