import numpy as np
import pytest

import raterlab
from raterlab.algorithms.segmentation.chance import beats_chance
from raterlab.algorithms.segmentation.pilot import Population, fit_pilot, stability
from raterlab.algorithms.segmentation.simulate import watch
from tests.experiments.segmentation.tables import press_table


@pytest.fixture
def plan(tmp_path):
    return lambda **options: raterlab.plan("segmentation", out=tmp_path, workers=0, **options)


def test_the_planned_budget_is_the_smallest_that_meets_the_target(plan):
    population, rng = Population(200.0, 10.0, 0.4, 1.0, 0.3), np.random.default_rng(5)
    budgets = plan(settings=population._asdict(), price=12).budgets.set_index("goal")
    movie, viewers = population.build()

    def power(n):
        return np.mean([beats_chance(watch(movie, n, viewers, rng), 200, rng) for _ in range(300)])

    def stable(n):
        pairs = ([watch(movie, n, viewers, rng) for _ in "ab"] for _ in range(100))
        return np.mean([stability(*pair, 200) for pair in pairs])

    for goal, achieved in (("power", power), ("stability", stable)):
        n = budgets.loc[goal, "budget"]
        assert achieved(int(0.8 * n)) < 0.8 < achieved(int(1.2 * n))
        assert budgets.loc[goal, "cost"] == 12 * n


def test_the_fit_recovers_a_population():
    population, rng = Population(300.0, 20.0, 0.6, 1.0, 0.4), np.random.default_rng(0)
    movie, viewers = population.build()
    fits = fit_pilot(watch(movie, 200, viewers, rng), 300.0, rng)
    assert fits["fitted"] == pytest.approx(population, rel=0.25)
    assert fits["weak"].hit_rate < fits["fitted"].hit_rate < fits["strong"].hit_rate


def test_a_small_pilot_leaves_more_doubt_and_plans_beyond_itself(plan):
    small, large = (
        plan(data=press_table(people, salience=0.5), target={"stability": 0.9}).budgets.iloc[0]
        for people in (5, 60)
    )
    assert small["low"] < large["low"] <= large["budget"] <= large["high"] < small["high"]
    assert small["budget"] > 5


def test_viewers_who_do_not_agree_cannot_reach_a_target(plan):
    found = plan(settings={"hit_rate": 0, "most_viewers": 32})
    assert np.isinf(found.budgets["budget"]).all()
    assert found.sentences[0].startswith("Unreachable")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": press_table(3)}, "at least 4 participants"),
        ({"target": {"power": 80}}, "at most 1"),
        ({"target": {"r2": 0.9}}, "stability"),
        ({"settings": {"presses": 1e9}}, "too many"),
    ],
)
def test_bad_questions_are_named(plan, options, message):
    with pytest.raises(raterlab.InputError, match=message):
        plan(**options)
