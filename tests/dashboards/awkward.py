"""A study in which every name is one that could be mistaken for code."""

import raterlab
from tests.harness import toy

SCRIPT = "</script><script>alert(1)</script>"
METHODS = [SCRIPT, "a=\"b\" 'c'", "@home/away", "評価者 ü", "back\\"]
METRICS = ["recall@5 [a.b]", "../50% = 'x'\\"]
LEVELS = ["<b>x</b> & datum.value", 'Ω/"q"\\']


def score(data, estimate):
    return dict(zip(METRICS, [estimate**2, estimate], strict=True))


def broken(data, rng):
    raise ValueError("<img src=x onerror=alert(2)>")


STUDY = toy.changed(
    name="it's </title> a/b",
    methods={**dict.fromkeys(METHODS, toy.noisy), "broken": broken},
    score=score,
    grid={"spread": [0.5, 1.0, 1.5, 2.5], "name": LEVELS},
    replicates=4,
    metrics={METRICS[0]: raterlab.Metric("lower", label='"Recall" <i>\\')},
    curves=[raterlab.Curve(METRICS[0], "spread", targets=[0.5])],
)
