"""On a first run, later sweeps get ready while the first one runs."""

import pytest

from tests.faults.rig import until

LATER = """
import logging

import raterlab


def simulate(rng):
    logging.getLogger("raterlab.algorithms.jit").info("Compiling for the later study.")


STUDY = raterlab.Study(
    name="later",
    simulate=simulate,
    methods={"zero": lambda data, rng: 0},
    score=lambda data, estimate: {"value": estimate},
)
"""


@pytest.mark.slow
def test_a_later_study_is_warmed_up_and_its_message_is_shown_once(rig):
    later, cache = rig.home / "later.py", rig.folder / "cache"
    later.write_text(LATER)
    driver = rig.slow_driver(later, "--workers", 2, env={"RATERLAB_CACHE": str(cache)})
    driver.says("Compiling for the later study.")
    until(lambda: list(cache.glob("warmed/*")), "the warm-up's end")
    assert not list(rig.out.glob("later*"))
    rig.finish(driver)
    assert driver.output.count("Compiling for the later study.") == 1
