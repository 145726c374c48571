"""One signal from people's own traces, with their agreement and the next comparisons to ask."""

import logging
import os
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from raterlab.algorithms import continuous
from raterlab.algorithms.continuous.asking import MOST_QUESTIONS
from raterlab.algorithms.continuous.cleaning import Gaps
from raterlab.algorithms.continuous.comparisons import NO_QUESTIONS
from raterlab.algorithms.continuous.selection import trend_width
from raterlab.algorithms.errors import InputError, listing, unknown
from raterlab.experiments.continuous.excerpts import question_table, to_questions
from raterlab.experiments.continuous.fusers import Choices, Fused, Fusion, fuse_panels
from raterlab.experiments.continuous.panels import Panel, build_panels
from raterlab.experiments.continuous.read import read_answers, read_traces

log = logging.getLogger(__name__)

TABLES = ("signal", "annotators", "agreement")
MOST_ANSWERS = 1_000_000


def fuse(
    traces: Any,
    *,
    answers: Any = None,
    ask: int | None = None,
    table: Literal["signal", "annotators", "agreement"] = "signal",
    method: str = "correction",
    excerpt: float | None = None,
    anchors: Sequence[float] = (),
    lag: float | None = None,
    keep_all: bool = False,
    rate: float | None = None,
    gaps: Gaps = "mask",
    time_unit: str | None = None,
    columns: Mapping[str, str] | None = None,
    seed: int = 0,
    plot: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Fuse `traces` and any `answers`, each a path or a DataFrame, as ``raterlab fuse`` does.

    Returns ``time, value`` and, for the correction, ``se, low, high``, after ``clip`` if there are
    several. With `ask` it returns that many comparisons instead, and `table` picks the report on
    the annotators or on their agreement. ``attrs["learnt"]`` has the shared lag and rater's noise.
    """
    choices = Choices(method, keep_all, lag, excerpt, anchors)
    choices.check(compares=answers is not None or ask is not None)
    _check_output(table, ask, plot)
    panels = build_panels(
        read_traces(traces, columns=columns, time_unit=time_unit), rate=rate, gaps=gaps
    )
    questions, outcome = NO_QUESTIONS, np.empty(0)
    if answers is not None:
        answered = read_answers(answers)
        if len(answered) > MOST_ANSWERS:
            raise InputError(f"{len(answered):,} answers is over the limit of {MOST_ANSWERS:,}.")
        questions, outcome = to_questions(answered, panels), answered["outcome"].to_numpy(float)
    fusion = fuse_panels(panels, choices, questions, outcome)
    _report(panels, fusion, outcome.size)
    if ask is not None and fusion.ask:
        result = question_table(
            fusion.ask(ask, np.random.default_rng([seed, outcome.size])), panels
        )
    else:
        rows = {"signal": _signal, "annotators": _annotators, "agreement": _agreement}[table]
        result = _by_clip(list(map(rows, panels, fusion.clips)), panels)
    if plot is not None:
        _plot(panels, fusion, plot)
    result.attrs["learnt"] = fusion.learnt
    return result


def _check_output(table: str, ask: int | None, plot: str | os.PathLike[str] | None) -> None:
    if table not in TABLES:
        raise unknown("table", table, TABLES)
    if ask is not None and table != "signal":
        raise InputError(f"Ask for comparisons or for the {table} table, not both at once.")
    if ask is not None and not 1 <= ask <= MOST_QUESTIONS:
        raise InputError(f"ask must be from 1 to {MOST_QUESTIONS:,}, not {ask}.")
    if plot is not None:
        from raterlab.dashboards.export import check_ending

        check_ending(plot)


def _by_clip(parts: list[pd.DataFrame], panels: Sequence[Panel]) -> pd.DataFrame:
    if len(panels) == 1:
        return parts[0]
    table = pd.concat(parts, ignore_index=True)
    table.insert(0, "clip", np.repeat([p.clip for p in panels], list(map(len, parts))))
    return table


def _signal(panel: Panel, fused: Fused) -> pd.DataFrame:
    columns = {"time": panel.time.round(9), "value": fused.value}
    if fused.se is not None:
        band = continuous.Band(fused.value, fused.se)
        columns |= {"se": band.se, "low": band.low, "high": band.high}
    return pd.DataFrame(columns)


def _annotators(panel: Panel, fused: Fused) -> pd.DataFrame:
    """Everyone in the file. `correlation` is with the plain mean of the others who were used."""
    rows = np.arange(len(panel.traces))
    used = ~np.isin(rows, list(fused.left_out))
    present = ~np.isnan(panel.traces)
    own = np.where(present & used[:, None], panel.traces, 0)
    sums, counts = own.sum(axis=0), present[used].sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        others = ((sums - own[row]) / (counts - (present[row] & used[row])) for row in rows)
        correlation = list(map(continuous.pearson, panel.traces, others))
    table = pd.DataFrame(
        {
            "annotator": panel.annotators,
            "used": used,
            "reason": [fused.left_out.get(row, "") for row in rows.tolist()],
            "correlation": correlation,
            "lag": np.nan if fused.lags is None else fused.lags,
            "weight": np.nan if fused.weights is None else fused.weights,
            "missing": 1 - present.mean(axis=1),
            "note": [panel.notes.get(name, "") for name in panel.annotators],
        }
    )
    if not panel.dropped:
        return table
    dropped = pd.DataFrame(panel.dropped.items(), columns=["annotator", "reason"])
    return pd.concat([table, dropped.assign(used=False, note="")], ignore_index=True)


def _used(panel: Panel, fused: Fused) -> np.ndarray:
    return np.delete(panel.traces, list(fused.left_out), axis=0)


def _agreement(panel: Panel, fused: Fused) -> pd.DataFrame:
    """Among those who were used, as they rated: before any shift. Trends are read at about 1 Hz."""
    traces = _used(panel, fused)
    coarse = continuous.bin_means(traces, trend_width(panel.rate))
    tolerance = continuous.step_tolerance(coarse)
    measures = {
        name: pd.Series([measure(*pair) for pair in combinations(rows, 2)], dtype=float).mean()
        for name, measure, rows in (
            ("pearson", continuous.pearson, traces),
            ("ccc", continuous.ccc, traces),
            ("kendall_tau", continuous.kendall_tau, coarse),
        )
    }
    measures |= {
        "sda": continuous.mean_sda(coarse, tolerance=tolerance),
        "sda_kappa": continuous.mean_sda(coarse, tolerance=tolerance, corrected=True),
        "cronbach_alpha": continuous.cronbach_alpha(traces),
        "krippendorff_alpha": continuous.krippendorff_alpha(traces),
        "icc": continuous.icc(traces),
        "icc_mean": continuous.icc(traces, average=True),
    }
    return pd.DataFrame([{"annotators": len(traces), **measures}])


def _report(panels: Sequence[Panel], fusion: Fusion, answers: int) -> None:
    """Say who was left out and why, how well the rest agree, and what was learnt."""
    reasons: dict[str, list[str]] = {}
    used = 0
    for panel, fused in zip(panels, fusion.clips, strict=True):
        used += len(panel.traces) - len(fused.left_out)
        named = {panel.annotators[row]: why for row, why in fused.left_out.items()}
        for name, why in (dict.fromkeys(panel.dropped, "too short or empty") | named).items():
            where = f" in {panel.clip!r}" * (len(panels) > 1)
            reasons.setdefault(why, []).append(f"{name!r}{where}")
    for why, names in reasons.items():
        log.warning(f"Left out {len(names)} as {why}: {listing(names, most=6)}.")
    if not log.isEnabledFor(logging.INFO):
        return
    alphas = pd.Series(map(continuous.cronbach_alpha, map(_used, panels, fusion.clips)))
    alpha = f" Cronbach's alpha is {alphas.median():.2f}" if alphas.notna().any() else ""
    alpha += f" in the median clip of {len(panels)}" * (len(panels) > 1 and bool(alpha))
    total = used + sum(map(len, reasons.values()))
    log.info(
        f"Used {used} of {total} traces (--table annotators)."
        + f"{alpha} (--table agreement)." * bool(alpha)
    )
    if "rater_noise" in fusion.learnt:
        log.info(
            f"With {answers:,} answers, the annotators' lag is {fusion.learnt['lag']:.1f} s and the"
            f" rater's noise {fusion.learnt['rater_noise']:.2g}."
        )
    elif "lag" in fusion.learnt:
        log.info(
            f"Moved {fusion.learnt['lag']:.1f} s earlier than the median annotator (--lag). Errors"
            " that all of them share need comparisons to mend (--ask)."
        )


def _plot(panels: Sequence[Panel], fusion: Fusion, path: str | os.PathLike[str]) -> None:
    from raterlab.dashboards.continuous import MOST_CLIPS, MOST_POINTS, MOST_TRACES, fusion_chart
    from raterlab.dashboards.export import drawing, save_chart

    shown = {}
    for panel, fused in list(zip(panels, fusion.clips, strict=True))[:MOST_CLIPS]:
        stride = -(-panel.time.size // MOST_POINTS)
        rows = _annotators(panel, fused)[["annotator", "used"]][: len(panel.traces)][:MOST_TRACES]
        time = panel.time[::stride]
        traces = rows.loc[rows.index.repeat(time.size)].assign(
            time=np.tile(time, len(rows)), value=panel.traces[:MOST_TRACES, ::stride].ravel()
        )
        signal = _signal(panel, fused)
        if panel.truth is not None:
            signal["truth"] = panel.truth
        shown[panel.clip] = signal[::stride], traces
    with drawing():
        save_chart(fusion_chart(shown, len(panels)), path)
