"""The real green-intensity panels beside 60 simulated ones that follow the same truth.

``python -m benchmarks.evidence.continuous_realism DATA``, where DATA holds ``green/task_a.csv``.
Errors are taken after removing each person's lag.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from raterlab.algorithms import continuous

RATE = 10
TASKS = {"task_a": continuous.UNPREDICTABLE, "task_b": continuous.PREDICTABLE}


def statistics(traces, truth) -> dict[str, float]:
    shifted = continuous.mutual_information_shift(traces, truth, rate=RATE)
    moved = shifted.traces
    slopes, intercepts = np.polyfit(truth, moved.T, 1)
    residuals = moved - np.outer(slopes, truth) - intercepts[:, None]
    personal = residuals - residuals.mean(axis=0)
    moves, trend = np.diff(moved), np.sign(np.diff(truth))
    going = (moves != 0) & (trend != 0)
    levels = pd.DataFrame(moved.T).groupby((truth * 50).round())
    found = {
        "lag, mean (s)": shifted.lags.mean(),
        "lag, SD between people": shifted.lags.std(ddof=1),
        "slope on the truth": slopes.mean(),
        "mean bias": (moved - truth).mean(),
        "one annotator's r": np.mean([continuous.pearson(row, truth) for row in moved]),
        "residual SD": residuals.std(axis=1).mean(),
        "share of residual variance in the mean": residuals.mean(axis=0).var() / residuals.var(),
        "personal autocorrelation, 1 s": _autocorrelation(personal, RATE),
        "personal autocorrelation, 5 s": _autocorrelation(personal, 5 * RATE),
        "SD of one person's ratings of a level": levels.std().mean(axis=None),
        "steps with no movement": np.mean(np.diff(traces) == 0),
        "moves against the trend": np.mean((moves * trend < 0)[going]),
        "samples at a scale limit": np.mean((traces <= 0) | (traces >= 0.99)),
        "r of the plain mean": continuous.pearson(traces.mean(axis=0), truth),
    }
    return found | _overshoots(moved, truth) | _plateau(moved, truth)


def _autocorrelation(rows, samples: int) -> float:
    return np.mean([continuous.pearson(row[samples:], row[:-samples]) for row in rows])


def _overshoots(moved, truth) -> dict[str, float]:
    """How far past each turn of the truth a person goes, within 1.5 s of reaching it."""
    moving = np.flatnonzero(np.diff(truth))
    signs = np.sign(np.diff(truth)[moving])
    turns = np.flatnonzero(signs[1:] != signs[:-1])
    past = [
        (sign * (moved[:, max(at - 15, 0) : at + 16] - truth[at])).max(axis=1)
        for at, sign in zip(moving[turns] + 1, signs[turns], strict=True)
    ]
    return {"overshoot, mean": np.mean(past), "overshoot, SD": np.std(past)}


def _plateau(moved, truth) -> dict[str, float]:
    """On the longest plateau, once people have settled, if it lasts 30 s."""
    edges = np.flatnonzero(np.diff(truth, prepend=np.inf, append=np.inf))
    longest = np.diff(edges).argmax()
    first, stop = edges[longest] + 5 * RATE, edges[longest + 1] - RATE
    if stop - first < 24 * RATE:
        return {}
    sizes = []
    for row in moved[:, first:stop]:
        at = np.flatnonzero(np.diff(row))
        bouts = np.split(at, np.flatnonzero(np.diff(at) > RATE) + 1) if at.size else []
        sizes += [abs(row[bout[-1] + 1] - row[bout[0]]) for bout in bouts]
    sizes = [size for size in sizes if size > 0.0199]
    return {
        "error on the long plateau": np.abs(moved[:, first:stop] - truth[first]).mean(),
        "spurious moves a minute": len(sizes) / len(moved) / ((stop - first) / RATE / 60),
        "their mean size": np.mean(sizes),
    }


def comparison(folder: Path, task: str, habits: continuous.Habits) -> pd.DataFrame:
    table = pd.read_csv(folder / "green" / f"{task}.csv")
    truth, traces = table["truth"].to_numpy(), table.filter(like="ann").to_numpy().T
    rng = np.random.default_rng(0)
    panels = (
        continuous.simulate_traces(truth, 10, rng, rate=RATE, habits=habits) for _ in range(60)
    )
    simulated = pd.DataFrame([statistics(panel, truth) for panel in panels])
    real = pd.Series(statistics(traces, truth))
    low, high = simulated.quantile(0.025), simulated.quantile(0.975)
    columns = {"real": real, "simulated": simulated.mean(), "low": low, "high": high}
    return pd.DataFrame(columns | {"inside": real.between(low, high)})


def main(folder: Path) -> None:
    for task, other in zip(TASKS, reversed(TASKS), strict=True):
        table = comparison(folder, task, TASKS[task])
        swapped = comparison(folder, task, TASKS[other])["inside"].sum()
        print(f"\n{task}\n{table.round(3).to_string()}")
        print(
            f"Inside: {table['inside'].sum()} of {len(table)}; with the other's habits, {swapped}."
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
