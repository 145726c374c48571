"""Whole commands that belong to no field, each in a fresh process with kernels compiled."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import Case, Usage, command

EXAMPLE = Path(__file__).parents[2] / "examples" / "rating_study.py"


def cases() -> Iterator[Case]:
    yield Case("`--help`", 1, "call", partial(command, "--help"))
    yield Case("`list`", 3, "studies", partial(command, "list"))
    with TemporaryDirectory() as scratch:
        folders = (Path(scratch) / str(number) for number in count())

        def afresh(*arguments: object) -> Usage:
            return command("run", *arguments, "--out", next(folders))

        yield Case("`run`, with reports and MLflow", 3, "studies", afresh)
        yield Case("`check`", 3, "studies", partial(command, "check"))
        for replicates in (100, 1000):
            out = ("--out", next(folders))
            run = partial(command, "run", EXAMPLE, "--replicates", replicates, *out)
            run()
            size = 24 * replicates, "calls"
            yield Case("`run` again, with nothing left to do", *size, run)
            for name in ("status", "replay", "report", "publish"):
                yield Case(f"`{name}`", *size, partial(command, name, *out))
            yield Case("`compare`", *size, partial(command, "compare", "ratings", "ratings", *out))
