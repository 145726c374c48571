"""A sweep's report: one page with its findings, charts, failures and provenance."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from raterlab.dashboards import report_tables, sweep_charts
from raterlab.dashboards.export import drawing, specification
from raterlab.dashboards.figures import Spec, write_bytes
from raterlab.dashboards.pages import framed, render
from raterlab.harness.folders import slug
from raterlab.harness.study import Picture
from raterlab.harness.tables import Tables

REPORT = "report.html"
FIGURES = "figures"
MOST_CHARTS = 60

Pictures = Callable[[Tables], Iterable[Picture]]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Figure:
    """A chart, ready to draw. `section` is curves, pictures, others, differences or time."""

    section: str
    name: str
    title: str
    caption: str
    spec: Spec

    def paths(self, folder: Path) -> list[Path]:
        return [folder / FIGURES / f"{self.name}{ending}" for ending in (".svg", ".pdf")]


def report_figures(tables: Tables, pictures: Pictures | None) -> list[Figure]:
    """Every chart of the report. Without `pictures`, the study's are those that were last drawn."""
    shown = sweep_charts.subjects(tables)[:MOST_CHARTS]
    with drawing():
        own = _figures("pictures", partial(pictures, tables)) if pictures else _kept(tables)
        means: dict[str, list[Figure]] = {"curves": [], "others": []}
        for subject in shown:
            section = "curves" if subject.main else "others"
            means[section] += _figures(section, partial(map, sweep_charts.mean_picture, [subject]))
        paired = _figures("differences", partial(sweep_charts.difference_pictures, shown))
        timed = [tables] if len(tables.timings) else []
        time = _figures("time", partial(map, sweep_charts.timing_picture, timed))
    return list(_named_apart([*means["curves"], *means["others"], *own, *paired, *time]))


def _figures(section: str, make: Callable[[], Iterable[Picture]]) -> list[Figure]:
    """A chart that fails costs the report only that chart."""
    figures = []
    try:
        for picture in make():
            spec = specification(picture.chart)
            figures.append(Figure(section, picture.name, picture.title, picture.caption, spec))
    except Exception:
        log.exception("A chart could not be made, and is left out of the report.")
    return figures


def _named_apart(figures: list[Figure]) -> Iterator[Figure]:
    """Names that are safe for files, and differ even where letter case does not count."""
    taken = set()
    for figure in figures:
        name = stem = "-".join(map(slug, figure.name.split("-")[:4]))[:60]
        number = 1
        while name.casefold() in taken:
            number += 1
            name = f"{stem}-{number}"
        taken.add(name.casefold())
        yield replace(figure, name=name)


def _kept_path(tables: Tables) -> Path:
    return tables.folder / "study" / tables.manifest.key / "pictures.json"


def _kept(tables: Tables) -> list[Figure]:
    try:
        return [Figure(**fields) for fields in json.loads(_kept_path(tables).read_bytes())]
    except (OSError, ValueError, TypeError):
        return []


def report_page(tables: Tables, figures: list[Figure]) -> str:
    manifest = tables.manifest
    return render(
        "report.html",
        title=f"{manifest.study} ({manifest.preset})",
        tables=tables,
        manifest=manifest,
        figures=figures,
        sections={figure.section for figure in figures},
        undrawn=len(sweep_charts.subjects(tables)[MOST_CHARTS:]),
        specs=[figure.spec for figure in figures],
        shown=report_tables.shown_tables(tables),
    )


def write_report(tables: Tables, figures: list[Figure]) -> Path:
    """Write the page, unless it is current. If it is not, nor are the files of its figures."""
    path, page = tables.folder / REPORT, report_page(tables, figures).encode()
    if not path.is_file() or path.read_bytes() != page:
        for figure in figures:
            for stale in figure.paths(tables.folder):
                stale.unlink(missing_ok=True)
        if own := [vars(figure) for figure in figures if figure.section == "pictures"]:
            write_bytes(_kept_path(tables), json.dumps(own).encode())
        write_bytes(path, page)
    return path


def notebook_html(tables: Tables) -> str:
    return framed(report_page(tables, report_figures(tables, None)), height=720)
