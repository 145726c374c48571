"""Tables of simulated presses."""

import numpy as np
import pandas as pd

from raterlab.algorithms.segmentation import Movie, Viewers, simulate_presses

BOUNDARIES = np.array([12.0, 31, 47, 66, 80, 101, 119, 133, 158, 170])


def press_table(people=10, *, movie="tea", shift=0, first=0, seed=0, salience=0.8, **viewers):
    film = Movie(180, BOUNDARIES + shift, np.full(len(BOUNDARIES), salience))
    population = Viewers(**{"lag": 0, "jitter": 0.5, "rate_spread": 0.1} | viewers)
    group = simulate_presses(film, people, np.random.default_rng([seed, first]), viewers=population)
    return pd.DataFrame(
        {"participant": f"p{first + i:02}", "movie": movie, "seconds": time}
        for i, times in enumerate(group)
        for time in times
    )
