"""A copy of the package that a test may edit."""

import shutil
from pathlib import Path

import raterlab


def copy_package(folder):
    """The copy's folder, and the environment in which Python imports it instead."""
    package = folder / "copy" / "raterlab"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(raterlab.__file__).parent, package, ignore=ignore)
    return package, {"PYTHONPATH": str(package.parent), "RATERLAB_CACHE": str(folder / "cache")}


def edit(path, old, new):
    text = path.read_text()
    assert text.count(old) == 1, f"{old!r} should occur once in {path.name}"
    path.write_text(text.replace(old, new))
