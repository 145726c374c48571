"""What a pairwise sweep shows, in numbers and in sentences."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from raterlab.algorithms.intervals import Z95
from raterlab.experiments.pairwise.laws import budgets_needed, conditions
from raterlab.experiments.pairwise.methods import METHODS
from raterlab.harness.findings import general_findings, number, with_interval
from raterlab.harness.tables import Tables

Row = dict[Any, Any]

MOST_SENTENCES = 3
OPTIONS = ["design", "method", "batches", "rewiring"]


def findings(tables: Tables) -> pd.DataFrame:
    """The field's own findings, then those of any study, which speak only if these do not."""
    needed = budgets_needed(tables).sort_values("n_items", ascending=False, kind="stable")
    own = [*_savings(tables, needed), *_designs(tables, needed), *_laws(tables), *_noise(tables)]
    general = general_findings(tables)
    if not own:
        return general
    table = pd.DataFrame(own).reindex(columns=general.columns)
    spoken = table["sentence"].notna().groupby(table["finding"].str.split("_for_").str[0]).cumsum()
    table["sentence"] = table["sentence"].where(spoken <= MOST_SENTENCES)
    # Only the general findings compare a user's own method with ours.
    guests = set(tables.summary["method"]) - {*METHODS, "oracle_prior"}
    lead = (general["finding"] == "lead") & (general["metric"] == "r2") & bool(guests)
    general["sentence"] = general["sentence"].where(lead | general["method"].isin(guests))
    return pd.concat([table, general], ignore_index=True)


def _name(finding: str, row: Row) -> str:
    return f"{finding}_for_{row['target']:g}"


def _where(tables: Tables, row: Row, *, apart_from: list[str]) -> str:
    """The settings that tell this row from others, in brackets."""
    manifest = tables.manifest
    grid = next(grid for grid in manifest.grids if grid.name == row["grid"])
    first = manifest.cells[manifest.grids[0].cells[0]]
    names = [
        name
        for name in manifest.factors
        if name not in [*apart_from, "alpha", "pairs_per_item"]
        and (name in manifest.grid_factors(grid) or row[name] != first[name])
    ]
    shown = (v if isinstance(v := row[name], str) else number(v) for name in names)
    listed = ", ".join(f"{name} {value}" for name, value in zip(names, shown, strict=True))
    return f" ({listed})" if listed else ""


def _ratio(row: Row, other: Row) -> Row:
    """One budget as a share of another, with their errors taken as independent."""
    value = row["value"] / other["value"]
    margin = np.exp(np.hypot(*(np.log(r["high"] / r["low"]) / 2 for r in (row, other))))
    return {"value": value, "low": value / margin, "high": value * margin}


def _percent(share: Row) -> str:
    text = f"{share['value']:.0%}"
    known = np.isfinite(share["high"])
    return f"{text} (95% interval {share['low']:.0%} to {share['high']:.0%})" if known else text


def _savings(tables: Tables, needed: pd.DataFrame) -> Iterator[Row]:
    """The cheapest option that is no oracle, against the paper's: a regular design and net wins."""
    usable = needed[needed["bracketed"] & (needed["method"] != "oracle_prior")]
    sets = conditions(usable, apart_from=["grid", *OPTIONS])
    spoken = set()
    for rows in sorted(sets, key=lambda rows: -len(rows)):
        paper = rows[(rows["design"] == "regular") & (rows["method"] == "net_wins")]
        if paper.empty or (rows["method"] == "net_wins").all():
            continue
        best, base = dict(rows.iloc[rows["value"].argmin()]), dict(paper.iloc[0])
        share = _ratio(best, base)
        budget = with_interval(best["value"], best["low"], best["high"])
        sentence = (
            f"R² {best['target']:g} takes {budget} votes per item with the {best['design']} design "
            f"and {best['method']}{_where(tables, best, apart_from=OPTIONS)}. That is "
            f"{_percent(share)} of the {number(base['value'])} that the paper's method takes."
        )
        said = None if best["target"] in spoken else sentence
        spoken.add(best["target"])
        yield best | share | {"finding": _name("share_of_votes", best), "sentence": said}


def _designs(tables: Tables, needed: pd.DataFrame) -> Iterator[Row]:
    """Small worlds and equal degrees, each against random pairs."""
    usable = needed[needed["bracketed"]]
    for rows in conditions(usable, apart_from=["design"]):
        by_design = {row["design"]: row for row in rows.to_dict("records")}
        if not {"random", "regular", "small_world"} <= by_design.keys():
            continue
        regular, small = by_design["regular"], by_design["small_world"]
        shares = [_ratio(row, by_design["random"]) for row in (regular, small)]
        sentence = (
            f"For R² {small['target']:g} with {small['method']}"
            f"{_where(tables, small, apart_from=OPTIONS)}, equal degrees take "
            f"{_percent(shares[0])} of the votes that random pairs take, and a small world with "
            f"rewiring {small['rewiring']:g} takes {_percent(shares[1])}."
        )
        yield regular | shares[0] | {"finding": _name("share_of_random", small)}
        yield small | shares[1] | {"finding": _name("share_of_random", small), "sentence": sentence}


def _laws(tables: Tables) -> Iterator[Row]:
    if "laws" not in tables.extras:
        return
    laws = tables.extras["laws"].sort_values("largest", ascending=False, kind="stable")
    for law in laws.to_dict("records"):
        found = {"value": law["constant"], "low": law["constant_low"], "high": law["constant_high"]}
        sentence = (
            f"From {number(law['smallest'])} to {number(law['largest'])} items, {law['method']}"
            f"{_where(tables, law, apart_from=['n_items'])} reaches R² {law['target']:g} at "
            f"{with_interval(**found)} votes per item. A constant fits to "
            f"{law['constant_error']:.1%}; the paper's linear law fits to {law['linear_error']:.1%}"
        )
        if np.isfinite(law["zero_at"]):
            sentence += (
                f" and asks for no votes at all at {number(round(law['zero_at'], -2))} items"
            )
        row = law | {"metric": "r2"}
        yield (
            row
            | found
            | {"finding": _name("constant_votes_per_item", law), "sentence": f"{sentence}."}
        )
        yield row | {"finding": _name("linear_law_zero", law), "value": law["zero_at"]}


def _noise(tables: Tables) -> Iterator[Row]:
    """The fall in R² over the noise levels of a grid that varies little else."""
    for grid in tables.manifest.grids:
        if set(tables.manifest.grid_factors(grid)) - {"n_items"} != {"sigma"}:
            continue
        rows = tables.summary.assign(**tables.manifest.fixed).dropna(subset="mean")
        rows = rows[(rows["grid"] == grid.name) & (rows["metric"] == "r2")]
        rows = rows[rows["n_items"] == rows["n_items"].max()].sort_values("sigma")
        for method, line in rows.groupby("method", observed=True):
            first, last = line.iloc[0], line.iloc[-1]
            value, margin = last["mean"], Z95 * last["se"]
            found = {"value": value, "low": value - margin, "high": value + margin}
            sentence = (
                f"With {method} and {number(last['n_items'])} items, R² goes from "
                f"{first['mean']:.3f} at sigma {first['sigma']:g} to {with_interval(**found)} at "
                f"sigma {last['sigma']:g}."
            )
            yield dict(last) | found | {"finding": "r2_at_most_noise", "sentence": sentence}
