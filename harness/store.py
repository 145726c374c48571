"""One sweep's folder. Rows arrive as part files, and end up in results.parquet."""

import json
import logging
import os
import time
import uuid
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from raterlab.algorithms.errors import InputError
from raterlab.harness.atomic import write_atomically
from raterlab.harness.manifest import FORMAT, Manifest
from raterlab.harness.rows import SCHEMA

MANIFEST = "manifest.json"
RESULTS = "results.parquet"
PARTS = "parts"

FLUSH_SECONDS = 2.0
FLUSH_ROWS = 500_000

log = logging.getLogger(__name__)


class NewerFormatError(InputError):
    """The folder was written by a later release."""


def write_parquet(path: Path, table: pa.Table) -> None:
    write_atomically(path, lambda draft: pq.write_table(table, draft, write_page_checksum=True))


def write_manifest(folder: Path, manifest: Manifest) -> None:
    text = manifest.model_dump_json(indent=1)
    write_atomically(folder / MANIFEST, lambda draft: draft.write_text(text, encoding="utf-8"))


def read_manifest(folder: Path) -> Manifest:
    try:
        content = json.loads((folder / MANIFEST).read_bytes())
        if content["format"] > FORMAT:
            raise NewerFormatError(
                f"{folder} has format {content['format']}, and this release reads up to {FORMAT}."
                " Upgrade raterlab, or use another --out. Nothing was changed."
            )
        return Manifest.model_validate(content)
    except NewerFormatError:
        raise
    except OSError as error:
        raise InputError(f"{folder} is not a sweep: {MANIFEST}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder / MANIFEST} is damaged. Run the sweep again.") from None


def part_files(folder: Path) -> list[Path]:
    return sorted((folder / PARTS).glob("*.parquet"))


def read_rows(folder: Path, *, repair: bool = False) -> pd.DataFrame:
    """Every stored row, oldest first. With `repair`, a damaged file is set aside."""
    # Parts are read first: a running driver deletes them only after it has merged them.
    parts = [_read_file(path, repair) for path in part_files(folder)]
    rows = pa.concat_tables([_read_file(folder / RESULTS, repair), *parts])
    del parts
    # A column at a time, giving Arrow's memory back: this lowers the peak.
    columns = {}
    for name in SCHEMA.names:
        columns[name] = rows.select([name]).to_pandas()[name]
        rows = rows.drop_columns(name)
        pa.default_memory_pool().release_unused()
    return pd.DataFrame(columns, copy=False)


def _read_file(path: Path, repair: bool) -> pa.Table:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            return file.read(columns=SCHEMA.names).cast(SCHEMA)
    except FileNotFoundError:
        pass
    except PermissionError as error:
        raise InputError(f"Cannot read {path}: {os.strerror(error.errno or 0)}.") from None
    except (OSError, ValueError, pa.ArrowException):
        if repair:
            path.replace(path.with_suffix(".damaged"))
        remedy = "will be recomputed" if repair else "are left out; run the sweep to recompute them"
        log.warning("%s is damaged. Its rows %s.", path, remedy)
    return SCHEMA.empty_table()


def merge_parts(folder: Path, results: pd.DataFrame) -> None:
    """Replace the part files by one sorted results.parquet that holds all their rows."""
    parts = part_files(folder)
    if parts:
        write_parquet(folder / RESULTS, pa.Table.from_pandas(results, preserve_index=False))
        # A driver that was killed as it wrote may have left a draft.
        for path in [*parts, *(folder / PARTS).glob(".*.draft")]:
            path.unlink()
        with suppress(OSError):
            (folder / PARTS).rmdir()


class PartWriter:
    """Gathers finished rows, and writes a part file every few seconds."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / PARTS
        self._tables: list[pa.Table] = []
        self._rows = 0
        self._flushed = time.monotonic()

    def add(self, rows: pa.Table) -> None:
        self._tables.append(rows)
        self._rows += len(rows)

    def flush_if_due(self) -> None:
        if self._rows >= FLUSH_ROWS or time.monotonic() - self._flushed >= FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        if self._rows:
            rows = pa.concat_tables(self._tables).unify_dictionaries().combine_chunks()
            write_parquet(self._folder / f"{time.time_ns()}-{uuid.uuid4().hex[:6]}.parquet", rows)
        self._tables, self._rows, self._flushed = [], 0, time.monotonic()
