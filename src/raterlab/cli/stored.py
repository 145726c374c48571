"""Commands that look into a stored sweep."""

import textwrap
import traceback
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, echo

from raterlab.algorithms.errors import InputError
from raterlab.cli import options

if TYPE_CHECKING:
    import pandas as pd


def status(sweep: options.Sweep = None, out: options.Out = options.RESULTS) -> None:
    """Show a sweep's progress, failures and undefined values."""
    from raterlab.experiments import sweeps

    found = sweeps.status(sweep, out=out)
    failed = found.failures["count"].sum()
    done = f"{found.done:,} of {found.wanted:,} method calls done, {failed:,} failed"
    echo(f"{found.folder}: {found.state}; {done}.")
    for method, metric, reason, count in found.undefined.itertuples(index=False):
        echo(f"  {method}, {metric}: {count:,} undefined ({reason})")
    if found.state == "unfinished":
        echo(f"To resume: {found.command}")
    print_failures(found.failures)
    raise Exit(int(failed > 0))


def print_failures(failures: "pd.DataFrame") -> None:
    """For each method that failed: how often, the first traceback, and how to replay it."""
    for method, rows in failures.groupby("method", sort=False):
        first = rows.iloc[0]
        lines = [f"\nMethod {method!r} failed {rows['count'].sum():,} times. The first:"]
        lines += [textwrap.indent(first["traceback"].rstrip(), "  ")] if first["traceback"] else []
        if not first["traceback"].rstrip().endswith(first["error"]):
            lines.append(f"  {first['error']}")
        echo("\n".join([*lines, f"To rerun it: {first['replay']}"]), err=True)


def replay(
    sweep: options.Sweep = None,
    cell: Annotated[str | None, Option(metavar="KEY", help="From the cell column.")] = None,
    method: Annotated[str | None, Option(metavar="NAME")] = None,
    replicate: Annotated[int | None, Option(min=0, max=2**31, metavar="R")] = None,
    data: options.Data = None,
    pdb: Annotated[bool, Option("--pdb", help="Open the debugger where it fails.")] = False,
    out: options.Out = options.RESULTS,
) -> None:
    """Rerun one replicate in this process: by default, the first that failed."""
    from raterlab.cli.output import show
    from raterlab.experiments import sweeps

    try:
        scores = sweeps.replay(
            sweep, cell=cell, method=method, replicate=replicate, out=out, data=data
        )
    except InputError:
        raise
    except Exception as error:
        traceback.print_exc()
        if pdb:
            from pdb import post_mortem

            post_mortem(error.__traceback__)
        raise Exit(1) from None
    show(scores, None)
