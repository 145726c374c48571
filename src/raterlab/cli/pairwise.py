"""The commands for people's own pairwise votes."""

import math
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from raterlab.algorithms.errors import InputError
from raterlab.cli import options, overwriting

METHODS = "bradley_terry, thurstone, learnt_shape, net_wins or mean_wins."


def rank(
    votes: Annotated[
        Path, Argument(metavar="VOTES", help="winner/loser rows, left/right/winner, or win counts.")
    ],
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Rank separately for each value of a column.")
    ] = None,
    method: Annotated[str, Option(metavar="NAME", help=METHODS)] = "bradley_terry",
    prior_sd: Annotated[
        float | None, Option(metavar="SD", help="Fix the prior's width. [default: learnt]")
    ] = None,
    mle: Annotated[bool, Option("--mle", help="Plain maximum likelihood, with no prior.")] = False,
    ties: Annotated[
        Literal["half", "drop", "model"], Option(help="Half a win each, left out, or modelled.")
    ] = "half",
    home: Annotated[
        bool, Option("--home", help="Fit an advantage for the home side or the first position.")
    ] = False,
    reference: Annotated[
        str | None, Option(metavar="ITEM", help="Measure from this item. [default: the mean]")
    ] = None,
    columns: options.Columns = None,
    output: options.Output = None,
    plot: options.Plot = None,
) -> None:
    """Score and rank items from pairwise votes, with 95% intervals."""
    from concurrent.futures import ThreadPoolExecutor

    from raterlab.cli.output import show
    from raterlab.experiments.pairwise.read import read_votes

    overwriting.spare_inputs(output, votes)
    if mle and prior_sd is not None:
        raise InputError("--mle means no prior. Give it or --prior-sd, not both.")
    if plot:
        from raterlab.dashboards.export import check_ending, save_chart

        check_ending(plot)
    # A large file is read while Numba loads, which a tiny fit makes it do.
    with ThreadPoolExecutor(1) as reader:
        reading = reader.submit(read_votes, votes, columns=options.column_names(columns), by=by)
        from raterlab.algorithms.pairwise import net_wins
        from raterlab.experiments.pairwise.ranking import Choices, rank_table

        choices = Choices(method, math.inf if mle else prior_sd, ties, home, reference)
        net_wins([0], [1], 2)
    table = rank_table(reading.result(), by, choices)
    try:
        show(table, output)
    finally:  # A pipe that closes early, as `head` does, must not cost the chart.
        if plot:
            from raterlab.dashboards.pairwise import ranking_chart

            save_chart(ranking_chart(table, by=by), plot)


def pairs(
    items: Annotated[
        Path, Option(metavar="FILE", help="An item column, and a group column to pair within.")
    ],
    count: Annotated[int, Option(metavar="K", help="How many pairs to propose.")],
    votes: Annotated[
        Path | None, Option(metavar="FILE", help="The votes so far, to adapt to.")
    ] = None,
    exclude: Annotated[
        Path | None, Option(metavar="FILE", help="Pairs never to propose: left, right.")
    ] = None,
    max_repeats: Annotated[
        int, Option(min=1, metavar="N", help="How often a pair may be asked, past votes included.")
    ] = 1,
    method: Annotated[
        str, Option(metavar="NAME", help="The fit to adapt to: bradley_terry or learnt_shape.")
    ] = "bradley_terry",
    seed: options.Seed = 0,
    columns: options.Columns = None,
    output: options.Output = None,
) -> None:
    """Propose the next pairs to ask, from nothing or from the votes so far."""
    from raterlab.cli.output import show
    from raterlab.experiments.pairwise import pairing

    overwriting.spare_inputs(output, items, votes, exclude)
    overwriting.spare_answers(output)
    table = pairing.pairs(
        items,
        count,
        votes=votes,
        exclude=exclude,
        columns=options.column_names(columns),
        max_repeats=max_repeats,
        method=method,
        seed=seed,
    )
    show(table, output)
