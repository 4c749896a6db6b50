"""Users' tables: reading them, joining participants, and preparing them for the analyses."""

from latentbold.tables.columns import column, find_column, numbers
from latentbold.tables.reader import read_table

__all__ = ["column", "find_column", "numbers", "read_table"]
