"""From what a user names (a study, a file, data, methods) to a request for the harness."""

import os
import shlex
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from raterlab.algorithms.errors import InputError, unknown
from raterlab.experiments.registry import STUDIES
from raterlab.harness.own_code import load_method, load_study
from raterlab.harness.settings import Typed, levels
from raterlab.harness.study import Study
from raterlab.harness.sweep import Request
from raterlab.harness.sweep_file import NO_PRESET, SweepFile, presets, read_preset, read_toml

PathLike = str | os.PathLike[str]
StudyLike = Study | PathLike
Method = Callable[..., Any]
Methods = Mapping[str, Method] | Iterable[str | Method] | str | Method


def find_study(study: StudyLike) -> Study:
    """A study as it is, by its built-in name, or from its Python file."""
    if isinstance(study, Study):
        return study
    name = os.fspath(study)
    if name in STUDIES:
        return import_module(STUDIES[name]).STUDY
    if name.lower().endswith(".py"):
        return load_study(Path(name))
    raise InputError(f"{unknown('study', name, STUDIES)} Or give a .toml sweep file or .py study.")


def make_request(
    study: StudyLike,
    *,
    preset: str | None = None,
    data: Any = None,
    columns: Mapping[str, str] | None = None,
    settings: Mapping[str, Any] | None = None,
    methods: Methods | None = None,
    replicates: int | None = None,
    seed: int | None = None,
    default_preset: str = "quick",
) -> Request:
    """Read everything that the arguments point to. They win over a sweep file."""
    command = _command(study, preset, data, columns, settings, methods, replicates, seed)
    source, file, label = _sweep_file(study)
    data = file.data if data is None else data
    columns = {**file.columns, **(columns or {})}
    found, dataset = _load_data(find_study(source), data, columns)
    if label or default_preset not in presets(found):
        default_preset = NO_PRESET
    preset = preset or file.preset or default_preset
    preset_file = read_preset(found, preset)
    chosen, own, references = _split_methods(methods)
    overrides = {"methods": chosen or None, **(settings or {})}
    if replicates is not None:
        overrides["replicates"] = replicates
    seed = (file.seed or preset_file.seed or 0) if seed is None else seed
    inputs = {
        "study": [] if isinstance(source, Study) else [_absolute(source)],
        "data": [os.fspath(Path(data).absolute())] if _is_path(data) else [],
        "columns": [f"{role}={name}" for role, name in columns.items()],
        "methods": references,
    }
    return Request(
        study=found,
        preset=label or preset,
        files=[preset_file, file],
        overrides=overrides,
        own_methods=own,
        dataset=dataset,
        seed=int(seed),
        command=command,
        inputs=inputs,
    )


def _is_path(thing: Any) -> bool:
    return isinstance(thing, str | os.PathLike)


def _absolute(study: PathLike) -> str:
    return str(study) if study in STUDIES else str(Path(study).absolute())


def _sweep_file(study: StudyLike) -> tuple[StudyLike, SweepFile, str | None]:
    """The study, the sweep file and its name. Paths in the file are relative to the file."""
    if isinstance(study, Study) or Path(study).suffix.lower() != ".toml":
        return study, SweepFile(), None
    path = Path(study)
    file = read_toml(path, SweepFile)
    if not file.study:
        raise InputError(f'{path} must name its study, such as: study = "pairwise"')
    file.data = file.data and str(path.parent / file.data)
    return path.parent / file.study if file.study.endswith(".py") else file.study, file, path.stem


def _load_data(study: Study, data: Any, columns: dict[str, str]) -> tuple[Study, Any]:
    if data is None:
        return study, None
    study = study.with_data or study
    if not study.load:
        raise InputError(f"The study {study.name} takes no --data.")
    return study, study.load(Path(data) if _is_path(data) else data, columns=columns or None)


def _listed(methods: Methods | None) -> list[Any]:
    if isinstance(methods, Mapping):
        return list(methods.items())
    return [methods] if isinstance(methods, str) or callable(methods) else list(methods or [])


def _split_methods(methods: Methods | None) -> tuple[list[str], dict[str, Method], list[str]]:
    """The study's methods that are asked for, the user's own, and the files that those are in."""
    chosen: list[str] = []
    own, references = {}, []
    for method in _listed(methods):
        if isinstance(method, str) and ".py" not in method:
            chosen += levels("methods", Typed(method), text=True)
            continue
        if isinstance(method, str):
            references.append(str(Path(method).absolute()))
            method = load_method(method)
        name, function = method if isinstance(method, tuple) else (_name(method), method)
        if name in own:
            raise InputError(f"Two of your methods are named {name!r}. Rename one.")
        own[name] = function
    return chosen, own, references


def _name(method: Method) -> str:
    return getattr(method, "__name__", None) or type(method).__name__


def _command(
    study: StudyLike,
    preset: str | None,
    data: Any,
    columns: Mapping[str, str] | None,
    settings: Mapping[str, Any] | None,
    methods: Methods | None,
    replicates: int | None,
    seed: int | None,
) -> str:
    """The command that repeats a request. Capitals stand for what was only ever in memory."""
    words = ["raterlab", "run", "STUDY.py" if isinstance(study, Study) else os.fspath(study)]
    options = [("--preset", preset), ("--replicates", replicates), ("--seed", seed)]
    options.append(("--data", data if data is None or _is_path(data) else "DATA"))
    options += [("--columns", f"{role}={name}") for role, name in (columns or {}).items()]
    options += [("--set", f"{key}={_typed(key, value)}") for key, value in (settings or {}).items()]
    for method in _listed(methods):
        name = method[0] if isinstance(method, tuple) else _name(method)
        options.append(("--method", method if isinstance(method, str) else f"FILE.py:{name}"))
    given = [str(word) for option in options if option[1] is not None for word in option]
    return shlex.join(words + given)


def _typed(key: str, value: Any) -> str:
    if isinstance(value, Typed):
        return value
    words = levels(key, value)
    return ",".join(str(w).lower() if isinstance(w, bool) else _quoted(str(w)) for w in words)


def _quoted(word: str) -> str:
    return f'"{word}"' if "," in word else word
