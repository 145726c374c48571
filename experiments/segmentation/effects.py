"""The paper's tables from a sweep's values: effect sizes, and the mixed model's tests."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from raterlab.algorithms.segmentation import inference
from raterlab.experiments.segmentation.sample import CONDITIONS
from raterlab.harness.study import Cell
from raterlab.harness.tables import Tables

Row = dict[str, Any]


class Key(NamedTuple):
    grain: str
    condition: str
    n: int


# The defined values of one measure, by cell of the design and then by movie.
Values = dict[Key, dict[Any, np.ndarray]]


def effect_tables(tables: Tables, pool_size: Callable[[Cell], int]) -> dict[str, pd.DataFrame]:
    """The tables `effects` and `contrasts`; `pool_size` tells how many a cell draws from."""
    effects: list[Row] = []
    contrasts: list[Row] = []
    for labels, scheme, values in _split(tables, pool_size):
        effects += [labels | row for row in _effects(values, labels["measure"], scheme)]
        contrasts += [labels | row for row in _contrasts(values)]
    made = {"effects": effects, "contrasts": contrasts}
    return {name: pd.DataFrame(rows) for name, rows in made.items() if rows}


def _split(tables: Tables, pool_size: Callable[[Cell], int]) -> Iterator[tuple[Row, str, Values]]:
    """One set of values for each measure and each combination of any further factors."""
    results, cells = tables.results, tables.manifest.cells
    numbers = results["value"].to_numpy()
    blocks = results.groupby(["cell", "method", "metric"], observed=True).indices
    used = [cells[key] for key, method, _ in blocks if method in CONDITIONS]
    further = [
        name
        for name in tables.manifest.factors
        if name not in ("movie", "grain", "n") and len({cell[name] for cell in used}) > 1
    ]
    sets: dict[tuple[Any, ...], Values] = defaultdict(lambda: defaultdict(dict))
    for (key, condition, measure), rows in blocks.items():
        cell: Any = cells[key]
        block = numbers[rows]
        if condition in CONDITIONS and len(block := block[~np.isnan(block)]):
            if cell["scheme"] == "distinct" and condition != "random":
                block = inference.restore_spread(block, measure, cell["n"] / pool_size(cell))
            name = (cell["scheme"], *(cell[factor] for factor in further), measure)
            sets[name][Key(cell["grain"], condition, cell["n"])][cell["movie"]] = block
    for (scheme, *labels), values in sorted(sets.items(), key=lambda item: str(item[0])):
        ordered = {key: dict(sorted(values[key].items())) for key in sorted(values)}
        yield dict(zip([*further, "measure"], labels, strict=True)), scheme, ordered


def _effects(values: Values, measure: str, scheme: str) -> Iterator[Row]:
    pooled = {key: np.concatenate(list(movies.values())) for key, movies in values.items()}
    for key, own in pooled.items():
        t = se = np.nan
        if key.condition != "same" and (real := key._replace(condition="same")) in pooled:
            t, se = inference.standardised_difference(pooled[real], own)
            t = abs(t) if scheme == "paper" else -t if measure == "peak_to_peak" else t
        low, median, high = np.quantile(own, [0.025, 0.5, 0.975])
        yield key._asdict() | {
            "count": len(own),
            "mean": own.mean(),
            "sd": own.std(ddof=1) if len(own) > 1 else np.nan,
            "q025": low,
            "median": median,
            "q975": high,
            "t_est": t,
            "t_est_se": se,
            "critical": float(inference.critical_value(np.array(key.n))),
        }


def _contrasts(values: Values) -> Iterator[Row]:
    index = {key: i for i, key in enumerate(values)}
    cell = np.array([index[key] for key, movies in values.items() for _ in movies])
    movie = np.unique([name for movies in values.values() for name in movies], return_inverse=True)
    blocks = [block for movies in values.values() for block in movies.values()]
    variance = inference.residual_variance(cell, movie[1], blocks)
    counts = np.bincount(cell, [len(block) for block in blocks])
    means = np.bincount(cell, [block.sum() for block in blocks]) / counts
    for labels, weights in _weights(list(values)):
        rows = [index[key] for key in weights]
        test = inference.contrast(
            np.array([*weights.values()]), means[rows], counts[rows], variance
        )
        yield labels | test._asdict()


def _weights(keys: list[Key]) -> Iterator[tuple[Row, dict[Key, float]]]:
    """Within each grain: conditions in pairs, at each size and over all; and trends with size."""
    for grain in sorted({key.grain for key in keys}):
        sizes = {name: {key.n for key in keys if key[:2] == (grain, name)} for name in CONDITIONS}
        for first, second in combinations(CONDITIONS, 2):
            both = sorted(sizes[first] & sizes[second])
            for label, chosen in [*((n, [n]) for n in both), (np.nan, both)] if both else []:
                yield (
                    {"grain": grain, "contrast": f"{first} - {second}", "n": label},
                    {
                        Key(grain, name, n): sign / len(chosen)
                        for name, sign in ((first, 1), (second, -1))
                        for n in chosen
                    },
                )
        if len(real := sorted(sizes["same"])) >= 3:
            trends = inference.trend_weights(np.array(real, float))
            for name, weights in zip(("linear", "quadratic"), trends, strict=True):
                yield (
                    {"grain": grain, "contrast": f"{name} trend", "n": np.nan},
                    {Key(grain, "same", n): w for n, w in zip(real, weights, strict=True)},
                )
