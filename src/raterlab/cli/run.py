"""The command that runs sweeps."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, echo

from raterlab.algorithms.errors import InputError
from raterlab.cli import options
from raterlab.cli.views import way_to
from raterlab.experiments.registry import STUDIES

if TYPE_CHECKING:
    from raterlab.experiments.views import Viewed


def run(
    studies: options.Studies = None,
    preset: options.Preset = None,
    data: options.Data = None,
    columns: options.Columns = None,
    settings: options.Settings = None,
    method: options.Methods = None,
    replicates: options.Replicates = None,
    seed: options.SweepSeed = None,
    out: options.Out = options.RESULTS,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cluster: options.Cluster = None,
    time_limit: Annotated[
        float, Option(metavar="SECONDS", help="Fail a method call that takes longer.")
    ] = 3600,
    wait: Annotated[
        float, Option(metavar="SECONDS", help="Give up after so long without any worker.")
    ] = 1800,
    task_seconds: Annotated[
        float, Option(min=0, metavar="SECONDS", help="The size of a task.")
    ] = 2,
    retry_failed: Annotated[
        bool, Option("--retry-failed", help="Compute failed replicates again.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Estimate the cost, and store nothing.")
    ] = False,
    report: Annotated[bool, Option(help="Write report.html and the figures.")] = True,
    publish: Annotated[bool, Option(help="Log to MLflow.")] = True,
    tracking_uri: options.TrackingUri = None,
) -> None:
    """Run sweeps, or whatever is missing of them."""
    import pandas as pd

    from raterlab.cli.output import show
    from raterlab.experiments.requests import make_request
    from raterlab.experiments.views import Views
    from raterlab.harness.compute.pool import Compute
    from raterlab.harness.dispatch import Limits
    from raterlab.harness.inspection import estimate_cost
    from raterlab.harness.sweep import execute, prepare

    if data and not studies:
        raise InputError("Name the study that --data is for: raterlab run STUDY --data ...")
    limits = Limits(task_seconds, time_limit, wait)
    compute = Compute(workers=workers, scheduler=scheduler, cluster=cluster)
    requests = [
        make_request(
            study,
            preset=preset,
            data=data,
            columns=options.column_names(columns),
            settings=options.setting_values(settings),
            methods=method,
            replicates=replicates,
            seed=seed,
        )
        for study in studies or STUDIES
    ]
    sweeps = [prepare(request) for request in requests]
    if dry_run:
        show(pd.DataFrame([estimate_cost(sweep, out, limits) for sweep in sweeps]), None)
        return
    with Views(out, report=report, publish=publish, tracking_uri=tracking_uri) as views:
        with compute:
            compute.expect(sweeps)
            for sweep in sweeps:
                tables = execute(sweep, compute, out, limits, retry_failed=retry_failed)
                views.add(tables, sweep.study)
        finished = views.finish()
    for viewed in finished:
        _print_findings(viewed, out)
    raise Exit(int(any(len(viewed.tables.failures) for viewed in finished)))


def _print_findings(viewed: "Viewed", out: Path) -> None:
    from raterlab.cli.stored import print_failures

    tables = viewed.tables
    echo(f"\n{tables.manifest.study} ({tables.manifest.preset})")
    for sentence in tables.sentences:
        echo(f"  - {sentence}")
    echo(f"  Tables: {tables.folder}")
    if viewed.report:
        echo(f"  Report: {viewed.report}")
    if viewed.mlflow:
        echo(f"  MLflow: {way_to(viewed.mlflow, out)}")
    print_failures(tables.failures)
