"""Both published bootstraps, timed end to end, with our findings beside the paper's.

    python -m benchmarks.evidence.segmentation_paper FOLDER [OPTIONS OF raterlab run]

FOLDER holds commercial.txt and everyday.txt, and paper_targets.csv if they are to be compared: a
row per published value, with dataset, grain, measure, target and published. About 4 CPU-minutes.
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.timing import command

DURATIONS = {"commercial": 566, "everyday": 273}


def sweep(folder, name, options):
    with tempfile.TemporaryDirectory() as out:
        data = ["--data", folder / f"{name}.txt", "--set", f"duration={DURATIONS[name]}"]
        used = command("run", "segmentation", "--preset", "paper", *data, "--out", out, *options)
        print(
            f"{name}: {used.seconds:.0f} s, {used.cpu_seconds:.0f} CPU-seconds, "
            f"largest process {used.peak_bytes / 1e9:.2f} GB"
        )
        return pd.read_csv(next(Path(out).glob("*/findings.csv"))).assign(dataset=name)


def compare(found, targets):
    both = targets.rename(columns={"target": "finding"}).merge(found, how="left")
    columns = ["dataset", "grain", "measure", "finding", "published", "value", "low", "high"]
    print(both[columns].to_string(index=False))
    gaps = (both["value"] - both["published"]).abs()[both["finding"] != "elbow"]
    print(f"Of {len(gaps)} minima, {(gaps == 0).sum()} exact, {(gaps <= 2).sum()} within a step")


def main(folder, *options):
    found = pd.concat(sweep(Path(folder), name, options) for name in DURATIONS)
    if (targets := Path(folder) / "paper_targets.csv").exists():
        compare(found, pd.read_csv(targets))
    else:
        print(found.to_string(index=False))


if __name__ == "__main__":
    main(*sys.argv[1:])
