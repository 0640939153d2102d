"""Tables in, tables out, and saved models. Importing this does not load Numba."""

from .table import Table, read_table
from .writing import write_csv, write_file

__all__ = ["Table", "read_table", "write_csv", "write_file"]
