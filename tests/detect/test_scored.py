"""The scored set, on scenes that no default was chosen on."""

import numpy as np
import scored

SEEDS = range(scored.HELD_OUT, scored.HELD_OUT + 12)


def test_lines(cpu):
    assert min(scored.score_lines(cpu, SEEDS)) >= 0.95


def test_circles(cpu):
    assert min(scored.score_circles(cpu, SEEDS)) >= 0.95


def test_skews(cpu):
    assert min(scored.score_skews(lambda page: scored.gpubox_skew(cpu, page), SEEDS)) >= 0.95


def test_pages(cpu):
    misses, errors = np.array(list(scored.score_pages(cpu, SEEDS[:6]))).T
    assert misses.max() <= 3 and errors.max() <= 0.02
