import raterlab
from raterlab.dashboards.export import specification
from raterlab.dashboards.figures import to_svg
from raterlab.experiments.segmentation.pictures import pictures
from tests.experiments.segmentation.tables import press_table


def drawn(chart):
    svg = to_svg(specification(chart))
    return svg.decode() if isinstance(svg, bytes) else svg


def test_a_crowd_is_thinned_and_the_chart_says_so():
    svg = drawn(raterlab.agree(press_table(150), permutations=39).chart())
    assert "100 of 150 viewers" in svg
    assert "Beats chance" in svg


def test_the_paper_preset_redraws_its_figures(tmp_path):
    tables = raterlab.run(
        "segmentation",
        preset="paper",
        settings={"n": [2, 8, 16, 32], "grain": "coarse", "movie": 1},
        replicates=20,
        out=tmp_path,
        workers=0,
        report=False,
        publish=False,
    )
    charts = {picture.name: picture.chart for picture in pictures(tables)}
    assert len([name for name in charts if name.startswith("figure_")]) == 4
    assert "True boundary" in drawn(charts["presses"])
    assert "t_est (SDs)" in drawn(charts["effect_sizes"])
    svg = drawn(charts["figure_5_agreement_index"])
    assert all(text in svg for text in ("Same movie", "Random presses", ">^<"))
