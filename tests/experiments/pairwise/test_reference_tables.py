"""Our sweeps against an independent implementation's results, read from beside the public data."""

import re

import numpy as np
import pytest

import raterlab

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def reference(shared):
    """The tables under a numbered heading, each as its header and rows of cells."""
    text = (shared.parent / "methods" / "pairwise.md").read_text(encoding="utf-8")

    def tables(heading):
        section = text.split(f"### {heading} ")[1].split("###")[0]
        for block in re.findall(r"(?:^\|.*\n)+", section, re.MULTILINE):
            header, _, *rows = (line.strip("| ").split(" | ") for line in block.splitlines())
            yield header, rows

    return tables


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    out = tmp_path_factory.mktemp("sweeps")

    def run(preset, grid, **settings):
        return raterlab.run(
            "pairwise", preset=preset, settings={"grids": grid, **settings}, out=out, workers=0,
            report=False, publish=False,
        )  # fmt: skip

    return run


def one(table, **where):
    for column, value in where.items():
        table = table[table[column] == value]
    assert len(table) == 1
    return table.iloc[0]


def assert_mean(row, expected, seeds):
    """Within four standard errors of the difference, and the reference's rounding."""
    error = row["sd"] * np.sqrt(1 / row["count"] + 1 / seeds)
    assert row["mean"] == pytest.approx(float(expected), abs=4 * error + 0.0005), dict(row)


def assert_budget(row, expected):
    """The reference's own standard error is at most 0.11."""
    error = np.hypot((row["high"] - row["low"]) / 3.92, 0.11)
    assert row["value"] == pytest.approx(float(expected), abs=3 * error), dict(row)


def test_the_paper_as_archived(reference, sweep):
    summary = sweep("paper", "archived").summary.query("metric == 'r2'")
    ((_, rows),) = reference("5.1")
    for label, *cells in rows:
        design, *noiseless, n = label.split(", ")
        for alpha, cell in zip([1, 2.17, 3], cells, strict=False):
            found = one(
                summary, design=design, n_items=int(n), alpha=alpha, sigma=int(not noiseless)
            )
            assert_mean(found, cell.split(" / ")[1], seeds=10)


def test_the_scaling_law(reference, sweep):
    sizes = {"n_items": [625, 2500, 10_000], "design": ["regular", "random"]}
    budgets = [4, 5, 6.5, 8.5, 11, 14, 18]
    crossings = sweep("paper", "scaling", sigma=[0, 1], pairs_per_item=budgets, **sizes).crossings
    ((header, rows),) = reference("5.2")
    for n, *cells in rows[:3]:
        for label, cell in zip(header[1:], cells, strict=True):
            name, design, *noiseless = label.split(", ")
            found = one(
                crossings, method="oracle_prior" if name == "MAP" else "net_wins", design=design,
                n_items=int(n.replace(",", "")), sigma=int(not noiseless), target=0.9,
            )  # fmt: skip
            assert_budget(found, cell)


def test_rewiring(reference, sweep):
    crossings = sweep("full", "rewiring").crossings
    ((header, (cells,)),) = reference("5.3")
    for label, cell in zip(header[1:-1], cells[1:-1], strict=True):
        assert_budget(one(crossings, rewiring=float(label.split()[1]), target=0.9), cell)


def test_budget_and_noise(reference, sweep):
    grids = [("budget", "alpha"), ("noise", "sigma")]
    for (grid, x), (header, rows) in zip(grids, reference("5.4"), strict=True):
        summary = sweep("paper", grid, methods="oracle_prior").summary
        for (n, *cells), seeds in zip(rows, [20, 10, 5], strict=True):
            for label, cell in zip(header[1:], cells, strict=True):
                where = {"n_items": int(n), x: float(label.split()[-1])}
                for metric, expected in zip(["r2", "accuracy"], cell.split("/"), strict=True):
                    assert_mean(one(summary, metric=metric, **where), expected, seeds)
