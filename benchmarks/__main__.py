"""Print the speed table, as Markdown: ``python -m benchmarks [MODULE ...] [-k TEXT]``."""

import argparse
import math
import pkgutil
from collections import defaultdict
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import Case, best_seconds, peak_bytes

HEADER = """\
| Job | Sizes | Times | Growth | Memory | Fastest peer | Speed-up |
|---|---|---|--:|--:|---|---|"""


class Measured(NamedTuple):
    size: int
    unit: str
    seconds: float
    peak: int
    peer: str | None
    speed_up: float


def measure(case: Case) -> Measured:
    ours, peak = best_seconds(case.ours), peak_bytes(case.ours)
    peers = [(best_seconds(call), name) for name, call in case.peers.items()]
    theirs, peer = min(peers, default=(math.nan, None))
    return Measured(case.size, case.unit, ours, peak, peer, theirs / ours)


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e3)):
        if seconds * scale >= 0.9995:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def growth(runs: list[Measured]) -> str:
    """The power of size that time follows between the two largest sizes."""
    if len(runs) < 2:
        return ""
    small, large = runs[-2:]
    return f"{math.log(large.seconds / small.seconds, large.size / small.size):z.1f}"


def row(name: str, runs: list[Measured]) -> str:
    """One job at all its sizes. Memory is the peak at the largest."""
    peers = dict.fromkeys(run.peer for run in runs if run.peer)
    speed_ups = (f"{run.speed_up:.1f}x" if run.peer else "not run" for run in runs)
    cells = [
        name,
        f"{' / '.join(f'{run.size:,}' for run in runs)} {runs[0].unit}",
        " / ".join(duration(run.seconds) for run in runs),
        growth(runs),
        f"{math.ceil(runs[-1].peak / 1e6):,} MB",
        " / ".join(peers),
        " / ".join(speed_ups) if peers else "",
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    known = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent / "speed")])]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", default=known, help=", ".join(known))
    parser.add_argument("-k", default="", help="only jobs whose name holds this text")
    options = parser.parse_args()
    for name in options.modules:
        print(f"\n### {name.replace('_', ' ').capitalize()}\n\n{HEADER}", flush=True)
        jobs: dict[str, list[Measured]] = defaultdict(list)
        for case in import_module(f"benchmarks.speed.{name}").cases():
            if options.k in case.name:
                jobs[case.name].append(measure(case))
        for job, runs in jobs.items():
            print(row(job, runs), flush=True)


if __name__ == "__main__":
    main()
