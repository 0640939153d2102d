"""Tables in, tables out, and saved models. Importing this does not load Numba."""

from .saved import load, save
from .table import Table, read_table
from .writing import write_csv, write_file

__all__ = ["Table", "load", "read_table", "save", "write_csv", "write_file"]
