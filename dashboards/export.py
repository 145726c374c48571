"""From an Altair chart to its specification, and from that to files."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import altair as alt
import pandas as pd
from altair.utils.schemapi import debug_mode

from raterlab.algorithms.errors import InputError
from raterlab.dashboards.figures import FORMATS, Spec, save_figure, write_bytes
from raterlab.dashboards.pages import render
from raterlab.dashboards.theme import CONFIG
from raterlab.harness.errors import SweepStoppedError

ENDINGS = (*FORMATS, ".html")


def _inline(data: Any) -> Any:
    """Altair's own way refuses over 5,000 rows, and is several times slower."""
    if not isinstance(data, pd.DataFrame):
        return alt.to_values(data)
    rows = data.to_json(orient="records", double_precision=15, date_format="iso")
    return {"values": json.loads(rows)}


alt.data_transformers.register("raterlab", _inline)


@contextmanager
def drawing() -> Iterator[None]:
    """Build charts without checking each part against the schema, which is most of the time."""
    with debug_mode(False), alt.data_transformers.enable("raterlab"):
        yield


def specification(chart: Any) -> Spec:
    """A chart as Vega-Lite, with its data inside and the theme under its own configuration."""
    spec = chart
    if not isinstance(chart, dict):
        with drawing(), alt.theme.enable("none"):
            spec = chart.to_dict(validate=False)
    return spec | {
        "$schema": alt.SCHEMA_URL,
        "config": alt.utils.update_nested(CONFIG, spec.get("config", {}), copy=True),
    }


def check_ending(path: str | os.PathLike[str]) -> str:
    """The ending of a chart's file. Call this before long work whose end is `save_chart`."""
    ending = Path(path).suffix.lower()
    if ending not in ENDINGS:
        raise InputError(f"Cannot tell the format of {path}. End it in {', '.join(ENDINGS)}.")
    return ending


def save_chart(chart: Any, path: str | os.PathLike[str]) -> None:
    """Write .svg, .pdf, .png, or an interactive .html page that needs no network."""
    ending, spec = check_ending(path), specification(chart)
    try:
        if ending == ".html":
            page = render("chart.html", title=Path(path).stem, specs=[spec])
            write_bytes(Path(path), page.encode())
        else:
            save_figure(spec, [Path(path)])
    except SweepStoppedError as error:
        raise InputError(str(error)) from None
