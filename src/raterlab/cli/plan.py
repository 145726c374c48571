"""The command that plans a study."""

from typing import Annotated, Any

from typer import Argument, Option, echo

from raterlab.algorithms.errors import InputError
from raterlab.cli import options, overwriting
from raterlab.experiments.registry import STUDIES


def plan(
    study: Annotated[str, Argument(metavar="STUDY", help=", ".join(STUDIES))],
    data: options.Data = None,
    columns: options.Columns = None,
    target: Annotated[
        list[str] | None, Option(metavar="METRIC=VALUE", help="What to reach, such as r2=0.9.")
    ] = None,
    items: Annotated[int | None, Option(metavar="N", help="How many items to rank.")] = None,
    price: Annotated[
        list[str] | None,
        Option(metavar="[UNIT=]PRICE", help="The cost of a vote, viewer, annotator or comparison."),
    ] = None,
    settings: options.Settings = None,
    seed: options.Seed = 0,
    output: options.Output = None,
    plot: options.Plot = None,
    out: options.Out = options.RESULTS,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    cluster: options.Cluster = None,
) -> None:
    """Find the sample size for a target, from a pilot or from stated assumptions."""
    from raterlab.cli.output import show
    from raterlab.experiments import planning

    overwriting.spare_inputs(output, data)
    if plot:
        from raterlab.dashboards.export import check_ending, save_chart

        check_ending(plot)
    targets = _numbers("--target", target)
    if None in targets:
        raise InputError("--target takes METRIC=VALUE, such as r2=0.9.")
    found = planning.plan(
        study,
        data=data,
        columns=options.column_names(columns) or None,
        target=targets,
        items=items,
        price=_numbers("--price", price),
        settings=options.setting_values(settings),
        seed=seed,
        out=out,
        workers=workers,
        scheduler=scheduler,
        cluster=cluster,
    )
    echo("\n".join(["", *found.sentences, "", "Assumptions:"]), err=True)
    for name, value, source in found.assumptions[["name", "value", "source"]].to_numpy():
        shown = f"{value:.4g}" if isinstance(value, float) else value
        echo(f"  {name} = {shown} ({source})", err=True)
    echo(err=True)
    show(found.budgets, output)
    if plot:
        save_chart(found.chart(), plot)


def _numbers(option: str, given: list[str] | None) -> dict[Any, float]:
    """``a=1,b=2`` as a mapping. A bare number has the key None."""
    pairs = [pair.rpartition("=") for text in given or [] for pair in text.split(",")]
    try:
        numbers = {name.strip() or None: float(value) for name, _, value in pairs}
    except ValueError:
        numbers = {}
    if len(numbers) < len(pairs):
        raise InputError(f"Cannot read {option} {' '.join(given or [])}. Write numbers as 0.05.")
    return numbers
