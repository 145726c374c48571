"""Greedy choice of questions, trying each one out in full."""

import numpy as np


def greedy(design, covariance, loss, blur, count):
    def after(i):
        reach = covariance @ design[i]
        return covariance - np.outer(reach, reach) / (design[i] @ reach + blur[i])

    chosen = []
    for _ in range(count):
        left = [i for i in range(len(design)) if i not in chosen]
        chosen.append(min(left, key=lambda i: np.trace(loss @ after(i))))
        covariance = after(chosen[-1])
    return chosen
