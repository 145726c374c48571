"""Sweep files and presets: the TOML that says what to run."""

import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from raterlab.algorithms.errors import InputError, unknown
from raterlab.harness.study import Study

Model = TypeVar("Model", bound=BaseModel)

# Stands for the study's own grid and defaults.
NO_PRESET = "default"


class GridFile(BaseModel):
    """What one grid may set. Whatever it leaves out comes from the level above."""

    model_config = ConfigDict(extra="forbid")

    description: str = ""
    replicates: int | None = Field(default=None, ge=1)
    methods: list[str] | None = Field(default=None, min_length=1)
    settings: dict[str, Any] = {}


class SweepFile(GridFile):
    """A whole file. Only a user's own file names a study, a preset to start from, and data."""

    study: str | None = None
    preset: str | None = None
    data: str | None = None
    columns: dict[str, str] = {}
    seed: int | None = Field(default=None, ge=0)
    grids: dict[str, GridFile] = {}


def read_toml(path: Path, model: type[Model]) -> Model:
    """Read and check a TOML file. Errors name the file and the key."""
    try:
        return model.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error, model, 'key')}") from None


def explain(error: ValidationError, model: type[BaseModel], kind: str) -> str:
    """The first thing that pydantic found wrong, in a sentence."""
    problem = error.errors()[0]
    name = ".".join(map(str, problem["loc"]))
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if problem["type"] == "extra_forbidden":
        return str(unknown(kind, name, model.model_fields))
    if problem["type"] == "missing":
        return f"The {kind} {name!r} needs a value."
    if not name:
        return f"Bad {kind}s: {message}."
    return f"Bad {kind} {name} = {problem['input']!r}: {message[0].lower()}{message[1:]}."


def presets(study: Study) -> dict[str, Path]:
    """The study's presets, by name."""
    paths = sorted(Path(study.presets).glob("*.toml")) if study.presets else []
    return {path.stem: path for path in paths}


def read_preset(study: Study, name: str) -> SweepFile:
    known = presets(study)
    if name in known:
        return read_toml(known[name], SweepFile)
    if name == NO_PRESET:
        return SweepFile()
    raise unknown("preset", name, known or [NO_PRESET])
