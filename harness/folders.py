"""Which folder a sweep belongs in: one to resume or grow, or a new one beside the old."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import pyarrow as pa
from filelock import FileLock, Timeout

from raterlab.algorithms.errors import InputError, listing, unknown
from raterlab.harness import store
from raterlab.harness.errors import SweepStoppedError, is_disk_full
from raterlab.harness.manifest import Manifest
from raterlab.harness.rows import SCHEMA
from raterlab.harness.tasks import locate

log = logging.getLogger(__name__)


def slug(text: str) -> str:
    """Text made safe as part of a file name."""
    return re.sub(r"[^\w-]+", "_", text).strip("_")[:40] or "_"


def sweep_folders(out: Path) -> list[Path]:
    """The sweeps under a results folder, the one run last first."""
    manifests = sorted(out.glob(f"*/{store.MANIFEST}"), key=lambda path: -path.stat().st_mtime_ns)
    return [path.parent for path in manifests]


def find_sweep(name: str | os.PathLike[str] | None, out: Path) -> Path:
    """A sweep's folder, from its path or name; or the latest of a study, or of all."""
    if name is not None:
        for path in (Path(name), out / name):
            if (path / store.MANIFEST).is_file():
                return path
        if folders := sweep_folders(Path(name)):
            return folders[0]
    folders = sweep_folders(out)
    for folder in folders:
        if name is None or folder.name.startswith(f"{slug(str(name))}-"):
            return folder
    if folders:
        raise unknown("sweep", str(name), [folder.name for folder in folders])
    raise InputError(f"There is no sweep in {name or out}. Start one with: raterlab run")


@contextmanager
def claim_folder(out: Path, manifest: Manifest) -> Iterator[Path]:
    """Hold the sweep's folder against other drivers, with its manifest written."""
    with ExitStack() as stack:
        try:
            out.mkdir(parents=True, exist_ok=True)
            with FileLock(out / ".lock"):
                earlier = _earlier_sweeps(out, manifest)
                folder = resumable(earlier, manifest) or _new_folder(out, manifest, earlier)
                folder.mkdir(exist_ok=True)
                # Not at once: `raterlab status` takes the lock for a moment, to see if it is free.
                stack.enter_context(FileLock(folder / ".lock", timeout=0.5))
                store.write_manifest(folder, _keeping_provenance(manifest, earlier.get(folder)))
        except Timeout:
            raise InputError(
                f"Another raterlab is running {folder}. Wait for it or stop it; `raterlab status"
                f" {folder}` shows its progress."
            ) from None
        except OSError as error:
            kind = SweepStoppedError if is_disk_full(error) else InputError
            raise kind(f"Cannot keep results in {out}: {error.strerror}.") from None
        if folder not in earlier:
            _borrow_rows(folder, manifest, earlier)
        yield folder


def existing_folder(out: Path, manifest: Manifest) -> Path | None:
    """The folder that this sweep would resume, without touching anything."""
    return resumable(_earlier_sweeps(out, manifest), manifest)


def resumable(earlier: dict[Path, Manifest], manifest: Manifest) -> Path | None:
    """The largest sweep that this one contains. A sweep only ever grows."""
    fitting = [folder for folder, old in earlier.items() if _grows_into(old, manifest)]
    return max(fitting, key=lambda folder: earlier[folder].wanted().sum(), default=None)


def _stem(manifest: Manifest) -> str:
    data = [Path(path).stem for path in manifest.inputs.get("data", [])]
    return "-".join(map(slug, [manifest.study, manifest.preset, *data]))


def _earlier_sweeps(out: Path, manifest: Manifest) -> dict[Path, Manifest]:
    earlier = {}
    for folder in sweep_folders(out):
        try:
            old = store.read_manifest(folder)
        except store.NewerFormatError:
            if folder.name.rpartition("-")[0] == _stem(manifest):
                raise  # It may be this very sweep.
        except InputError as error:
            log.warning("%s", error)
        else:
            if old.study == manifest.study:
                earlier[folder] = old
    return earlier


def _grows_into(old: Manifest, new: Manifest) -> bool:
    if old.preset != new.preset or old.identity.changes(new.identity):
        return False
    grids = {grid.name: grid for grid in new.grids}
    return all(
        (grown := grids.get(grid.name))
        and set(grid.cells) <= set(grown.cells)
        and set(grid.methods) <= set(grown.methods)
        and grid.replicates <= grown.replicates
        for grid in old.grids
    )


def _new_folder(out: Path, manifest: Manifest, earlier: dict[Path, Manifest]) -> Path:
    numbered = (out / f"{_stem(manifest)}-{number}" for number in count(1))
    # A folder without rows or a manifest was left by a driver that died as it began.
    folder = next(path for path in numbered if not any(path.glob("[!.]*")))
    for path, old in earlier.items():
        if _stem(old) == _stem(manifest):
            changed = listing(old.identity.changes(manifest.identity)) or "the settings"
            log.info("Starting a new sweep beside %s, because this changed: %s.", path, changed)
            break
    return folder


def _keeping_provenance(manifest: Manifest, old: Manifest | None) -> Manifest:
    """Running a sweep again, unchanged, does not make it a later one."""
    if old and old.key == manifest.key:
        return manifest.model_copy(update={"provenance": old.provenance})
    return manifest


def _borrow_rows(folder: Path, manifest: Manifest, earlier: dict[Path, Manifest]) -> None:
    """Copy in the rows that other sweeps computed from the same seed, data and code."""
    writer = store.PartWriter(folder)
    for path, old in earlier.items():
        changed = set(old.identity.changes(manifest.identity))
        methods = [method for method in manifest.methods if f"method {method}" not in changed]
        only_methods = all(name.startswith("method ") for name in changed)
        if only_methods and set(methods) & set(old.methods) and old.cells.keys() & manifest.cells:
            rows = store.read_rows(path)
            rows = rows[locate(manifest, rows)[2] & rows["method"].isin(methods) & ~rows["failed"]]
            writer.add(pa.Table.from_pandas(rows, preserve_index=False).cast(SCHEMA))
            writer.flush()
