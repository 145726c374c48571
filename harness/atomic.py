"""Writing a file whole or not at all."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from raterlab.harness.errors import SweepStoppedError


def write_atomically(path: Path, write: Callable[[Path], object]) -> None:
    """Readers see the old file or the whole new one, whenever the writer dies."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write(draft)
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise SweepStoppedError(f"Cannot write {path}: {cause}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
