"""Simulated annotators, the Bayesian correction and `fuse`, through each interface."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import raterlab
from benchmarks.timing import Case, command
from raterlab.algorithms import continuous as c

RATE = 10
# Seconds, annotators and answers: a usual study, ten times that, and three hours.
SIZES = [(240, 10, 100), (2400, 10, 1000), (10_800, 30, 2000)]


def study(seconds: int, annotators: int, answers: int) -> tuple:
    rng = np.random.default_rng(seconds)
    truth = c.simulate_truth("plateaus", rng, duration=seconds)
    traces = c.simulate_traces(truth, annotators, rng, rate=RATE)
    start = rng.uniform(0, seconds - 3, (answers, 2)).round(1)
    questions = c.make_questions(start, start + 2)
    return truth, traces, questions, c.simulate_answers([truth], questions, rng, rate=RATE)


def arrays(seconds: int, truth, traces, questions, outcome) -> dict:
    rng = np.random.default_rng(0)
    clips = [c.find_consensus(traces, rate=RATE)]
    model = c.build_error_model(clips)
    belief = c.correct(model, questions, outcome)
    crowd = partial(c.add_faults, traces, rng, rate=RATE, random=1, inverted=1, gaps=0.1)
    return {
        "simulate_truth": partial(c.simulate_truth, "plateaus", rng, duration=seconds),
        "simulate_traces": partial(c.simulate_traces, truth, len(traces), rng, rate=RATE),
        "add_faults": crowd,
        "make_questions": partial(c.make_questions, questions.start, questions.end),
        "simulate_answers": partial(c.simulate_answers, [truth], questions, rng, rate=RATE),
        "screen_traces": partial(c.screen_traces, crowd(), rate=RATE),
        "find_consensus": partial(c.find_consensus, traces, rate=RATE),
        "build_error_model": partial(c.build_error_model, clips),
        "correct, with bands": lambda: c.correct(model, questions, outcome).bands,
        "choose_questions, a tenth more": partial(
            c.choose_questions, belief, outcome.size // 10, rng
        ),
    }


def tables(folder: Path, traces, questions, outcome) -> dict:
    wide = pd.DataFrame(traces.T).add_prefix("a").assign(time=np.arange(traces.shape[1]) / RATE)
    answers = pd.DataFrame(
        np.hstack([questions.start, questions.end]),
        columns=["left_start", "right_start", "left_end", "right_end"],
    ).assign(winner=np.where(outcome, "left", "right"))
    wide.to_csv(folder / "traces.csv", index=False)
    answers.to_csv(folder / "answers.csv", index=False)
    alone = partial(command, "fuse", folder / "traces.csv")
    return {
        "fuse(DataFrame)": partial(raterlab.fuse, wide),
        "fuse(DataFrame, answers)": partial(raterlab.fuse, wide, answers=answers),
        "fuse(DataFrame, table='agreement')": partial(raterlab.fuse, wide, table="agreement"),
        "raterlab fuse": alone,
        "raterlab fuse --answers": partial(alone, "--answers", folder / "answers.csv"),
        "raterlab fuse --ask 100": partial(
            alone, "--answers", folder / "answers.csv", "--ask", 100
        ),
    }


def _plan(pilot: Path) -> object:
    with tempfile.TemporaryDirectory() as out:
        return command("plan", "continuous", "--data", pilot, "--out", out)


def cases() -> Iterator[Case]:
    for size in SIZES:
        truth, traces, *answers = study(*size)
        with tempfile.TemporaryDirectory() as folder:
            jobs = tables(Path(folder), traces, *answers)
            if size == SIZES[-1]:
                jobs = {"raterlab fuse --answers": jobs["raterlab fuse --answers"]}
            else:
                jobs = arrays(size[0], truth, traces, *answers) | jobs
            if size == SIZES[0]:
                jobs["raterlab plan continuous"] = partial(_plan, Path(folder) / "traces.csv")
            for name, job in jobs.items():
                yield Case(name, traces.size, "values", job)
