"""The scored set: scenes that no default was chosen on, and real pictures."""

from functools import partial

import numpy as np
import pytest
import real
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


@pytest.fixture
def folder(public_files):
    if not real.is_present(public_files):
        pytest.skip("the data sets are absent")
    return public_files


@pytest.mark.parametrize(("name", "least"), [(real.MUSIC, 0.95), ("opencv/sudoku.png", 0.85)])
def test_real_lines(cpu, folder, name, least):
    assert min(scored.score_real_lines(partial(scored.gpubox_lines, cpu), folder, name)) >= least


@pytest.mark.parametrize("name", ["skimage/coins.png", "opencv/smarties.png"])
def test_real_circles(cpu, folder, name):
    precision, recall = scored.score_real_circles(partial(scored.gpubox_circles, cpu), folder, name)
    assert precision == 1 and recall >= 0.9


def test_real_skews(cpu, folder):
    precision, recall = scored.score_real_skews(partial(scored.gpubox_skew, cpu), folder)
    assert precision == 1 and recall >= 0.85
