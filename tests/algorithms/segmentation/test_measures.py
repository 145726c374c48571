import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import poisson

from raterlab.algorithms import segmentation as measures
from raterlab.algorithms.errors import InputError
from raterlab.algorithms.segmentation.person_measures import poisson_bits
from tests.algorithms.segmentation import reference_group_measures, reference_person_measures
from tests.algorithms.segmentation.groups import DURATION, quickly, seeds, some_group
from tests.algorithms.segmentation.reference_person_measures import rests

SMOOTH = {"duration": DURATION, "adjust": 0.2}


@quickly
@given(seeds)
def test_group_measures_match_the_reference(seed):
    group, other = some_group(seed), some_group(seed + 1)
    expected = reference_group_measures.peakiness(group, **SMOOTH)
    assert measures.peakiness(group, **SMOOTH) == pytest.approx(expected, rel=1e-9)
    expected = reference_group_measures.peak_to_peak(group, other, **SMOOTH)
    assert measures.peak_to_peak(group, other, **SMOOTH) == pytest.approx(expected, rel=1e-9)


@quickly
@given(seeds, st.booleans())
def test_person_measures_match_the_reference(seed, against_others):
    group, reference = some_group(seed), reference_person_measures
    against = some_group(seed + 1) if against_others else None
    pairs = [(person, against) for person in group] if against else rests(group)
    index = measures.agreement_index(group, duration=DURATION, against=against)
    assert index == pytest.approx([reference.agreement_index(*pair, DURATION) for pair in pairs])
    bits = measures.surprise_index(group, against=against, **SMOOTH)
    assert bits == pytest.approx([reference.surprise_index(*pair, **SMOOTH) for pair in pairs])
    rates = np.transpose(measures.detection(group, duration=DURATION, against=against))
    assert rates == pytest.approx(np.array([reference.detection(*p, DURATION) for p in pairs]))


def test_a_case_to_check_by_hand():
    group = [[1.2, 5.5], [1.9, 5.1], [1.0, 8.0], []]
    # The third person's bins hold 2 + 0 of the others' votes, and could hold from 0 to 4.
    index = measures.agreement_index(group, duration=10)
    assert index == pytest.approx([1, 1, 0.5, np.nan], nan_ok=True)
    # The rest of the first two average 4/3 bins, so one is normative; the third's has two tied.
    rates = measures.detection(group, duration=10)
    assert rates.hit_rate == pytest.approx([1, 1, 0.5, 0])
    assert rates.predictive_value == pytest.approx(2 * -0.210428, abs=1e-5)  # z(5/12)


def test_order_and_late_presses_do_not_matter():
    group = some_group(4, people=3)
    untidy = [[DURATION, *person[::-1], 1e15] for person in group]
    assert measures.peakiness(untidy, **SMOOTH) == measures.peakiness(group, **SMOOTH)


def test_a_lone_press_is_its_own_boundary():
    bits = measures.surprise_index([[7.75]], against=[[7.25], []], duration=10, adjust=0.1)
    assert bits == pytest.approx([-np.log2(1 - np.exp(-0.1))])


def test_a_collapsed_density_has_no_peakiness():
    assert np.isnan(measures.peakiness([[100.0, 100.6], [100.2, 100.7]], duration=273, adjust=0.1))


def test_one_person_has_nobody_to_agree_with():
    with pytest.raises(InputError, match="two people"):
        measures.agreement_index([[1, 2]], duration=10)


@pytest.mark.parametrize(
    ("k", "mean"), [(1, 0.01), (3, 3.0), (2, 40.0), (310, 10.0), (900, 1000.0)]
)
def test_poisson_tail_never_underflows(k, mean):
    expected = -logsumexp(poisson.logpmf(np.arange(k, 5000), mean)) / np.log(2)
    assert poisson_bits(k, mean) == pytest.approx(expected, rel=1e-6, abs=1e-11)


def test_debounce_measures_from_the_last_raw_press():
    assert measures.debounce([1.0, 1.3, 1.6, 2.1, 3.6, 4.1]).tolist() == [1.0, 2.1, 3.6, 4.1]
