import csv
import io

import pandas as pd
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from raterlab.harness.spreadsheet import unescape, write_csv


def written(table):
    stream = io.BytesIO()
    write_csv(table, stream)
    return stream.getvalue().decode()


@settings(max_examples=100)
@given(st.lists(st.text("'=+-@\t\r\n\",; a1é", max_size=5), min_size=1), st.floats(allow_nan=False))
def test_no_cell_is_a_formula_and_every_value_comes_back(ids, number):
    text = written(pd.DataFrame({"id": ids, "x": number}))
    _, *rows = csv.reader(io.StringIO(text, newline=""))
    cells = [cell for cell, _ in rows]
    assert all(cell[1:].isdigit() for cell in cells if cell.startswith("-"))
    assert not any(cell.startswith(tuple("=+@\t\r")) for cell in cells)
    assert unescape(pa.array(cells)).to_pylist() == ids
    assert {float(x) for _, x in rows} == {number}


def test_types_and_missing_values():
    table = pd.DataFrame(
        {
            "float": [-2.0, None],
            "count": pd.array([None, 3], "Int64"),
            "flag": [True, False],
            "label": pd.Categorical(["=a", None]),
            "mixed": [-0.5, "b"],
        }
    )
    header = "float,count,flag,label,mixed\n"
    assert written(table) == header + "-2.0,,True,'=a,-0.5\n,3,False,,b\n"
    assert written(table[:0]) == header
    assert written(pd.concat([table, table])).count("\n") == 5
