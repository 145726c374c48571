"""The command for people's own button presses."""

import logging
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from raterlab.algorithms.errors import InputError, listing
from raterlab.cli import overwriting
from raterlab.cli.options import Columns, Output, Plot, Seed, column_names

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)


class Table(StrEnum):
    measures = "measures"
    boundaries = "boundaries"
    people = "people"
    groups = "groups"
    density = "density"


def agree(
    presses: Annotated[Path, Argument(help="A file of button presses, or a folder of them.")],
    table: Annotated[
        Table | None, Option(help="What to show. [default: measures, or groups with --group]")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Test whether this column's groups differ.")
    ] = None,
    duration: Annotated[
        list[str] | None,
        Option(
            metavar="[MOVIE=]SECONDS",
            help="The length of every movie, or of one. [default: as stated, or to the last press]",
        ),
    ] = None,
    offset: Annotated[
        float, Option(metavar="SECONDS", help="A reaction time to take from every press.")
    ] = 0.0,
    debounce: Annotated[
        float, Option(metavar="SECONDS", help="Drop a press this soon after another.")
    ] = 0.5,
    adjust: Annotated[
        float | None, Option(help="Bandwidth factor. [default: 0.1 if coarse, 0.05 if fine]")
    ] = None,
    step: Annotated[float, Option(metavar="SECONDS", help="The density's time step.")] = 1.0,
    draws: Annotated[int, Option(help="Random groups behind the chance levels.")] = 199,
    permutations: Annotated[int, Option(help="Random orders behind the other tests.")] = 999,
    roster: Annotated[
        Path | None,
        Option(metavar="FILE", help="Everyone who watched, even if they never pressed."),
    ] = None,
    time_unit: Annotated[str | None, Option(metavar="s|ms", help="The unit of the times.")] = None,
    columns: Columns = None,
    seed: Seed = 0,
    output: Output = None,
    plot: Plot = None,
) -> None:
    """Measure how well viewers agree on event boundaries, beside chance."""
    from raterlab.cli.output import show
    from raterlab.experiments.segmentation import agreement

    overwriting.spare_inputs(output, presses, roster)
    overwriting.keep_out_of(presses, output)
    if plot:
        from raterlab.dashboards import export

        export.check_ending(plot)
    result = agreement.agree(
        presses,
        columns=column_names(columns),
        time_unit=time_unit,
        roster=roster,
        group=group,
        duration=_durations(duration or []),
        offset=offset,
        debounce=debounce,
        adjust=adjust,
        step=step,
        draws=draws,
        permutations=permutations,
        seed=seed,
    )
    table = table or (Table.groups if group else Table.measures)
    show(getattr(result, table), output)
    if table is Table.measures:
        _point_onwards(result.boundaries, result.people)
    if plot:
        with export.drawing():
            export.save_chart(result.chart(), plot)


def _durations(texts: list[str]) -> float | dict[str, float] | None:
    parts = [text.rpartition("=") for text in texts]
    try:
        seconds = {movie: float(number) for movie, _, number in parts}
    except ValueError:
        raise InputError(
            f"--duration takes SECONDS or MOVIE=SECONDS; got {listing(texts)}."
        ) from None
    if "" in seconds and len(parts) > 1:
        raise InputError("Give one --duration for all movies, or MOVIE=SECONDS for each.")
    return seconds.get("", seconds or None)


def _point_onwards(boundaries: "pd.DataFrame", people: "pd.DataFrame") -> None:
    normative = boundaries[boundaries["normative"]]
    log.info(
        f"{normative['significant'].sum()} of {len(normative)} normative boundaries beat chance "
        "(--table boundaries)."
    )
    doubtful = people.loc[people["flag"] == "at chance", "participant"].unique()
    names = f": {listing(doubtful)}" if len(doubtful) else ""
    log.info(
        f"{len(doubtful)} of {people['participant'].nunique()} participants agree with the rest no "
        f"better than chance{names} (--table people)."
    )
