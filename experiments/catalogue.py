"""What there is to run: each study's presets, methods and settings."""

import inspect
from collections.abc import Iterator

import pandas as pd

from raterlab.experiments.registry import STUDIES
from raterlab.experiments.requests import StudyLike, find_study
from raterlab.harness.settings import settings_model
from raterlab.harness.study import Study
from raterlab.harness.sweep_file import presets, read_preset


def list_studies(*studies: StudyLike) -> pd.DataFrame:
    """A row per study, preset, method, setting and metric: study, kind, name, default, about."""
    rows = []
    for study in map(find_study, studies or STUDIES):
        rows += [(study.name, *row) for row in _entries(study)]
        if study.with_data:
            rows += [(f"{study.name} --data", *row) for row in _entries(study.with_data)]
    return pd.DataFrame(rows, columns=["study", "kind", "name", "default", "about"])


def _entries(study: Study) -> Iterator[tuple[str, str, str, str]]:
    yield "study", study.name, "", study.description
    for name in presets(study):
        yield "preset", name, "", read_preset(study, name).description
    for name, method in study.methods.items():
        text = inspect.getdoc(getattr(method, "func", method)) or ""
        yield "method", name, "", " ".join(text.partition("\n\n")[0].split())
    for name, field in settings_model(study).model_fields.items():
        default = study.grid.get(name, "" if field.is_required() else field.default)
        yield "setting", name, str(default), field.description or field.title or ""
    for name, metric in study.metrics.items():
        better = f"{metric.better} is better" if metric.better else ""
        yield "metric", name, "", "; ".join(filter(None, [metric.label, better]))
