"""Users' files and data frames in, results out."""

from samewise.tables.loading import Loaded, header_of, load_table, read_table
from samewise.tables.outputs import output_file, output_folder
from samewise.tables.sources import Data, Source, find_tables, origin_of
from samewise.tables.writing import guarded, write_csv, write_sheet

__all__ = [
    "Data",
    "Loaded",
    "Source",
    "find_tables",
    "guarded",
    "header_of",
    "load_table",
    "origin_of",
    "output_file",
    "output_folder",
    "read_table",
    "write_csv",
    "write_sheet",
]
