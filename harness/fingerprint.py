"""Fingerprints of code and data, taken from the live objects that a sweep will run."""

import dis
import hashlib
import platform
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module, metadata
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from raterlab.algorithms.sources import PACKAGE, source_digest

LIBRARIES = ("networkx", "numba", "numpy", "pandas", "scipy")


@cache
def package_digest() -> str:
    """A hash of all of raterlab's source that has a hand in computing a stored number."""
    paths = [
        path for top in ("algorithms", "experiments") for path in (PACKAGE / top).rglob("*.py")
    ]
    paths += [PACKAGE / "harness" / name for name in ("seeds.py", "replicates.py")]
    names = (".".join(path.relative_to(PACKAGE).with_suffix("").parts) for path in paths)
    return source_digest(sorted(f"raterlab.{name}" for name in names))


def environment(libraries: Iterable[str] = ()) -> dict[str, str]:
    """What must be the same on the driver and on every worker."""
    return {
        "raterlab": package_digest(),
        "python": ".".join(platform.python_version_tuple()[:2]),
        **{name: library_version(name) for name in sorted({*LIBRARIES, *libraries})},
    }


@cache
def library_version(module: str) -> str:
    """The version of the installed package that provides a top-level module."""
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(module)
    providers = metadata.packages_distributions().get(module)
    return metadata.version(providers[0]) if providers else "not installed"


@cache
def _is_users_file(file: str) -> bool:
    path = Path(file)
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    standard = path.is_relative_to(sysconfig.get_path("stdlib"))
    return path.suffix == ".py" and not installed and not standard


def is_users(module: str | None) -> bool:
    """Whether a module is the user's own, so that a worker cannot be expected to import it."""
    if not module or module == "__main__" or module not in sys.modules:
        return True
    if module.partition(".")[0] == "raterlab":
        return False
    return _is_users_file(getattr(sys.modules[module], "__file__", None) or "")


@contextmanager
def without_bytecode() -> Iterator[None]:
    """For importing users' files. Bytecode is checked by size and whole seconds, so hides edits."""
    setting, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = setting


class Fingerprint:
    """Hashes an object by content, following the user's code into everything that it refers to.

    Comments, line numbers and paths do not count. Installed code counts by name and version.
    With `rough`, floats are cut to single precision, so that round-off does not count either.
    """

    def __init__(self, thing: Any, *, rough: bool = False) -> None:
        self.modules: set[str] = set()
        self.late_imports: dict[str, ModuleType] = {}
        self.libraries: set[str] = set()
        self._rough = rough
        self._state = hashlib.blake2b(digest_size=8)
        # The objects are held so that their ids are not reused.
        self._seen: dict[int, tuple[int, Any]] = {}
        self._add(thing)
        self.digest = self._state.hexdigest()

    def _note(self, *words: object) -> None:
        self._state.update(repr(words).encode(errors="backslashreplace"))

    def _add(self, thing: Any) -> None:
        if isinstance(thing, float):
            self._note(f"{thing:.6e}" if self._rough else float(thing))
        elif thing is None or isinstance(thing, int | str | bytes | complex):
            self._note(thing)
        elif isinstance(thing, tuple):
            self._note("tuple", len(thing))
            for part in thing:
                self._add(part)
        elif isinstance(thing, set | frozenset):
            self._add(tuple(sorted(thing, key=repr)))
        elif id(thing) in self._seen:
            self._note("again", self._seen[id(thing)][0])
        else:
            self._seen[id(thing)] = len(self._seen), thing
            self._add(self._parts(thing))

    def _parts(self, thing: Any) -> Any:
        if isinstance(thing, ModuleType):
            return _public(thing) if self._follow(thing.__name__) else thing.__name__
        if isinstance(thing, FunctionType):
            return self._function_parts(thing)
        if isinstance(thing, type):
            own = self._follow(thing.__module__)
            return thing.__qualname__, (thing.__bases__, _public(thing)) if own else ()
        if isinstance(thing, CodeType):
            return thing.co_code, thing.co_names, thing.co_varnames, thing.co_consts
        if isinstance(thing, np.ndarray) and not thing.dtype.hasobject:
            return self._array_parts(thing)
        if type(thing) is list:
            return tuple(thing)
        if type(thing) is dict:
            return tuple(thing.items())
        return _state(thing)

    def _array_parts(self, array: np.ndarray) -> tuple[Any, ...]:
        if self._rough and array.dtype.kind == "f":
            with np.errstate(over="ignore"):
                array = array.astype(np.float32)
        self._state.update(array.tobytes())
        return array.dtype.str, array.shape

    def _function_parts(self, function: FunctionType) -> tuple[Any, ...]:
        closure = tuple(cell.cell_contents for cell in function.__closure__ or ())
        bound = (function.__defaults__, function.__kwdefaults__, closure)
        # Not __module__, which a decorator copies from the function that it wraps.
        home = function.__globals__.get("__name__") or ""
        if not self._follow(home):
            ours = home.startswith("raterlab.")
            inner = (function.__code__, bound) if ours else getattr(function, "__wrapped__", None)
            return home, function.__qualname__, inner
        steps = list(_instructions(function.__code__))
        names = sorted({step.argval for step in steps if step.opname in _GLOBAL_LOADS})
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        imports = [step.argval for step in steps if step.opname == "IMPORT_NAME"]
        return function.__code__, bound, used, [self._late_import(name) for name in imports]

    def _late_import(self, name: str) -> Any:
        """A module that a function imports when it is called."""
        top = name.partition(".")[0]
        spec = find_spec(top) if top and top != "__main__" else None
        if spec and top != "raterlab" and _is_users_file(spec.origin or ""):
            with without_bytecode():
                self.late_imports |= {part: import_module(part) for part in (top, name)}
            return self.late_imports[name]
        return self._library(top) if spec else None

    def _follow(self, module: str) -> bool:
        if is_users(module):
            self.modules.add(module)
            return True
        self._note(self._library(module.partition(".")[0]))
        return False

    def _library(self, top: str) -> str:
        if top == "raterlab" or top in sys.stdlib_module_names or self._rough:
            return top
        self.libraries.add(top)
        return f"{top} {library_version(top)}"


_GLOBAL_LOADS = ("LOAD_GLOBAL", "LOAD_NAME")


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _public(holder: ModuleType | type) -> dict[str, Any]:
    """What a module or class defines, without Python's own bookkeeping."""
    return {
        name: value
        for name, value in vars(holder).items()
        if isinstance(value, FunctionType) or not name.startswith("__")
    }


def _state(thing: Any) -> Any:
    """The parts of any other object: the function that it wraps, or what pickle would save."""
    if isinstance(thing, property):
        return thing.fget
    if callable(thing) or isinstance(thing, classmethod):
        if inner := getattr(thing, "__wrapped__", None):
            return inner
    elif type(thing).__name__ in ("DataFrame", "Series") and hasattr(thing, "iloc"):
        import pandas as pd

        table = pd.DataFrame(thing)
        with suppress(TypeError):  # Cells that hold lists take the general route below.
            return list(table.columns), pd.util.hash_pandas_object(table).to_numpy()
    elif isinstance(thing, Mapping):
        return type(thing), dict(thing)
    try:
        reduced = thing.__reduce_ex__(4)
    except Exception:  # An open file or a lock has no content to speak of.
        return type(thing)
    if isinstance(reduced, str):
        return reduced
    return tuple(list(part) if isinstance(part, Iterator) else part for part in reduced)
