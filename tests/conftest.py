import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)

# No deadline: the first example may wait for a kernel to compile.
settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

DATA = Path(__file__).parents[2] / "shared" / "data"
NO_DATA = "the public data sets are not beside the checkout"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skip is a failure, unless it is for data that really is absent."""
    report = yield
    excused = hasattr(report, "wasxfail") or (NO_DATA in str(report.longrepr) and not DATA.is_dir())
    if report.skipped and os.environ.get("RATERLAB_FORBID_SKIPS") and not excused:
        report.outcome, report.longrepr = "failed", f"May not be skipped: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets beside the checkout."""
    if not DATA.is_dir():
        pytest.skip(NO_DATA)
    return DATA


@pytest.fixture
def command(tmp_path):
    """Run the real command in a temporary folder, and check its exit status."""

    def run(*arguments, status=0, env=None):
        done = subprocess.run(
            [sys.executable, "-m", "raterlab", *map(str, arguments)],
            cwd=tmp_path,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stderr
        if status == 2:
            assert "Traceback" not in done.stderr
        return done

    return run
