"""The film study of Booth and Narayanan (2024), from their regions and from their raw logs.

``python -m benchmarks.evidence.continuous_films FOLDER``, where FOLDER holds movie/.
"""

import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from raterlab.algorithms import continuous as c
from raterlab.experiments.continuous.panels import Panel, build_panels
from raterlab.experiments.continuous.read import read_traces

AGGREGATES = ("max", "min", "mean", "median", "sum")
METHODS = {
    "t-STE (the paper's method)": {"embedding": "tste", "keep_shape": False},
    "Bradley-Terry": {"embedding": "bradley_terry", "keep_shape": False},
    "Bradley-Terry, shape kept": {"embedding": "bradley_terry", "keep_shape": True},
}


@dataclass(frozen=True)
class Films:
    """The authors' baselines and regions, with the answers renumbered on through the clips."""

    clips: dict[str, c.Segmented]
    regions: pd.DataFrame
    answers: pd.DataFrame
    film_of: pd.Series
    ratings: pd.Series

    def by_film(self, signals: dict[str, np.ndarray]) -> list[np.ndarray]:
        return [
            np.concatenate([s for clip, s in signals.items() if self.film_of[clip] == film])
            for film in self.ratings.index
        ]

    def fuse(self, answers: pd.DataFrame, **options) -> list[np.ndarray]:
        signals = c.ordinal_signal(list(self.clips.values()), *sides(answers), **options)
        return self.by_film(dict(zip(self.clips, signals, strict=True)))

    def baseline(self) -> list[np.ndarray]:
        return self.by_film({name: clip.baseline for name, clip in self.clips.items()})


def sides(answers: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return answers["more"].to_numpy(), answers["less"].to_numpy(), np.ones(len(answers))


def load(folder: Path) -> Films:
    movie = folder / "movie"
    regions = pd.read_csv(movie / "flat_regions.csv").sort_values(["clip", "start_s"])
    number = pd.Series(np.arange(len(regions)), regions["region"])
    answers = pd.read_csv(movie / "comparisons.csv")
    answers = answers.assign(less=answers["less"].map(number), more=answers["more"].map(number))
    clips = {}
    for name, rows in pd.read_csv(movie / "ground_truths.csv.gz").groupby("clip"):
        spans = regions.loc[regions["clip"] == name, ["start_s", "end_s"]].to_numpy(int)
        baseline = rows.set_index("time_s")["baseline"]
        seconds = np.arange(max(baseline.index.max(), spans.max(initial=0)) + 1)
        clips[name] = c.Segmented(baseline.reindex(seconds).to_numpy(), spans, np.empty(0, bool))
    film_of = pd.read_csv(movie / "clips.csv", index_col="clip")["film"]
    ratings = pd.read_csv(movie / "film_ratings.csv", index_col="film")["violence_rating"]
    return Films(clips, regions, answers, film_of, ratings)


def raw_panels(folder: Path, **options) -> list[Panel]:
    return build_panels(read_traces(folder / "movie" / "pagan_raw.csv.gz"), **options)


def from_answers(films: Films) -> None:
    for embed in (c.embed_tste, c.embed_bradley_terry):
        values = embed(*sides(films.answers), len(films.regions))
        print(
            f"{embed.__name__} against theirs: {c.spearman(values, films.regions['embedding']):.5f}"
        )
    _print_scores("their baseline", films.baseline(), films)
    rng = np.random.default_rng(0)
    for name, options in METHODS.items():
        _print_scores(name, films.fuse(films.answers, **options), films)
    paper = next(iter(METHODS.values()))
    batches = [films.fuse(films.answers.query(f"batch <= {b}"), **paper) for b in range(1, 5)]
    print("max by batch:", np.round([c.rating_correlation(b, films.ratings) for b in batches], 2))
    print("stability:", np.round(list(map(c.stability, batches, batches[1:])), 3))
    draws = (films.answers.sample(frac=1, replace=True, random_state=rng) for _ in range(200))
    scores = [c.rating_correlation(films.fuse(draw, **paper), films.ratings) for draw in draws]
    print("max, answers resampled:", pd.Series(scores).round(2).value_counts().to_dict())


def from_logs(folder: Path, films: Films) -> None:
    started = time.perf_counter()
    panels = raw_panels(folder)
    found = {panel.clip: c.find_regions(panel.traces, rate=panel.rate) for panel in panels}
    print(
        f"logs to regions: {len(found)} clips, "
        f"{sum(len(p.annotators) for p in panels)} traces kept, "
        f"{sum(len(p.dropped) for p in panels)} dropped, "
        f"{sum(clip.inliers.sum() for clip in found.values())} inliers, "
        f"{sum(len(clip.regions) for clip in found.values())} regions "
        f"(theirs: {films.regions['clip'].isin(found).sum()}), "
        f"{time.perf_counter() - started:.1f} s"
    )
    for corrected in (True, False):
        constant = kept = 0
        for panel in panels:
            agreement = c.warped_agreement(panel.traces, rate=panel.rate, corrected=corrected)
            still = np.nanmin(panel.traces, axis=1) == np.nanmax(panel.traces, axis=1)
            constant, kept = (
                constant + still.sum(),
                kept + still[c.spectral_inliers(agreement)].sum(),
            )
        print(f"{'kappa' if corrected else 'plain SDA'} keeps {kept} of {constant} constant traces")
    baselines = {name: clip.baseline for name, clip in found.items()}
    _print_scores("our aligned mean", films.by_film(baselines), films)
    for gaps in ("mask", "hold"):
        means = {panel.clip: c.plain_mean(panel.traces) for panel in raw_panels(folder, gaps=gaps)}
        _print_scores(f"plain mean of all traces, gaps: {gaps}", films.by_film(means), films)


def _print_scores(name: str, signals: list[np.ndarray], films: Films) -> None:
    scores = (
        f"{by} {c.rating_correlation(signals, films.ratings, by=by):.2f}" for by in AGGREGATES
    )
    print(f"{name}: {', '.join(scores)}")


if __name__ == "__main__":
    data = Path(sys.argv[1])
    study = load(data)
    from_answers(study)
    from_logs(data, study)
