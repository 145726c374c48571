"""The pictures of a segmentation sweep, and the example presses that the first one shows."""

from collections.abc import Iterator, Sequence

import pandas as pd

from raterlab.experiments.segmentation.agreement import Agreement, Part
from raterlab.experiments.segmentation.findings import SPOKEN, measure_name
from raterlab.experiments.segmentation.sample import MEASURES
from raterlab.harness.study import Picture
from raterlab.harness.tables import Tables

EXAMPLE = ("presses", "density", "boundaries")
REPLICATES_AS_DOTS = 6


def example_tables(parts: Sequence[Part]) -> dict[str, pd.DataFrame]:
    example = Agreement(parts, 199, 199, 0)
    return {f"example_{name}": getattr(example, name) for name in EXAMPLE}


def pictures(tables: Tables) -> Iterator[Picture]:
    from raterlab.dashboards import segmentation as charts

    extras = tables.extras
    if "example_presses" in extras:
        truth = extras.get("example_truth")
        yield Picture(
            "presses",
            "Presses under their density",
            f"Each row is one {'viewer' if truth is None else 'simulated viewer'}. Dots mark the "
            "boundaries, and chance reaches the dashed line anywhere in only 5% of groups.",
            charts.press_chart(*(extras[f"example_{name}"] for name in EXAMPLE), truth=truth),
        )
    # With further factors, the report's own faceted curves show the same means more clearly.
    if "effects" not in extras or extras["effects"].columns[0] != "measure":
        return
    effects = extras["effects"]
    if effects["t_est"].notna().any():
        yield Picture(
            "effect_sizes",
            "When each measure stands out",
            "The gap between viewers of the same movie and each comparison, in pooled SDs (t_est). "
            "The minimum size is the first above the dashed critical value.",
            charts.effect_chart(effects, {name: measure_name(name) for name in SPOKEN}),
        )
    if tables.manifest.fixed.get("scheme") == "paper":
        yield from _published_figures(tables)


def _published_figures(tables: Tables) -> Iterator[Picture]:
    from raterlab.dashboards.segmentation import measure_chart

    effects, found, results = tables.extras["effects"], tables.findings, tables.results
    dots = results[results["replicate"] < REPLICATES_AS_DOTS]
    dots = dots.assign(**{k: v for k, v in tables.manifest.fixed.items() if k in ("grain", "n")})
    dots = dots.rename(columns={"method": "condition"})
    for figure, measure in enumerate(list(MEASURES)[:4], start=3):
        if len(own := effects[effects["measure"] == measure]):
            yield Picture(
                f"figure_{figure}_{measure}",
                f"{MEASURES[measure].label}, as in the paper's Figure {figure}",
                "Large marks are means, bars hold the middle 95% of resampled groups, and small "
                "dots are a few of those groups. A caret marks the elbow.",
                measure_chart(
                    own,
                    dots.loc[dots["metric"] == measure, ["grain", "condition", "n", "value"]],
                    found[(found["measure"] == measure) & (found["finding"] == "elbow")],
                    MEASURES[measure],
                ),
            )
