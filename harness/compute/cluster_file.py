"""The file behind ``--cluster``: a Dask cluster class, its settings, and how many workers."""

import inspect
import math
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from raterlab.algorithms.errors import InputError, unknown

KEYS = ("class", "workers", "adapt", "settings")
ADAPT_KEYS = ("minimum", "maximum", "target_seconds")
TARGET_SECONDS = 300
MAX_WORKERS = 100_000


@dataclass(frozen=True)
class Size:
    """Enough workers to finish in `target_seconds`, within bounds. Equal bounds fix the size."""

    minimum: int
    maximum: int
    target_seconds: float = TARGET_SECONDS

    def workers_for(self, cpu_seconds: float) -> int:
        """One worker is needed to time the work at all, while `cpu_seconds` is still NaN."""
        needed = 1 if math.isnan(cpu_seconds) else math.ceil(cpu_seconds / self.target_seconds)
        return min(max(needed, self.minimum), self.maximum)


@dataclass(frozen=True)
class ClusterFile:
    """`size` is None if the settings themselves decide it."""

    path: Path
    start: Callable[..., Any]
    settings: dict[str, Any]
    size: Size | None


def read_cluster_file(path: Path) -> ClusterFile:
    """Check all that can be checked without starting anything."""
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        _check_keys("key", content, KEYS)
        start, settings = _cluster_class(content.get("class")), content.get("settings", {})
        _check_settings(start, settings)
        return ClusterFile(path, start, settings, _size(content))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _check_keys(kind: str, table: Any, known: tuple[str, ...]) -> None:
    if not isinstance(table, dict):
        raise InputError(f"Expected a table with {', '.join(known)}; found {table!r}.")
    for key in table:
        if key not in known:
            raise unknown(kind, key, known)


def _cluster_class(name: object) -> Callable[..., Any]:
    if not isinstance(name, str) or "." not in name:
        raise InputError('Name the cluster\'s class, as in class = "dask_jobqueue.SLURMCluster".')
    try:
        found = resolve_name(name)
    except ImportError as error:
        package = name.partition(".")[0].replace("_", "-")
        raise InputError(f"Cannot import {name}: {error}. Is {package} installed?") from None
    except AttributeError:
        module, _, last = name.rpartition(".")
        known = [other for other in dir(resolve_name(module)) if other.endswith("Cluster")]
        raise unknown("cluster class", last, known) from None
    # Some, such as SSHCluster, are functions that choose a class.
    if not (hasattr(found, "scale") or (callable(found) and name.endswith("Cluster"))):
        raise InputError(f"{name} is not a Dask cluster class.")
    return found


def _check_settings(start: Callable[..., Any], settings: Any) -> None:
    # dask-jobqueue hands the settings that it does not know to its job class and that one's bases.
    takers = [start, *getattr(getattr(start, "job_cls", None), "__mro__", ())[:-1]]
    parameters = [p for taker in takers for p in inspect.signature(taker).parameters.values()]
    named = tuple(dict.fromkeys(p.name for p in parameters if p.kind != p.VAR_KEYWORD))
    takes_any = len(takers) == 1 and len(named) < len(parameters)
    if not (takes_any and isinstance(settings, dict)):
        _check_keys("setting", settings, named)


def _size(content: dict[str, Any]) -> Size | None:
    if "workers" in content and "adapt" in content:
        raise InputError("Give either workers or [adapt], not both.")
    if "workers" in content:
        count = _count("workers", content["workers"], least=1)
        return Size(count, count)
    if "adapt" not in content:
        return None
    adapt = content["adapt"]
    _check_keys("key of [adapt]", adapt, ADAPT_KEYS)
    minimum = _count("minimum", adapt.get("minimum", 0), least=0)
    maximum = _count("maximum", adapt.get("maximum"), least=max(minimum, 1))
    seconds = _count("target_seconds", adapt.get("target_seconds", TARGET_SECONDS), least=1)
    return Size(minimum, maximum, seconds)


def _count(name: str, value: object, *, least: int) -> int:
    if type(value) is not int or not least <= value <= MAX_WORKERS:
        raise InputError(
            f"{name} must be a whole number from {least} to {MAX_WORKERS:,}, not {value!r}."
        )
    return value
