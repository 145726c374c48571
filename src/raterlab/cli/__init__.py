"""The command line. Each command imports what it needs when it runs, so `--help` is instant."""

import logging
import sys

import typer

from raterlab.algorithms.errors import InputError

app = typer.Typer(
    help="Simulation and benchmarking for studies that collect human judgements.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def main() -> None:
    """Run a command. Bad input ends in a message and status 2, never a traceback."""
    log = logging.getLogger("raterlab")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(prog_name="raterlab")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
