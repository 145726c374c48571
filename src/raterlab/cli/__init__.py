"""The command line. Each command imports what it needs when it runs, so `--help` is instant."""

import atexit
import gc
import logging
import signal
import sys

import typer

from raterlab.algorithms.errors import InputError
from raterlab.cli import (
    catalogue,
    check,
    continuous,
    pairwise,
    plan,
    run,
    segmentation,
    stored,
    views,
)
from raterlab.harness.errors import PublishError, SweepStoppedError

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
app.command()(views.report)
app.command()(views.publish)
app.command()(views.ui)
app.command()(check.check)
app.command()(check.compare)
app.command()(segmentation.agree)
app.command()(continuous.fuse)
app.command()(plan.plan)
app.command()(pairwise.rank)
app.command()(pairwise.pairs)


class _Messages(logging.StreamHandler):
    def emit(self, record: logging.LogRecord) -> None:
        self.stream = sys.stderr  # A progress bar swaps it, to keep messages off its own line.
        super().emit(record)


def main() -> None:
    """Run a command. Bad input ends in a message and status 2, never a traceback."""
    log = logging.getLogger("raterlab")
    log.addHandler(_Messages())
    log.setLevel(logging.INFO)
    log.propagate = False
    received = _interrupt_on_signals()
    # Most objects are the libraries' own, and live to the end. Searching them again and again for
    # garbage, and once more on exit, would take much of a small command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="raterlab")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except PublishError as error:
        print(error, file=sys.stderr)
        sys.exit(1)
    except SweepStoppedError as error:
        print(f"Stopped: {error} Finished work is kept; run it again to resume.", file=sys.stderr)
        sys.exit(1)
    except (KeyboardInterrupt, SystemExit) as stop:
        succeeded = isinstance(stop, SystemExit) and not stop.code
        if received and not succeeded:
            sys.exit(128 + received[0])
        raise


def _interrupt_on_signals() -> list[int]:
    """Give SIGTERM and a closed terminal the orderly exit of Ctrl-C. A second one ends at once."""
    received: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        received.append(number)
        if len(received) == 1:
            raise KeyboardInterrupt

    for number in signal.Signals:
        stops = number.name in ("SIGINT", "SIGTERM", "SIGHUP")
        if stops and signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, interrupt)
    return received
