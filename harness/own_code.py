"""Users' own studies and methods: loading them from files, and packing them for workers."""

import io
import marshal
import pickle
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from raterlab.algorithms.errors import InputError, unknown
from raterlab.harness.fingerprint import is_users, without_bytecode
from raterlab.harness.study import Study

# For each folder that a file was loaded from, the modules that were imported before that.
_imported_before: dict[Path, set[str]] = {}


def load_file(path: Path) -> ModuleType:
    """Run a Python file as a module. As in a script, it can import the files beside it."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    path = path.resolve()
    _forget_helpers()
    _imported_before.setdefault(path.parent, set(sys.modules))
    sys.path[:] = dict.fromkeys([str(path.parent), *sys.path])
    module = ModuleType(f"_own_{path.stem.replace('.', '_')}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    try:
        with without_bytecode():
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except Exception as error:
        raise InputError(f"{path} failed to load{_where(error, path)}: {error!r}") from error
    return module


def _forget_helpers() -> None:
    """Drop the modules beside earlier files, so that an edit to one is seen without a restart."""
    for folder, before in _imported_before.items():
        for name in sys.modules.keys() - before:
            file = getattr(sys.modules[name], "__file__", None)
            if file and is_users(name) and Path(file).is_relative_to(folder):
                del sys.modules[name]


def _where(error: Exception, path: Path) -> str:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
    return f" at line {frames[-1].lineno}" if frames else ""


def load_study(path: Path) -> Study:
    """The file's `STUDY`, or its only `Study` under another name."""
    names = vars(load_file(path))
    studies = [value for value in names.values() if isinstance(value, Study)]
    if isinstance(names.get("STUDY"), Study):
        return names["STUDY"]
    if len(studies) != 1:
        raise InputError(f"{path} must define STUDY = raterlab.Study(...).")
    return studies[0]


def load_method(reference: str) -> tuple[str, Callable[..., Any]]:
    """The name and function behind ``FILE.py:function``."""
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py"):
        raise InputError(f"Give your own method as FILE.py:function, not {reference!r}.")
    functions = {k: value for k, value in vars(load_file(Path(file))).items() if callable(value)}
    if name not in functions:
        raise InputError(f"{file}: {unknown('function', name, functions)}")
    return name, functions[name]


class _Packer(cloudpickle.Pickler):
    def reducer_override(self, thing: Any) -> Any:
        # cloudpickle drops the file names that tracebacks need.
        if isinstance(thing, CodeType):
            return marshal.loads, (marshal.dumps(thing),)
        return super().reducer_override(thing)


def pack(thing: Any, modules: Iterable[str], late_imports: Mapping[str, ModuleType]) -> bytes:
    """Pickle with the user's modules included by value, since workers cannot import them."""
    present = [sys.modules[name] for name in modules if name in sys.modules]
    for module in present:
        cloudpickle.register_pickle_by_value(module)
    try:
        packed = io.BytesIO()
        _Packer(packed).dump((dict(late_imports), thing))
        return packed.getvalue()
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"The study cannot be sent to workers: {error}. Create that object inside the function"
            " that uses it, or run with --workers 0."
        ) from error
    finally:
        for module in present:
            cloudpickle.unregister_pickle_by_value(module)


def unpack(packed: bytes) -> Any:
    """The inverse of `pack`, on a worker."""
    late_imports, thing = pickle.loads(packed)
    sys.modules.update(late_imports)
    return thing
