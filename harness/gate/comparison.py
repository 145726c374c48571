"""Did it get worse? A test for each method and metric, in each cell and over all cells."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr

from raterlab.harness.gate.baseline import Sample, Scores
from raterlab.harness.study import Metric

# The chance that a whole comparison of unchanged methods raises any alarm is at most this.
ALPHA = 0.005
ALL_CELLS = "all"
FAILING = ("worse", "drifted", "more failed", "more undefined", "missing")
COLUMNS = ["method", "metric", "cell", "baseline", "now", "difference", "se", "tolerance"]
COLUMNS += ["paired", "verdict"]


@dataclass(frozen=True, repr=False)
class Comparison:
    """The gate's verdicts. It is true if it passed.

    `checks` has a row per method, metric and cell, and one with the cell "all" for their mean:
    method, metric, cell, baseline, now, difference, se, tolerance, paired, verdict.
    `errors` has the first traceback of each method that failed.
    """

    study: str
    checks: pd.DataFrame
    errors: Mapping[str, str] = field(default_factory=dict)

    @property
    def failures(self) -> pd.DataFrame:
        return self.checks[self.checks["verdict"].isin(FAILING)]

    @property
    def passed(self) -> bool:
        return self.failures.empty

    @property
    def table(self) -> pd.DataFrame:
        """The rows over all cells, and those of single cells that failed."""
        shown = self.checks["verdict"].isin(FAILING) | (self.checks["cell"] == ALL_CELLS)
        return self.checks[shown].reset_index(drop=True)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        improved = (self.checks["verdict"] == "better").sum()
        outcome = "passed" if self.passed else f"FAILED {len(self.failures)} of"
        text = f"{self.study}: {outcome} {len(self.checks)} checks; {improved} improved."
        if self.checks["paired"].eq(False).any():
            text += " The simulated data changed, so the comparison is unpaired and less sensitive."
        return text

    def raise_if_failed(self) -> None:
        """For test suites: an `AssertionError` that lists the failed checks."""
        if not self.passed:
            details = [repr(self), self.failures.to_string(index=False), *self.errors.values()]
            raise AssertionError("\n".join(details))


class Change(NamedTuple):
    """A difference of means. `spread` is the denominator of Satterthwaite's degrees of freedom."""

    baseline: float
    now: float
    variance: float
    spread: float
    size: float


def compare(before: Scores, now: Scores, metrics: Mapping[str, Metric]) -> pd.DataFrame:
    """The `checks` table."""
    cells: dict[tuple[str, str], list[str]] = {}
    for cell, method, metric in before | now:
        cells.setdefault((method, metric), []).append(cell)
    tests = sum(len(labels) + (len(labels) > 1) for labels in cells.values())
    level = ALPHA / max(tests, 1)
    rows = []
    for (method, metric), labels in cells.items():
        pairs = [(_find(before, c, method, metric), _find(now, c, method, metric)) for c in labels]
        found = _check_metric(pairs, metrics.get(metric, Metric()), level)
        # With one cell, the row over all cells says everything.
        for label, row in zip([ALL_CELLS, *labels * (len(labels) > 1)], found, strict=False):
            rows.append({"method": method, "metric": metric, "cell": label, **row})
    return pd.DataFrame(rows, columns=COLUMNS)


def _find(scores: Scores, cell: str, method: str, metric: str) -> Sample | None:
    """A method that failed throughout has failed at each of its metrics."""
    return scores.get((cell, method, metric)) or scores.get((cell, method, ""))


def _check_metric(
    pairs: list[tuple[Sample | None, Sample | None]], metric: Metric, level: float
) -> list[dict[str, Any]]:
    """The row over all cells, and then one per cell."""
    rows, changes = [], []
    for before, now in pairs:
        if before is None or now is None:
            broken = now is not None and now.failed.any()
            verdict = "more failed" if broken else "new" if now else "missing"
            rows.append({"baseline": _mean(before), "now": _mean(now), "verdict": verdict})
            continue
        paired = bool(before.data) and before.data == now.data
        row: dict[str, Any] = {"paired": paired if now.data else None, "verdict": "same"}
        if change := _change(before, now, paired):
            changes.append(change)
            row |= _judge(change, metric, level)
        rows.append(row | _lost_values(before, now, paired, level))
    return [_overall(rows, _judge(_average(changes), metric, level) if changes else {}), *rows]


