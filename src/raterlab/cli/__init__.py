"""The command line. Each command imports what it needs when it runs, so `--help` is instant."""

import logging
import signal
import sys

import typer

from raterlab.algorithms.errors import InputError
from raterlab.cli import catalogue, check, pairwise, plan, run, segmentation, stored
from raterlab.harness.errors import SweepStoppedError

app = typer.Typer(
    help="Simulation and benchmarking for studies that collect human judgements.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.command()(run.run)
app.command("list")(catalogue.list_studies)
app.command()(stored.status)
app.command()(stored.replay)
app.command()(check.check)
app.command()(check.compare)
app.command()(segmentation.agree)
app.command()(plan.plan)
app.command()(pairwise.rank)
app.command()(pairwise.pairs)


def main() -> None:
    """Run a command. Bad input ends in a message and status 2, never a traceback."""
    log = logging.getLogger("raterlab")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    # A job scheduler's SIGTERM gets the same orderly exit as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="raterlab")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except SweepStoppedError as error:
        print(f"Stopped: {error} Finished work is kept; run it again to resume.", file=sys.stderr)
        sys.exit(1)
