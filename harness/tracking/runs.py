"""From a sweep's tables, or the gate's verdicts, to MLflow runs."""

import logging
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from raterlab.algorithms.sources import digest
from raterlab.harness.axes import grid_axes, setting_text
from raterlab.harness.gate.comparison import ALL_CELLS, Comparison
from raterlab.harness.manifest import Grid, Manifest, varying
from raterlab.harness.tables import Tables
from raterlab.harness.tracking.records import Point, Record, Run, legal

# MLflow's list loads 100 runs at a time, and a child without its parent floats loose.
MOST_CHILDREN = 99
MOST_STEPS = 100
LARGEST_STEP = 2**53

log = logging.getLogger(__name__)


def sweep_record(tables: Tables, *, replaces: tuple[str, ...] = ()) -> Record:
    manifest = tables.manifest
    lines = (run for grid in manifest.grids for run in _children(tables, grid))
    children = list(islice(lines, MOST_CHILDREN))
    if next(lines, None):
        log.info("MLflow gets the first %d curves as runs, and all as tables.", MOST_CHILDREN)
    settings = _sweep_params(manifest) | _params(manifest.fixed)
    for name in manifest.factors:
        levels = dict.fromkeys(setting_text(cell[name]) for cell in manifest.cells.values())
        settings[legal(name)] = ",".join(levels)
    state = "unfinished" if tables.calls_left else "complete"
    note = [f"- {_as_markdown(sentence)}" for sentence in tables.sentences]
    tags = _provenance(manifest.provenance) | {
        "raterlab.state": state,
        "raterlab.command": manifest.command,
        "raterlab.code": digest(*manifest.identity.code.values()),
        "raterlab.data": manifest.identity.data or "simulated",
        "mlflow.note.content": "\n".join(note),
    }
    counts = {"values": len(tables.results), "failed calls": tables.failures["count"].sum()}
    parent = Run(
        tables.folder.resolve().name + " (unfinished)" * bool(tables.calls_left),
        settings | {"methods": ",".join(manifest.methods)},
        [(f"sweep/{name}", float(count), 0) for name, count in counts.items()],
        tags,
    )
    content = digest(_table_digest(tables.summary), *tables.sentences, state)
    return Record(manifest.study, manifest.key, content, parent, children, replaces)


def check_record(comparison: Comparison, provenance: Mapping[str, str]) -> Record:
    """A run with each method's scores over all cells, named by the commit that was checked."""
    checks, commit = comparison.checks, provenance.get("commit", "")
    points = [
        (f"{legal(row['metric'])}/{legal(row['method'])}{suffix}", float(row[column]), 0)
        for row in checks[checks["cell"] == ALL_CELLS].to_dict("records")
        for column, suffix in (("now", ""), ("difference", " minus baseline"))
    ]
    points.append(("gate/failed checks", float(len(comparison.failures)), 0))
    verdict = "passed" if comparison.passed else "failed"
    tags = _provenance(provenance) | {"mlflow.note.content": _as_markdown(repr(comparison))}
    name = f"{commit[:8] or 'check'} {verdict}"
    run = Run(name, {"commit": commit or "none", "verdict": verdict}, points, tags)
    content = _table_digest(checks)
    return Record(f"{comparison.study} gate", digest(commit, content), content, run)


def _table_digest(table: pd.DataFrame) -> str:
    return digest(pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes())


def _as_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>&#!|~])", r"\\\1", text)


def _provenance(provenance: Mapping[str, str]) -> dict[str, str]:
    tags = {f"provenance.{legal(name)}": value for name, value in provenance.items()}
    if "commit" in provenance:
        tags["mlflow.source.git.commit"] = provenance["commit"]
    return tags | {"mlflow.source.name": "raterlab"}


def _sweep_params(manifest: Manifest) -> dict[str, str]:
    replicates = ",".join(dict.fromkeys(str(grid.replicates) for grid in manifest.grids))
    return {
        "preset": manifest.preset,
        "seed": str(manifest.identity.seed),
        "replicates": replicates,
    }


def _params(settings: Mapping[Any, Any]) -> dict[str, str]:
    return {legal(name): setting_text(value) for name, value in settings.items()}


