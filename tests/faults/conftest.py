from contextlib import closing

import pandas as pd
import pytest

import raterlab
from tests.faults.rig import STUDY, Rig, numbers


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    out = tmp_path_factory.mktemp("undisturbed")
    tables = raterlab.run(STUDY, out=out, workers=0, report=False, publish=False)
    return numbers(pd.read_parquet(tables.folder / "results.parquet"))


@pytest.fixture
def rig(tmp_path, undisturbed):
    with closing(Rig(tmp_path, undisturbed)) as rig:
        yield rig
