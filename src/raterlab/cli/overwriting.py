"""Refusals to save a result over what cannot be made again. Commands ask before they work."""

from pathlib import Path

from raterlab.algorithms.errors import InputError


def spare_inputs(output: Path | None, *inputs: Path | None) -> None:
    """Refuse an output that is one of the inputs, or a file in one of those folders."""
    if output is None or not output.is_file():
        return
    for source in inputs:
        if source and source.exists() and any(map(source.samefile, (output, output.parent))):
            raise InputError(f"{output} is an input, and would be lost. Give -o another name.")


def keep_out_of(folder: Path, output: Path | None) -> None:
    """In a folder with a file for each person, a result would pass for one more person."""
    if output and output.name != "-" and output.resolve().parent == folder.resolve():
        raise InputError(f"{output} would be read as data next time. Save it outside {folder}.")


def spare_answers(output: Path | None) -> None:
    """Refuse to put new questions over earlier ones that have been given a column of answers."""
    from raterlab.experiments.files import outcomes, read_tables

    if output is None or not output.is_file():
        return
    try:
        (table,) = read_tables(output, outcomes.ROLES)
    except InputError:
        return
    if found := table.find(outcomes.ROLES, None):
        column = next(iter(found.values()))
        raise InputError(
            f"{output} has answers under {column}, which would be lost. Give -o another name."
        )


def only_over_xml(path: Path | None) -> Path | None:
    """``check --junit study.py`` reads as a flag and a study, and must not replace that study."""
    if path and path.is_file() and path.suffix.lower() != ".xml":
        raise InputError(f"--junit would replace {path}. Give it a file that ends in .xml.")
    return path
