"""What the harness itself costs, beside plain Dask and benchopt.

Ours also seeds, stores and summarises every replicate. Plain Dask only returns the values.
"""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import nothing
from benchmarks.timing import Case, Usage, command, python
from raterlab.experiments.requests import make_request
from raterlab.harness.compute.pool import Compute
from raterlab.harness.dispatch import Limits
from raterlab.harness.sweep import execute, prepare


def sweep(compute: Compute, count: int) -> None:
    with TemporaryDirectory() as out:
        request = make_request(nothing.__file__, replicates=count)
        execute(prepare(request), compute, Path(out), Limits())


def run_command(count: int, workers: int) -> Usage:
    with TemporaryDirectory() as out:
        options = "--replicates", count, "--workers", workers, "--no-report", "--no-publish"
        return command("run", nothing.__file__, "--out", out, *options)


def run_benchopt(count: int, jobs: int) -> Usage:
    with TemporaryDirectory() as folder:
        peer = shutil.copytree(Path(__file__).with_name("benchopt_peer"), Path(folder) / "peer")
        return python("-m", "benchopt", "run", peer, "-r", count, "-j", jobs, "--no-plot")


def cases() -> Iterator[Case]:
    name = "A study that does nothing, on two running workers"
    with Compute(workers=2) as compute, nothing.plain_client() as client:
        sweep(compute, 10)
        nothing.map_replicates(client, 10)
        for count in (300, 3_000):
            peers = {"client.map": partial(nothing.map_replicates, client, count)}
            yield Case(name, count, "replicates", partial(sweep, compute, count), peers)
        yield Case(name, 100_000, "replicates", partial(sweep, compute, 100_000))
    for count in (200, 2_000):
        peers = {
            "a Dask script": partial(python, nothing.__file__, count),
            "benchopt run -j 2": partial(run_benchopt, count, 2),
        }
        ours = partial(run_command, count, 2)
        yield Case("raterlab run --workers 2, on it", count, "replicates", ours, peers)
    for count in (200, 2_000):
        peers = {"benchopt run": partial(run_benchopt, count, 1)}
        ours = partial(run_command, count, 0)
        yield Case("raterlab run --workers 0, on it", count, "replicates", ours, peers)
