"""The one table reader under every command, and the writer."""

from raterlab.experiments.files.sources import as_source, read_tables, source_name
from raterlab.experiments.files.table import Table
from raterlab.experiments.files.write import write_table

__all__ = ["Table", "as_source", "read_tables", "source_name", "write_table"]
