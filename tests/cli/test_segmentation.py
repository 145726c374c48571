from io import StringIO

import pandas as pd

from tests.experiments.segmentation.tables import press_table


def test_agree_prints_measures_and_loads_no_heavy_library(command, tmp_path):
    press_table().to_csv(tmp_path / "presses.csv", index=False)
    done = command("agree", "presses.csv", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "agreement_index" in set(pd.read_csv(StringIO(done.stdout))["measure"])
    assert "normative boundaries beat chance" in done.stderr
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numba" in loaded
    assert not loaded & {"dask", "mlflow", "altair", "scipy.stats"}


def test_agree_saves_a_table_and_a_chart(command, tmp_path):
    press_table(movie="a=b </script>").to_csv(tmp_path / "presses.csv", index=False)
    options = ["--table", "people", "--duration", "a=b </script>=180"]
    command("agree", "presses.csv", *options, "-o", "people.csv", "--plot", "presses.svg")
    assert len(pd.read_csv(tmp_path / "people.csv")) == 10
    assert "a=b &lt;/script&gt;" in (tmp_path / "presses.svg").read_text()


def test_agree_names_bad_input(command, tmp_path):
    press_table(1).to_csv(tmp_path / "one.csv", index=False)
    said = command("agree", "one.csv", status=2).stderr
    assert "one.csv: this needs at least 2 participants" in said
    assert "MOVIE=SECONDS" in command("agree", "one.csv", "--duration", "long", status=2).stderr
