"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from raterlab.algorithms.errors import InputError
from raterlab.experiments.registry import STUDIES

RESULTS = Path("results")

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
SweepSeed = Annotated[int | None, Option("--seed", min=0, metavar="S", help="[default: 0]")]
Studies = Annotated[
    list[str] | None,
    Argument(
        metavar="[STUDY]...",
        help=f"{', '.join(STUDIES)}, a .toml sweep file or a .py study. [default: all three]",
    ),
]
Sweep = Annotated[
    str | None,
    Argument(metavar="[SWEEP]", help="A sweep's folder or name, or a study. [default: the latest]"),
]
Preset = Annotated[
    str | None, Option(metavar="NAME", help="quick, paper or full. [default: quick]")
]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A setting: one value, a list 1,2,4 or 2..32:2."),
]
Methods = Annotated[
    list[str] | None,
    Option("--method", metavar="NAME", help="Choose a method, or add yours as FILE.py:function."),
]
Replicates = Annotated[int | None, Option(min=1, metavar="R", help="Replicates of each cell.")]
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


def setting_values(settings: list[str] | None) -> dict[str, Any]:
    """Turn each ``--set key=value`` into an entry whose text is parsed once its type is known."""
    from raterlab.harness.settings import Typed

    pairs = [text.partition("=") for text in settings or []]
    for key, sign, _ in pairs:
        if not (key and sign):
            raise InputError(f"--set takes KEY=VALUE, such as sigma=1,2; got {key + sign!r}.")
    return {key.strip(): Typed(value) for key, _, value in pairs}