def _children(tables: Tables, grid: Grid) -> Iterator[Run]:
    """A run for each method and combination of the factors other than x, with all its metrics."""
    manifest, sweep = tables.manifest, tables.folder.resolve().name
    summary = tables.summary[(tables.summary["grid"] == grid.name) & (tables.summary["count"] > 0)]
    cells = [manifest.cells[key] for key in grid.cells]
    changing = varying(cells)
    common = _sweep_params(manifest) | {"replicates": str(grid.replicates), "sweep": sweep}
    common |= _params({name: value for name, value in cells[0].items() if name not in changing})
    axes = grid_axes(manifest, grid, tables.summary)
    for x, metrics in axes.items():
        others = [name for name in manifest.grid_factors(grid) if name != x]
        rows = summary[summary["metric"].isin(metrics)]
        rows = rows[np.isfinite(rows[x].astype(float))] if x else rows
        scale = _step_scale(rows[x].unique()) if x else 1.0
        fitted = _fits(tables, grid, x, ["method", *others])
        for values, line in rows.groupby(["method", *others], sort=False, dropna=False):
            method, *levels = labels = tuple(map(setting_text, values))
            where = [f"{name}={level}" for name, level in zip(others, levels, strict=True)]
            name = ", ".join([method, *where, *[f"by {x}"] * (len(axes) > 1)])
            params = common | _params(dict(zip(others, levels, strict=True)))
            params |= {"method": method, "grid": grid.name} | ({"x": x} if x else {})
            points, families = _curves(line, x, scale, fitted.get(labels, {}))
            prefix = f"{grid.name}: " * (len(manifest.grids) > 1)
            yield Run(prefix + name, params | families, points)


def _step_scale(values: Any) -> float:
    """Steps are whole numbers, so other values of x are multiplied by a power of 1,000."""
    x, scale = np.asarray(values, float), 1.0
    widest = np.abs(x).max(initial=0)
    while widest * scale > LARGEST_STEP:
        scale /= 1000
    while widest * scale * 1000 <= LARGEST_STEP:
        steps = np.round(x * scale)
        close = np.allclose(steps, x * scale, rtol=1e-12 if scale == 1 else 0.01, atol=0)
        if close and len(set(steps)) == len(x):
            break
        scale *= 1000
    return scale


def _fits(
    tables: Tables, grid: Grid, x: str | None, names: list[str]
) -> dict[tuple[str, ...], dict[str, dict[str, Any]]]:
    """For each line and metric: its `family`, `fitted` values by x, and named `numbers`."""
    found: dict[tuple[str, ...], dict[str, dict[str, Any]]] = {}

    def entries(table: pd.DataFrame) -> Iterator[tuple[dict[Any, Any], dict[str, Any]]]:
        for row in table[(table["grid"] == grid.name) & (table["x"] == x)].to_dict("records"):
            line = found.setdefault(tuple(setting_text(row[name]) for name in names), {})
            yield row, line.setdefault(row["metric"], {"numbers": {}})

    numbered = {}
    for row, entry in entries(tables.curves):
        numbered[row["curve"]] = entry
        entry |= {"family": row["family"], "formula": row["formula"], "fitted": {}}
        entry["numbers"]["elbow"] = row["elbow"]
    for row, entry in entries(tables.crossings):
        entry["numbers"][f"reaches {row['target']:g}".replace("+", "")] = row["value"]
    fits = tables.fits[
        tables.fits["curve"].isin(list(numbered)) & tables.fits["chosen"].astype(bool)
    ]
    for curve, name, value in fits[["curve", "parameter", "value"]].itertuples(index=False):
        numbered[curve]["numbers"][name] = value
    points = tables.points[tables.points["curve"].isin(list(numbered))].dropna(subset="mean")
    for curve, at, value in points[["curve", "x", "fitted"]].itertuples(index=False):
        numbered[curve]["fitted"][at] = value
    return found


def _curves(
    line: pd.DataFrame, x: str | None, scale: float, fits: Mapping[str, dict[str, Any]]
) -> tuple[list[Point], dict[str, str]]:
    """The points of one run, and the families of its fits."""
    times = "" if scale == 1 else f" x{scale:.0f}" if scale > 1 else f" x{scale:g}"
    against = f" by {legal(x)}{times}" if x else ""
    points: list[Point] = []
    families: dict[str, str] = {}
    for metric, rows in line.groupby("metric", sort=False):
        fit, stem = fits.get(str(metric), {}), legal(str(metric))
        kept = np.unique(np.linspace(0, len(rows) - 1, MOST_STEPS).round().astype(int))
        places = rows[x].to_numpy(float)[kept] if x else [0.0]
        for at, mean in zip(places, rows["mean"].to_numpy()[kept], strict=True):
            points.append((f"{stem}{against}/observed", mean, round(at * scale)))
            if at in fit.get("fitted", {}):
                points.append((f"{stem}{against}/fitted", fit["fitted"][at], round(at * scale)))
        points += [(f"{stem} fit/{name}", v, 0) for name, v in fit.get("numbers", {}).items()]
        families |= {f"{stem} fit/{k}": fit[k] for k in ("family", "formula") if k in fit}
    # MLflow would give infinity back as a very large number.
    return [(k, float(v) if np.isfinite(v) else np.nan, step) for k, v, step in points], families
