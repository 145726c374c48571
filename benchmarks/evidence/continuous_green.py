"""Each method on the real green-intensity traces, with simulated answers: medians over seeds.

``python -m benchmarks.evidence.continuous_green DATA [SEEDS]``; DATA holds ``green/task_a.csv``.
"""

import sys
import tempfile
from pathlib import Path

import raterlab

METHODS = ["mean", "aligned_mean", "oracle_lags", "ordinal", "ordinal_shape", "consensus"]
SWEEPS = [
    (METHODS, {"comparisons": 100}),
    (["correction", "anchored"], {"comparisons": [20, 50, 100, 200, 400]}),
    (["correction"], {"comparisons": 100, "rater_noise": [0.2, 0.5, 5]}),
]


def main(folder: Path, seeds: int = 10) -> None:
    for task in ("task_a", "task_b"):
        for methods, settings in SWEEPS:
            with tempfile.TemporaryDirectory() as out:
                tables = raterlab.run(
                    "continuous",
                    data=folder / "green" / f"{task}.csv",
                    methods=methods,
                    settings=settings,
                    replicates=seeds,
                    out=out,
                    workers=0,
                    report=False,
                    publish=False,
                )
            rows = ["method", *tables.manifest.factors]
            medians = tables.summary.pivot(index=rows, columns="metric", values="median")
            print(f"\n{task}\n{medians.round(3).to_string(na_rep='')}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
