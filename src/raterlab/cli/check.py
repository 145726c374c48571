"""The accuracy gate's commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, echo

from raterlab.algorithms.errors import InputError
from raterlab.cli import options, overwriting
from raterlab.experiments.registry import STUDIES

if TYPE_CHECKING:
    from raterlab.harness.gate.comparison import Comparison

JUnit = Annotated[
    Path | None,
    Option(
        metavar="FILE", help="Write the verdicts as JUnit XML.", callback=overwriting.only_over_xml
    ),
]


def check(
    studies: options.Studies = None,
    method: options.Methods = None,
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="[default: beside the study or your method]")
    ] = None,
    update: Annotated[bool, Option("--update", help="Rewrite the baseline.")] = False,
    seed: options.SweepSeed = None,
    junit: JUnit = None,
    output: options.Output = None,
    publish: Annotated[bool, Option("--publish", help="Log the scores to MLflow.")] = False,
    tracking_uri: options.TrackingUri = None,
    out: options.Out = options.RESULTS,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cluster: options.Cluster = None,
) -> None:
    """Did a change make a method worse? Rerun a small suite against its baseline."""
    from raterlab.experiments.checks import run_check
    from raterlab.experiments.views import gate_log
    from raterlab.harness.compute.pool import Compute

    if (baseline or method) and len(studies or STUDIES) > 1:
        raise InputError("--baseline and --method are for one study. Name it.")
    overwriting.spare_inputs(output, baseline)
    compute = Compute(workers=workers, scheduler=scheduler, cluster=cluster)
    with compute, gate_log(publish, tracking_uri, out) as logged:
        comparisons = [
            run_check(
                study, compute, logged, methods=method, baseline=baseline, update=update, seed=seed
            )
            for study in studies or STUDIES
        ]
    _show(comparisons, junit, output)
    if update and not all(comparisons):
        echo("Those failures are against the old baseline, which is now replaced.", err=True)
    raise Exit(int(not update and not all(comparisons)))


def compare(
    before: Annotated[str, Argument(metavar="BEFORE", help="The sweep that is the baseline.")],
    after: Annotated[str, Argument(metavar="AFTER", help="The sweep to judge.")],
    junit: JUnit = None,
    output: options.Output = None,
    out: options.Out = options.RESULTS,
) -> None:
    """Make the gate's comparison between two stored sweeps."""
    from raterlab.experiments import checks

    comparison = checks.compare(before, after, out=out)
    _show([comparison], junit, output)
    raise Exit(int(not comparison))


def _show(comparisons: "list[Comparison]", junit: Path | None, output: Path | None) -> None:
    import pandas as pd

    from raterlab.cli.output import show
    from raterlab.harness.gate.junit import write_junit

    if junit:
        write_junit(junit, comparisons)
    table = pd.concat([found.table.assign(study=found.study) for found in comparisons])
    show(table[["study", *table.columns[:-1]]], output)
    for found in comparisons:
        for method, error in found.errors.items():
            echo(f"\nMethod {method!r} failed. The first time:\n{error}", err=True)
        echo(repr(found), err=True)
