"""Digests of this package's source, which tell when cached code or stored numbers are stale."""

import hashlib
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

# Not resolved: in a checkout the package's folders are links to the top level.
PACKAGE = Path(__file__).parent.parent

_IMPORT = re.compile(
    r"^\s*(?:from (raterlab[\w.]*) import (\([^)]*\)|.*)|import (raterlab[\w.]*))", re.MULTILINE
)


def cache_folder() -> Path:
    """Where compiled kernels and other things that can be rebuilt are kept."""
    return Path(os.environ.get("RATERLAB_CACHE") or user_cache_path("raterlab"))


def digest(*parts: bytes | str) -> str:
    """A short hash that is the same in every process."""
    state = hashlib.blake2b(digest_size=8)
    for part in parts:
        raw = part.encode() if isinstance(part, str) else part
        state.update(len(raw).to_bytes(8, "little"))
        state.update(raw)
    return state.hexdigest()


def imported_by(modules: Iterable[str]) -> list[str]:
    """These modules and every module of this package that they import, however indirectly."""
    found: set[str] = set()
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in found and (source := _source(module)) is not None:
            found.add(module)
            waiting += _imports(source)
    return sorted(found)


def source_digest(modules: Iterable[str]) -> str:
    """A hash of the text of these modules."""
    return digest(*(f"{module}\n{_source(module)}" for module in modules))


@cache
def _source(module: str) -> str | None:
    stem = PACKAGE.joinpath(*module.split(".")[1:])
    if module != "raterlab":  # The front door imports everything, but only on demand.
        for path in (stem.with_suffix(".py"), stem / "__init__.py"):
            if path.is_file():
                return path.read_text(encoding="utf-8")
    return None


@cache
def _imports(source: str) -> list[str]:
    """Names that may be modules. A pattern, since parsing would slow every start."""
    modules = []
    for parent, names, plain in _IMPORT.findall(source):
        modules += [plain or parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))]
    return modules
