"""The command for people's own continuous traces."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from raterlab.algorithms.errors import InputError
from raterlab.cli import options, overwriting

METHODS = "correction, ordinal, ordinal_shape, mean, ewe, shifted_mean or aligned_mean."


def fuse(
    traces: Annotated[
        Path, Argument(metavar="TRACES", help="A file of continuous ratings, or a folder of them.")
    ],
    answers: Annotated[
        Path | None,
        Option(metavar="FILE", help="Comparisons with a winner column, or a folder of batches."),
    ] = None,
    ask: Annotated[
        int | None, Option(metavar="K", help="Write the next K comparisons instead of the signal.")
    ] = None,
    table: Annotated[
        Literal["signal", "annotators", "agreement"], Option(help="What to show.")
    ] = "signal",
    method: Annotated[str, Option(metavar="NAME", help=METHODS)] = "correction",
    excerpt: Annotated[
        float | None, Option(metavar="SECONDS", help="The length of excerpts to ask. [default: 2]")
    ] = None,
    anchors: Annotated[
        str | None,
        Option(metavar="VALUE,...", help="References of known value that a rater can be shown."),
    ] = None,
    lag: Annotated[
        float | None,
        Option(metavar="SECONDS", help="The median annotator's delay, if known. [default: learnt]"),
    ] = None,
    keep_all: Annotated[bool, Option("--keep-all", help="Screen nobody out.")] = False,
    rate: Annotated[
        float | None, Option(metavar="HZ", help="Resample to this rate. [default: the file's]")
    ] = None,
    gaps: Annotated[
        Literal["mask", "hold"], Option(help="Leave gaps out, or hold the last value over them.")
    ] = "mask",
    time_unit: Annotated[str | None, Option(metavar="s|ms", help="The unit of the times.")] = None,
    columns: options.Columns = None,
    seed: options.Seed = 0,
    output: options.Output = None,
    plot: options.Plot = None,
) -> None:
    """Fuse annotators' traces into one signal, or choose comparisons that would mend it."""
    from raterlab.cli.output import show
    from raterlab.experiments.continuous import fusion

    overwriting.spare_inputs(output, traces, answers)
    overwriting.keep_out_of(traces, output)
    if ask:
        overwriting.spare_answers(output)
    result = fusion.fuse(
        traces,
        answers=answers,
        ask=ask,
        table=table,
        method=method,
        excerpt=excerpt,
        anchors=_values(anchors),
        lag=lag,
        keep_all=keep_all,
        rate=rate,
        gaps=gaps,
        time_unit=time_unit,
        columns=options.column_names(columns),
        seed=seed,
        plot=plot,
    )
    show(result, output)


def _values(text: str | None) -> list[float]:
    try:
        return [float(part) for part in text.split(",")] if text else []
    except ValueError:
        raise InputError(f"--anchors takes numbers, such as 0.1,0.5,0.9; got {text!r}.") from None
