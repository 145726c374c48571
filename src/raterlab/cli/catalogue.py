"""The command that lists studies, presets, methods and settings."""

import shutil
import textwrap
from contextlib import suppress
from typing import Annotated

from typer import Argument, echo

from raterlab.algorithms.sources import PACKAGE, cache_folder, digest
from raterlab.experiments.registry import STUDIES


def list_studies(
    studies: Annotated[
        list[str] | None, Argument(metavar="[STUDY]...", help="A name or a .py study.")
    ] = None,
) -> None:
    """List studies with their presets, methods and settings."""
    width = min(shutil.get_terminal_size((100, 0)).columns, 120)
    for study in studies or STUDIES:
        echo(_remembered(study, width) if study in STUDIES else _describe(study, width))


def _remembered(study: str, width: int) -> str:
    """Importing the studies takes a second, so their listing is kept until a file changes."""
    files = sorted((PACKAGE / "experiments").rglob("*"))
    texts = (path.read_bytes() for path in files if path.suffix in (".py", ".toml"))
    path = cache_folder() / "listings" / digest(study, str(width), *texts)
    with suppress(OSError):
        if text := path.read_text(encoding="utf-8"):
            return text
    text = _describe(study, width)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return text


def _describe(study: str, width: int) -> str:
    from raterlab.experiments import catalogue

    lines = []
    table = catalogue.list_studies(study)
    for (title, kind), rows in table.groupby(["study", "kind"], sort=False):
        if kind == "study":
            lines.append(textwrap.fill(f"{title}: {rows['about'].iloc[0]}", width))
            continue
        lines.append(f"  {kind}s")
        for name, default, about in rows[["name", "default", "about"]].itertuples(index=False):
            head = f"    {f'{name} = {default}' if default else name:<29} "
            wrapped = textwrap.fill(about, width, initial_indent=head, subsequent_indent=" " * 34)
            lines.append(wrapped or head.rstrip())
    return "\n".join([*lines, ""])
