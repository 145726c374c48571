"""What is sent to MLflow, as plain values, and the names under which MLflow accepts it."""

import re
from dataclasses import dataclass, field

from raterlab.algorithms.sources import digest

Point = tuple[str, float, int]
LONGEST_NAME = 70


@dataclass(frozen=True)
class Run:
    """One MLflow run. A point is a metric's key, its value and its step."""

    name: str
    params: dict[str, str]
    points: list[Point]
    tags: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Record:
    """A parent run and its children.

    `key` says what it is a record of, and `content` is a digest of its numbers. It takes the place
    of any record that has its key and other content, or one of the keys that it `replaces`.
    """

    experiment: str
    key: str
    content: str
    parent: Run
    children: list[Run] = field(default_factory=list)
    replaces: tuple[str, ...] = ()


def legal(name: str) -> str:
    """A name fit to be part of a key. One that has to change gets a digest, to keep it distinct."""
    safe = re.sub(r"[^\w .-]+", "_", name).strip(" .")[:LONGEST_NAME]
    return name if safe == name and name else f"{safe}_{digest(name)[:4]}"
