"""Whole commands that belong to no field, each in a fresh process."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.timing import Case, Usage, command

EXAMPLE = Path(__file__).parents[2] / "examples" / "rating_study.py"


def cases() -> Iterator[Case]:
    yield Case("raterlab --help", 1, "call", partial(command, "--help"))
    yield Case("raterlab list", 3, "studies", partial(command, "list"))
    with TemporaryDirectory() as scratch:
        folders = (Path(scratch) / str(number) for number in count())

        def afresh(*arguments: object) -> Usage:
            return command("run", *arguments, "--out", next(folders))

        def first_time() -> Usage:
            with patch.dict(os.environ, RATERLAB_CACHE=str(next(folders))):
                return afresh()

        yield Case("raterlab run, with reports and MLflow", 3, "studies", afresh)
        yield Case("the same, the first time", 3, "studies", first_time)
        yield Case("raterlab check", 3, "studies", partial(command, "check"))
        for replicates in (100, 1000):
            out = ("--out", next(folders))
            run = partial(command, "run", EXAMPLE, "--replicates", replicates, *out)
            run()
            size = 24 * replicates, "calls"
            yield Case("raterlab run again, with nothing left to do", *size, run)
            for name in ("status", "replay"):
                yield Case(f"raterlab {name}", *size, partial(command, name, *out))
            compare = partial(command, "compare", "ratings", "ratings", *out)
            yield Case("raterlab compare", *size, compare)
