"""Print the speed table, as Markdown: ``python -m benchmarks [MODULE ...] [-k TEXT]``."""

import argparse
import math
import pkgutil
from importlib import import_module
from pathlib import Path

from benchmarks.timing import Case, best_seconds, peak_bytes

HEADER = """\
| Job | Size | Time | Growth | Peak memory | Fastest peer | Its time | Speed-up |
|---|---|--:|--:|--:|---|--:|--:|"""


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e3)):
        if seconds * scale >= 1:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def measure(case: Case, earlier: dict[str, tuple[int, float]]) -> str:
    """One row. Growth is the power of size that time follows since this job's previous row."""
    ours = best_seconds(case.ours)
    size, seconds = earlier.get(case.name, (case.size, ours))
    growth = f"{math.log(ours / seconds, case.size / size):.2f}" if size != case.size else ""
    earlier[case.name] = case.size, ours
    row = [case.name, f"{case.size:,} {case.unit}", duration(ours), growth]
    row.append(f"{peak_bytes(case.ours) / 1e6:,.1f} MB")
    if case.peers:
        theirs, peer = min((best_seconds(call), name) for name, call in case.peers.items())
        row += [peer, duration(theirs), f"{theirs / ours:.1f}x"]
    else:
        row += ["", "", ""]
    return f"| {' | '.join(row)} |"


def main() -> None:
    known = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent / "speed")])]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", default=known, help=", ".join(known))
    parser.add_argument("-k", default="", help="only jobs whose name holds this text")
    options = parser.parse_args()
    for name in options.modules:
        print(f"\n### {name.replace('_', ' ').capitalize()}\n\n{HEADER}", flush=True)
        earlier: dict[str, tuple[int, float]] = {}
        for case in import_module(f"benchmarks.speed.{name}").cases():
            if options.k in case.name:
                print(measure(case, earlier), flush=True)


if __name__ == "__main__":
    main()
