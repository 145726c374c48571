"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from raterlab.algorithms.errors import InputError

Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Save the table; the ending picks the format."),
]
Plot = Annotated[
    Path | None, Option(metavar="FILE", help="Save a chart: .svg, .pdf, .png or .html.")
]
Columns = Annotated[
    list[str] | None,
    Option(metavar="ROLE=NAME,...", help="Say which column is which, such as time=onset."),
]
Seed = Annotated[int, Option(min=0, help="Seed for everything random.")]
Data = Annotated[Path | None, Option(metavar="PATH", help="A file or folder of real data.")]
Out = Annotated[Path, Option(metavar="DIR", help="The folder that holds sweeps.")]
Workers = Annotated[
    int | None,
    Option(min=0, metavar="N", help="Local worker processes; 0 runs in this one. [default: cores]"),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A running Dask scheduler, or its scheduler file.")
]
Cluster = Annotated[
    Path | None, Option(metavar="FILE.toml", help="Start a Dask cluster from these settings.")
]
TrackingUri = Annotated[
    str | None,
    Option(metavar="URI", help="An MLflow server. [default: MLFLOW_TRACKING_URI, or local SQLite]"),
]


def column_names(columns: list[str] | None) -> dict[str, str]:
    """Turn ``--columns a=b,c=d`` into a mapping from role to column."""
    pairs = [pair.partition("=") for text in columns or [] for pair in text.split(",")]
    for role, sign, name in pairs:
        if not (role and sign and name):
            raise InputError(f"--columns takes ROLE=NAME, such as time=onset; got {role + sign!r}.")
    return {role.strip(): name.strip() for role, _, name in pairs}
