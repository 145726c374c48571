"""A study's settings: their model, values typed on the command line, and checked cells."""

import inspect
import math
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import Any, get_args

import numpy as np
from pydantic import BaseModel, ValidationError, create_model

from raterlab.algorithms.errors import InputError, unknown
from raterlab.harness.study import Cell, Study, Value
from raterlab.harness.sweep_file import explain

MAX_CELLS = 100_000

_RANGE = re.compile(r"(-?\d+)\.\.(-?\d+)(?::([1-9]\d*))?")
# A comma separates values, unless it is inside quotes.
_TOKEN = re.compile(r"""\s*("[^"]*"|'[^']*'|[^,]+)\s*(?:,|$)""")


class Typed(str):
    """A value as typed after ``--set KEY=``, to be parsed once the setting's type is known."""


def settings_model(study: Study) -> type[BaseModel]:
    """The study's own model of a cell, or one made from the parameters of `simulate`."""
    if study.settings:
        return study.settings
    fields: dict[str, Any] = {}
    _, *parameters = _signature(study).parameters.values()
    for parameter in parameters:
        if parameter.kind is parameter.VAR_KEYWORD:
            fields |= {name: (Any, ...) for name in study.grid if name not in fields}
        elif _is_setting(parameter) and not (study.load and parameter.name == "dataset"):
            fields[parameter.name] = _field(parameter)
    return create_model("Settings", **fields)


def _signature(study: Study) -> inspect.Signature:
    try:
        signature = inspect.signature(study.simulate, eval_str=True)
    except NameError:  # An annotation imported only for type checkers.
        signature = inspect.signature(study.simulate)
    if not signature.parameters:
        raise InputError(f"The simulate function of {study.name} must take rng first.")
    return signature


def _is_setting(parameter: inspect.Parameter) -> bool:
    plain = parameter.default is parameter.empty or isinstance(parameter.default, Value)
    return plain and parameter.kind is not parameter.VAR_POSITIONAL


def _field(parameter: inspect.Parameter) -> tuple[Any, Any]:
    kind = parameter.annotation
    if kind is parameter.empty or isinstance(kind, str):
        # A whole-number default does not rule out fractions, but other defaults show the type.
        kind = type(parameter.default) if isinstance(parameter.default, float | str | bool) else Any
    return kind, ... if parameter.default is parameter.empty else parameter.default


def levels(name: str, given: Any, *, text: bool = False) -> Sequence[Any]:
    """The values that one setting takes. With `text`, typed values such as 007 stay as typed."""
    values: Sequence[Any]
    if isinstance(given, Typed):
        values = _parse(given.strip(), text)
    elif isinstance(given, range):
        values = given if given[MAX_CELLS:] else list(given)
    elif isinstance(given, Iterable) and not isinstance(given, str | Mapping):
        values = list(given)
    else:
        values = [given]
    if not values:
        raise InputError(f"The setting {name!r} has no value.")
    if values[MAX_CELLS:]:
        raise InputError(f"The setting {name!r} has more values than the limit of {MAX_CELLS:,}.")
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _parse(typed: str, text: bool) -> Sequence[Any]:
    if span := _RANGE.fullmatch(typed):
        return range(int(span[1]), int(span[2]) + 1, int(span[3] or 1))
    if typed.startswith("[") and typed.endswith("]"):
        typed = typed[1:-1]
    return [_literal(token.strip(), text) for token in _TOKEN.findall(typed)]


def _literal(token: str, text: bool) -> Any:
    if token.lower() == "none" and not text:
        return None
    if token.startswith(("'", '"')) or not text:
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(f"value = {token}")["value"]
    return token


def cells_of(model: type[BaseModel], settings: Mapping[str, Any]) -> list[Cell]:
    """Every combination of the settings' values, checked, with defaults filled in."""
    axes = {}
    for name, given in settings.items():
        if name not in model.model_fields:
            raise unknown("setting", name, [*model.model_fields, "methods", "grids", "replicates"])
        axes[name] = levels(name, given, text=_takes_text(model.model_fields[name].annotation))
    check_cell_count(math.prod(len(values) for values in axes.values()))
    return [_checked(model, dict(zip(axes, row, strict=True))) for row in product(*axes.values())]


def _takes_text(kind: Any) -> bool:
    options = set(get_args(kind) or [kind]) - {type(None)}
    return all(option is str or isinstance(option, str) for option in options)


def check_cell_count(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(
            f"The sweep has {count:,} cells; the limit is {MAX_CELLS:,}. Give the settings fewer"
            " values, or vary them in separate grids."
        )


def _checked(model: type[BaseModel], values: dict[str, Any]) -> Cell:
    try:
        cell = dict(model.model_validate(values))
    except ValidationError as error:
        raise InputError(explain(error, model, "setting")) from None
    for name, value in cell.items():
        if not isinstance(value, Value) or (isinstance(value, float) and not math.isfinite(value)):
            raise InputError(
                f"Bad setting {name} = {value!r}: give a finite number, text, true or false."
            )
    return cell
