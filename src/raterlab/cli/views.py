"""The commands that show stored sweeps: in a report, and in MLflow."""

import shlex
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo

from raterlab.cli import options


def report(
    sweep: options.Sweep = None,
    study: Annotated[
        Path | None, Option(metavar="FILE.py", help="Your own study, to redraw its pictures.")
    ] = None,
    out: options.Out = options.RESULTS,
) -> None:
    """Rebuild a sweep's tables, report and figures from its stored results."""
    from raterlab.experiments import views

    echo(views.report(sweep, study=study, out=out))


def publish(
    sweep: Annotated[
        str | None,
        Argument(metavar="[SWEEP]", help="A sweep's folder or name, or a study. [default: all]"),
    ] = None,
    tracking_uri: options.TrackingUri = None,
    out: options.Out = options.RESULTS,
) -> None:
    """Send sweeps to MLflow, or whatever is missing of them."""
    from raterlab.experiments import views

    for folder, place in views.publish(sweep, tracking_uri=tracking_uri, out=out).items():
        echo(f"{folder}: {way_to(place, folder.resolve().parent)}")


def way_to(place: str, out: Path) -> str:
    """How to see what was published: for a results folder's own store, the command to run."""
    from raterlab.harness.tracking.local import DATABASE

    if Path(place).resolve() != (out / DATABASE).resolve():
        return place
    usual = out.resolve() == options.RESULTS.resolve()
    return shlex.join(["raterlab", "ui", *([] if usual else ["--out", str(out)])])


def ui(
    port: Annotated[
        int | None, Option(min=0, max=65535, metavar="N", help="[default: 5000, or a free one]")
    ] = None,
    out: options.Out = options.RESULTS,
) -> None:
    """Open MLflow on the results, for this computer only."""
    from raterlab.harness.tracking.server import LOG, serving

    with suppress(KeyboardInterrupt):
        _publish_if_never(out)
        echo("Starting MLflow...", err=True)
        with serving(out, port) as server:
            for name, link in (server.links or {"MLflow": server.address}).items():
                echo(f"{name}: {link}")
            echo("Press Ctrl-C to stop.", err=True)
            server.ended.exception()
        echo(f"MLflow's server stopped. See {out / LOG}.", err=True)
        raise Exit(1)


def _publish_if_never(out: Path) -> None:
    from raterlab.harness.tracking.local import DATABASE

    if not (out / DATABASE).exists():
        from raterlab.experiments import views

        views.publish(tracking_uri="", out=out)
