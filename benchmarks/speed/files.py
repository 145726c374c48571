"""The readers, checks included, beside pandas' bare parsing; and the writer."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import raterlab
from benchmarks.timing import Case
from raterlab.experiments.files import write_table


def names(prefix, numbers):
    return pd.Categorical(numbers).rename_categories(lambda number: f"{prefix} {number}")


def votes(rng, rows):
    items = rows // 30
    left = rng.integers(items, size=rows)
    right = (left + rng.integers(1, items, size=rows)) % items
    winner = pd.Categorical.from_codes(rng.integers(3, size=rows), ["left", "right", "tie"])
    return pd.DataFrame(
        {"left": names("item", left), "right": names("item", right), "winner": winner}
    )


def presses(rng, rows):
    series = np.arange(rows) // 50
    time = np.sort(rng.uniform(0, 600, (rows // 50, 50))).ravel().round(3)
    who = {"participant": names("person", series // 4), "movie": names("movie", series % 4)}
    return pd.DataFrame(who | {"time": time})


def traces(rng, rows):
    table = pd.DataFrame(rng.random((rows, 30)).round(3)).add_prefix("annotator ")
    return table.assign(time=np.arange(rows) / 10)


def pandas_votes(path):
    table = pd.read_csv(path, dtype="str", keep_default_na=False)
    ids = pd.factorize(pd.concat([table["left"], table["right"]]))
    return ids, table["winner"].map({"left": 1, "right": 0, "tie": 0.5})


def pandas_presses(path):
    return pd.read_csv(path, dtype={"participant": "category", "movie": "category"})


def pandas_traces(path):
    return pd.read_csv(path).melt("time").astype({"variable": "category"})


READERS = [
    (raterlab.read_votes, votes, pandas_votes, (3000, 2_000_000)),
    (raterlab.read_presses, presses, pandas_presses, (10_000, 500_000)),
    (raterlab.read_traces, traces, pandas_traces, (3000, 108_000)),
]


def cases():
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for ours, make, peer, sizes in READERS:
            for rows in sizes:
                write_table(make(rng, rows), path)
                peers = {"pandas, unchecked": partial(peer, path)}
                yield Case(f"raterlab.{ours.__name__}", rows, "rows", partial(ours, path), peers)
        for rows in 1000, 100_000:
            table = pd.DataFrame(rng.normal(size=(rows, 4))).assign(item=names("item", range(rows)))
            peers = {"pandas": partial(table.to_csv, path, index=False)}
            yield Case("saving a table", rows, "rows", partial(write_table, table, path), peers)
