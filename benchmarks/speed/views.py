"""The report and publishing commands, and saving a chart beside Altair's own way."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import altair as alt
import numpy as np
import pandas as pd

import raterlab
from benchmarks.timing import Case, Usage, command
from raterlab.dashboards.export import save_chart

STUDY = Path(__file__).parents[2] / "examples" / "rating_study.py"


def _afresh(name: str, folder: Path) -> Usage:
    for made in (folder / "report.html", folder.parent / "mlflow.db"):
        made.unlink(missing_ok=True)
    return command(name, folder, *["--tracking-uri="] * (name == "publish"))


def _save_by_altair(chart: alt.Chart, path: Path) -> None:
    chart.save(path, inline=True)


def cases() -> Iterator[Case]:
    with TemporaryDirectory() as out:
        for shares in (2, 20):
            settings = {"careless": np.linspace(0, 0.5, shares).tolist()}
            views = {"report": False, "publish": False}
            tables = raterlab.run(STUDY, settings=settings, out=out, workers=0, **views)
            for name in ("report", "publish"):
                job = partial(_afresh, name, tables.folder)
                yield Case(f"raterlab {name}", len(tables.results), "values", job)
        for size in (400, 4000):
            rows = pd.DataFrame(np.random.default_rng(0).normal(size=(size, 2)), columns=["x", "y"])
            chart, path = alt.Chart(rows).mark_point().encode(x="x", y="y"), Path(out, "chart.html")
            peers = {"Altair": partial(_save_by_altair, chart, path)}
            yield Case("--plot FILE.html", size, "points", partial(save_chart, chart, path), peers)
