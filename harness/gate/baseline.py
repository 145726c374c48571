"""A sweep's scores in a form to commit: a line per cell, method and metric, with every value."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from raterlab.algorithms.errors import InputError
from raterlab.harness.atomic import write_atomically
from raterlab.harness.manifest import Manifest

FORMAT = 1
TITLE = "# raterlab accuracy baseline, format "
HEADER = ["cell", "method", "metric", "mean", "data", "values"]
UNDEFINED, FAILED = "undefined", "failed"


@dataclass(frozen=True)
class Sample:
    """One metric's values by replicate: NaN if undefined or failed. `data` is their digest."""

    values: np.ndarray
    failed: np.ndarray
    data: str

    @property
    def defined(self) -> np.ndarray:
        return self.values[~np.isnan(self.values)]


# By cell label, method and metric. A method that never gave a score has the metric "".
Scores = dict[tuple[str, str, str], Sample]


def scores_of(manifest: Manifest, results: pd.DataFrame, factors: Sequence[str]) -> Scores:
    """Cells are labelled by `factors`, so that they still match when a fixed setting changes."""
    scores: Scores = {}
    for (key, method), rows in results.groupby(["cell", "method"], observed=True):
        cell = manifest.cells[key]
        label = " ".join(f"{name}={cell.get(name)}" for name in factors)
        # Counted among those present, since an unfinished sweep has holes.
        present, position = np.unique(rows["replicate"], return_inverse=True)
        failed = np.isin(np.arange(len(present)), position[rows["failed"]])
        whole = present[-1] == len(present) - 1 and rows["data"].notna().any()
        data = rows["data"].dropna().iloc[0] if whole else ""
        metrics = rows.groupby("metric", observed=True).indices or {"": np.arange(len(rows))}
        for metric, at in metrics.items():
            values = np.full(len(present), np.nan)
            values[position[at]] = rows["value"].to_numpy()[at]
            scores[label, method, metric] = Sample(values, failed, data)
    return scores


def write_baseline(path: Path, scores: Scores) -> None:
    write_atomically(path, partial(_write, scores))


def _write(scores: Scores, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(f"{TITLE}{FORMAT}\n")
        lines = csv.writer(file, delimiter="\t", lineterminator="\n")
        lines.writerow(HEADER)
        for names, sample in scores.items():
            mean = f"{sample.defined.mean():.5g}" if len(sample.defined) else UNDEFINED
            values = " ".join(map(_word, sample.values, sample.failed))
            lines.writerow([*names, mean, sample.data, values])


def _word(value: float, failed: bool) -> str:
    return FAILED if failed else UNDEFINED if np.isnan(value) else f"{value:.7g}"


def read_baseline(path: Path) -> Scores:
    try:
        title, _, *lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
        version = int(title.removeprefix(TITLE))
        rows = [] if version > FORMAT else [row for row in csv.reader(lines, delimiter="\t") if row]
        scores = {
            (cell, method, metric): _sample(values.split(), data)
            for cell, method, metric, _, data, values in rows
        }
    except FileNotFoundError:
        raise InputError(f"There is no baseline at {path}. Record one with --update.") from None
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"{path} is not a readable baseline: {error}.") from None
    if version > FORMAT:
        raise InputError(f"{path} has format {version}, newer than {FORMAT}. Upgrade raterlab.")
    if not scores:
        raise InputError(f"{path} holds no scores. Delete it, and record one with --update.")
    return scores


def _sample(words: list[str], data: str) -> Sample:
    values = [np.nan if word in (UNDEFINED, FAILED) else float(word) for word in words]
    return Sample(np.array(values), np.array([word == FAILED for word in words]), data)
