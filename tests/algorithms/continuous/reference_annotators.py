"""A person who is exactly late and overshoots, and has no other fault."""

import numpy as np


def late_and_overshooting(truth, samples_late, overshoot, travel):
    seen = np.concatenate([np.full(samples_late, truth[0]), truth])[: len(truth)]
    direction, trace = 0.0, []
    for now, change in zip(seen, np.diff(seen, prepend=seen[0]), strict=True):
        direction = np.clip(direction + change / travel, -1, 1)
        trace.append(np.clip(now + overshoot * direction, 0, 1))
    return np.array(trace)
