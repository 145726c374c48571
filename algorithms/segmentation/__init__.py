"""Event segmentation: how well viewers agree on where one event ends and the next begins.

The measures are those of Sasmita and Swallow (2022). A *group* is one array of press times, in
seconds, per person. Presses from `duration` on are left out; nothing is debounced unless you ask.
"""

from raterlab.algorithms.segmentation.bandwidth import sheather_jones
from raterlab.algorithms.segmentation.boundaries import peak_significance
from raterlab.algorithms.segmentation.compare import compare_groups
from raterlab.algorithms.segmentation.density import normative_boundaries
from raterlab.algorithms.segmentation.group_measures import group_density, peak_to_peak, peakiness
from raterlab.algorithms.segmentation.person_measures import (
    agreement_index,
    detection,
    surprise_index,
)
from raterlab.algorithms.segmentation.presses import debounce
from raterlab.algorithms.segmentation.simulate import (
    Movie,
    Viewers,
    simulate_movie,
    simulate_presses,
)

__all__ = [
    "Movie",
    "Viewers",
    "agreement_index",
    "compare_groups",
    "debounce",
    "detection",
    "group_density",
    "normative_boundaries",
    "peak_significance",
    "peak_to_peak",
    "peakiness",
    "sheather_jones",
    "simulate_movie",
    "simulate_presses",
    "surprise_index",
]
