"""How often the gate fails unchanged methods: each built-in suite, under pairs of other seeds."""

import argparse
from itertools import combinations
from tempfile import TemporaryDirectory

import raterlab
from raterlab.experiments.registry import STUDIES
from raterlab.harness.gate.baseline import scores_of
from raterlab.harness.gate.comparison import FAILING, compare


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(STUDIES))
    parser.add_argument("--seeds", type=int, default=15, help="15 seeds make 105 pairs")
    options = parser.parse_args()
    for study in options.studies:
        scores = []
        for seed in range(1, options.seeds + 1):
            with TemporaryDirectory() as out:
                quiet = {"workers": 0, "report": False, "publish": False}
                tables = raterlab.run(study, preset="check", seed=seed, out=out, **quiet)
            scores.append(scores_of(tables.manifest, tables.results, tables.manifest.factors))
        checks = [compare(*pair, tables.manifest.metrics) for pair in combinations(scores, 2)]
        alarms = sum(table["verdict"].isin(FAILING).any() for table in checks)
        print(f"{study}: {alarms} false alarms in {len(checks)} comparisons", flush=True)


if __name__ == "__main__":
    main()
