"""Reading spectra and their reference values from files."""

from ._dataset import Dataset
from ._delimited import read
from ._errors import ReadError

__all__ = ["Dataset", "ReadError", "read"]
