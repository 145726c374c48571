"""The gate must catch each fault in gate_faults/, and pass each harmless change there."""

import os
import tomllib
from pathlib import Path

import pytest

from tests.package_copy import copy_package, edit

CHANGES = [
    pytest.param(path.stem, change, int(kind == "fault"), id=f"{path.stem}: {change['name']}")
    for path in sorted((Path(__file__).parent / "gate_faults").glob("*.toml"))
    for kind, changes in tomllib.loads(path.read_text()).items()
    for change in changes
]


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    """One copy for all changes, so that kernels which they do not reach compile only once."""
    return copy_package(tmp_path_factory.mktemp("faults"))


@pytest.mark.slow
@pytest.mark.parametrize(("study", "change", "status"), CHANGES)
def test_the_gate_judges_a_planted_change(command, copy, study, change, status):
    package, env = copy
    path = package / change["file"]
    original, times = path.read_bytes(), path.stat()
    edit(path, change["old"], change["new"])
    try:
        env = env | {"PYTHONDONTWRITEBYTECODE": "1"}
        done = command("check", study, "--workers", 0, status=status, env=env)
    finally:
        path.write_bytes(original)
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    # Caught by its numbers, not because the edit broke the code.
    assert "Traceback" not in done.stderr
    assert ("FAILED" if status else "passed") in done.stderr
