"""Compiling the kernels of later sweeps while the first one runs.

Workers on one sweep all need the same kernels, so on a first run all but one of them only wait.
"""

import math
import pickle
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from raterlab.algorithms.sources import cache_folder, digest
from raterlab.harness.compute.messages import Parcel
from raterlab.harness.compute.sandbox import Sandbox
from raterlab.harness.manifest import Manifest, arguments
from raterlab.harness.replicates import Span, Task

if TYPE_CHECKING:
    from raterlab.harness.sweep import Sweep

MOST_SWEEPS = 3
CALL_SECONDS = 10


@contextmanager
def warming_up(sweeps: "Sequence[Sweep]") -> Iterator[None]:
    """Run a little of each sweep in a process of its own, and throw the results away."""
    with ExitStack() as stack:
        for sweep in sweeps[:MOST_SWEEPS]:
            done = cache_folder() / "warmed" / digest(repr(sweep.manifest.identity.code))
            if not done.exists():
                sandbox = Sandbox()
                stack.callback(sandbox.close)
                work = sandbox, sweep.shipment.parcel(), _sample(sweep.manifest), done
                threading.Thread(target=_run, args=work, daemon=True).start()
        yield


def _sample(manifest: Manifest) -> Task:
    """One replicate of the first cell of each grid."""
    spans = [
        Span(key, arguments(manifest.cells[key]), tuple(grid.methods), 0, 1)
        for grid in manifest.grids
        for key in grid.cells[:1]
    ]
    return Task(spans, CALL_SECONDS, CALL_SECONDS)


def _run(sandbox: Sandbox, parcel: Parcel, task: Task, done: Path) -> None:
    answer = sandbox.run(parcel, pickle.dumps(task), task.time_limit, math.inf)
    sandbox.close()
    if isinstance(answer, bytes):
        with suppress(OSError):
            done.parent.mkdir(parents=True, exist_ok=True)
            done.touch()