def _overall(rows: list[dict[str, Any]], judged: dict[str, Any]) -> dict[str, Any]:
    """The row over all cells fails if any cell does."""
    if not judged:
        means = pd.DataFrame(rows, columns=["baseline", "now"]).mean()
        judged = {**means, "verdict": rows[0]["verdict"]}
    verdicts = [row["verdict"] for row in (judged, *rows)]
    known = [row["paired"] for row in rows if row.get("paired") is not None]
    return judged | {
        "paired": all(known) if known else None,
        "verdict": next((verdict for verdict in verdicts if verdict in FAILING), verdicts[0]),
    }


def _mean(sample: Sample | None) -> float:
    return float(sample.defined.mean()) if sample and len(sample.defined) else np.nan


def _change(before: Sample, now: Sample, paired: bool) -> Change | None:
    if paired:
        both = np.array(
            [s.values[: min(len(before.values), len(now.values))] for s in (before, now)]
        )
        old, new = both[:, ~np.isnan(both).any(axis=0)]
        noisy = [new - old]
    else:
        old, new = noisy = [before.defined, now.defined]
    if not len(old) or not len(new):
        return None
    # A single pair has no noise to estimate, so it is held to the tolerance alone. A single
    # unpaired value can show nothing.
    lone = 0.0 if paired else np.inf
    variances = [part.var(ddof=1) / len(part) if len(part) > 1 else lone for part in noisy]
    spread = sum(v**2 / max(len(part) - 1, 1) for v, part in zip(variances, noisy, strict=True))
    return Change(old.mean(), new.mean(), sum(variances), spread, np.abs(old).mean())


def _average(changes: list[Change]) -> Change:
    count = len(changes)
    baseline, now, variance, spread, size = np.mean(changes, axis=0)
    return Change(baseline, now, variance / count, spread / count**3, size)


def _judge(change: Change, metric: Metric, level: float) -> dict[str, Any]:
    difference, se = change.now - change.baseline, np.sqrt(change.variance)
    # Baselines keep seven digits, so anything finer is round-off.
    tolerance = max(
        metric.tolerance * abs(change.baseline - (metric.best or 0)), 1e-6 * change.size + 1e-12
    )
    chance = 0.0 if se == 0 else 1.0
    if 0 < se < np.inf and change.spread:
        chance = stdtr(change.variance**2 / change.spread, -abs(difference) / se)
    verdict = "same"
    if abs(difference) > tolerance and chance * (1 if metric.better else 2) < level:
        improved = (difference > 0) == (metric.better == "higher")
        verdict = "drifted" if metric.better is None else "better" if improved else "worse"
    numbers = {"difference": difference, "se": se, "tolerance": tolerance}
    return {"baseline": change.baseline, "now": change.now, **numbers, "verdict": verdict}


def _lost_values(before: Sample, now: Sample, paired: bool, level: float) -> dict[str, str]:
    """On the same data one more lost value counts; on other data, only more than chance gives."""
    gone = np.isnan(before.values), np.isnan(now.values)
    for verdict, (old, new) in {
        "more failed": (before.failed, now.failed),
        "more undefined": gone,
    }.items():
        common = min(len(old), len(new))
        if paired:
            more = new[:common].sum() > old[:common].sum()
        else:
            first_failure = verdict == "more failed" and new.any() and not old.any()
            more = first_failure or _chance_of_as_many(old, new) < level
        if more:
            return {"verdict": verdict}
    return {}


def _chance_of_as_many(old: np.ndarray, new: np.ndarray) -> float:
    """Fisher's exact test, one-sided."""
    if not new.any():
        return 1.0
    from scipy.stats import hypergeom

    return float(hypergeom.sf(new.sum() - 1, len(old) + len(new), old.sum() + new.sum(), len(new)))
