import numpy as np
import pytest

from benchmarks.evidence import continuous_films
from raterlab.algorithms import continuous as c
from tests.algorithms.continuous.panels import needs_compiler, plateaus

TIME = np.arange(500) / 5


@pytest.fixture(scope="module")
def films(shared):
    return continuous_films.load(shared / "continuous")


def test_answers_repair_a_valuation_error_that_all_annotators_share():
    truth = plateaus(TIME)
    wrong = np.interp(TIME, [15, 20, 35, 40, 55, 62, 80, 85], [0, 1, 1, 0.7, 0.7, 0.9, 0.9, 0.5])
    clip = c.find_regions([wrong, np.append(wrong[:2], wrong[:-2]), 0 * wrong], rate=5)
    assert list(clip.inliers) == [True, True, False]
    expected = [[0, 15], [20, 35], [40, 55], [62, 80], [85, 100]]
    np.testing.assert_allclose(TIME[clip.regions], expected, atol=1.01)
    levels = c.region_means(truth, clip.regions)
    left, right = c.draw_pairs(5, 10, np.random.default_rng(0))
    (signal,) = c.ordinal_signal([clip], left, right, levels[left] > levels[right])
    assert c.pearson(signal, truth) > 0.97 > 0.8 > c.pearson(clip.baseline, truth)


@needs_compiler
def test_a_long_recording_is_fitted_in_pieces_without_seams():
    truth = np.tile(plateaus(np.arange(100)), 25)
    assert len(c.find_regions([truth], rate=1).regions) == 125
    steady = np.repeat([0.0, 1.0], [300, 2200])
    assert len(c.find_regions([steady], rate=1).regions) == 2


@pytest.mark.parametrize("panel", [[[1.0]], [[2, 2, 2]], [[1, np.nan, 3], [np.nan] * 3]])
def test_with_nothing_to_compare_the_baseline_comes_back(panel):
    clip = c.find_regions(panel, rate=1)
    np.testing.assert_array_equal(c.ordinal_signal([clip], [], [], [])[0], panel[0])


@needs_compiler
@pytest.mark.parametrize("embed", [c.embed_tste, c.embed_bradley_terry])
def test_the_film_regions_are_ranked_as_the_authors_rank_them(films, embed):
    values = embed(*continuous_films.sides(films.answers), len(films.regions))
    assert c.spearman(values, films.regions["embedding"]) > 0.99


@needs_compiler
def test_the_films_peaks_follow_their_ratings_only_after_deforming(films):
    signals = films.fuse(films.answers, embedding="tste", keep_shape=False)
    assert c.rating_correlation(signals, films.ratings) == pytest.approx(0.9)
    assert c.rating_correlation(films.baseline(), films.ratings) == pytest.approx(0.15, abs=0.005)
