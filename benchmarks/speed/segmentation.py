"""The segmentation measures beside plain NumPy, then `agree` and `plan` through each door.

No installable package has these measures, so the peer is the tests' NumPy reference.
"""

import logging
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import raterlab
from benchmarks.timing import Case, command
from raterlab.algorithms import segmentation as ours
from raterlab.algorithms.segmentation.density import Smoothing, boundaries
from tests.algorithms.segmentation import (
    reference_bandwidth,
    reference_density,
    reference_group_measures,
    reference_person_measures,
)

DURATION = 600
SMOOTH = {"duration": DURATION, "adjust": 0.05}
MOVIE = ours.simulate_movie(np.random.default_rng(0), duration=DURATION, events=100)


def viewers(people, seed=1):
    rng = np.random.default_rng(seed)
    return ours.simulate_presses(MOVIE, people, rng, viewers=ours.Viewers(false_rate=2))


def table(people):
    group = viewers(people)
    who = np.repeat(np.arange(people), [len(own) for own in group])
    return pd.DataFrame({"participant": who, "age": who % 2, "seconds": np.concatenate(group)})


def each_against_rest(measure, group, **options):
    return [measure(*pair, **options) for pair in reference_person_measures.rests(group)]


def array_jobs(people):
    """The name, our call and the NumPy call, if there is one."""
    group, other, rng = viewers(people), viewers(people, 2), np.random.default_rng(0)
    pooled, binned = np.concatenate(group), {"duration": DURATION}
    yield (
        "bandwidth + density + peaks (kernel)",
        partial(boundaries, pooled, len(pooled) // people, Smoothing(float(DURATION), 0.05)),
        partial(reference_density.boundaries, group, **SMOOTH),
    )
    for function, reference, arguments, options in [
        (ours.sheather_jones, reference_bandwidth.bandwidth, [pooled], {}),
        (ours.normative_boundaries, reference_density.boundaries, [group], SMOOTH),
        (ours.peakiness, reference_group_measures.peakiness, [group], SMOOTH),
        (ours.peak_to_peak, reference_group_measures.peak_to_peak, [group, other], SMOOTH),
    ]:
        yield function.__name__, *(partial(f, *arguments, **options) for f in (function, reference))
    yield (
        "group_density",
        partial(ours.group_density, group, **SMOOTH),
        partial(reference_density.density, pooled, **SMOOTH),
    )
    for name, options in (
        ("agreement_index", binned),
        ("detection", binned),
        ("surprise_index", SMOOTH),
    ):
        reference = partial(each_against_rest, getattr(reference_person_measures, name), group)
        yield name, partial(getattr(ours, name), group, **options), partial(reference, **options)
    yield "debounce", partial(ours.debounce, np.sort(pooled)), None
    yield "peak_significance", partial(ours.peak_significance, group, rng, **SMOOTH), None
    yield "compare_groups", partial(ours.compare_groups, group, other, rng, **SMOOTH), None
    yield "simulate_presses", partial(viewers, people), None


def all_tables(presses):
    result = raterlab.agree(presses, group="age", duration=DURATION)
    return result.measures, result.boundaries, result.people, result.groups


def fresh_plan(presses):
    with tempfile.TemporaryDirectory() as out:
        return raterlab.plan("segmentation", data=presses, workers=0, out=out)


def fresh_command(*arguments):
    with tempfile.TemporaryDirectory() as out:
        return command(*arguments, "--out", out)


def cases():
    logging.getLogger("raterlab").setLevel(logging.ERROR)
    sizes = (4, 32, 320)
    for jobs in zip(*map(array_jobs, sizes), strict=True):
        for people, (name, call, plain) in zip(sizes, jobs, strict=True):
            yield Case(name, people, "viewers", call, {"NumPy": plain} if plain else {})
    for events in (100, 1000):
        movie = partial(ours.simulate_movie, np.random.default_rng(0), duration=6 * events)
        yield Case("simulate_movie", events, "events", partial(movie, events=events))
    with tempfile.TemporaryDirectory() as folder:
        for people in (32, 320):
            presses, path = table(people), Path(folder) / f"{people}.csv"
            presses.to_csv(path, index=False)
            yield Case(
                "raterlab.agree, every table", people, "viewers", partial(all_tables, presses)
            )
            yield Case("raterlab agree", people, "viewers", partial(command, "agree", path))
        yield Case("raterlab.plan, segmentation", 320, "viewers", partial(fresh_plan, table(320)))
        pilot = Path(folder) / "32.csv"
        for name in ("plan", "run"):
            call = partial(fresh_command, name, "segmentation", "--data", pilot)
            yield Case(f"raterlab {name} segmentation --data", 32, "viewers", call)
