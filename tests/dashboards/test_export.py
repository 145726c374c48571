from xml.etree import ElementTree

import altair as alt
import numpy as np
import pandas as pd
import pytest

from raterlab import InputError
from raterlab.dashboards.export import save_chart, specification
from tests.dashboards.awkward import SCRIPT

ROWS = pd.DataFrame({"item": [SCRIPT, "bell\a"], "score": [1.5e-20, np.inf]})
CHART = alt.Chart(ROWS).mark_bar().encode(x="count()", y=alt.Y("item").axis(labelLimit=0))


@pytest.mark.parametrize(("name", "start"), [("a.PDF", b"%PDF"), ("a.png", b"\x89PNG")])
def test_the_ending_picks_the_format(tmp_path, name, start):
    save_chart(CHART, tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_names_stay_text(tmp_path):
    save_chart(CHART, tmp_path / "a.svg")
    save_chart(CHART, tmp_path / "a.html")
    assert SCRIPT in ElementTree.parse(tmp_path / "a.svg").getroot().itertext()
    assert "<script>alert" not in (tmp_path / "a.html").read_text()


def test_data_keeps_its_size_and_has_no_row_limit():
    (rows,) = specification(CHART)["datasets"].values()
    assert [row["score"] for row in rows] == [1.5e-20, None]
    long = alt.Chart(pd.DataFrame({"x": range(6000)})).mark_tick().encode(x="x")
    assert [len(rows) for rows in specification(long)["datasets"].values()] == [6000]


def test_a_bad_ending_or_path_is_bad_input(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"End it in \.svg"):
        save_chart(CHART, tmp_path / "a.jpg")
    with pytest.raises(InputError, match="Cannot write"):
        save_chart(CHART, tmp_path / "file" / "a.svg")
