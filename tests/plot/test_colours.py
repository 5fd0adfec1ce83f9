"""Variants that can share a plot have colours that every reader can tell apart."""

import itertools

import pytest

pytest.importorskip("pandas")
pytest.importorskip("matplotlib")

import numpy as np
from matplotlib.colors import to_rgb

from gpuchar_plot import style

pytestmark = pytest.mark.slow

# On linear RGB, from Machado, Oliveira and Fernandes (2009), at full severity.
VISIONS = {
    "normal": np.eye(3),
    "protanopia": [[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
    "deuteranopia": [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.01182, 0.04294, 0.968881]],
    "tritanopia": [[1.255528, -0.076749, -0.178779], [-0.078411, 0.930809, 0.147602], [0.004733, 0.691367, 0.3039]],
}
# Ottosson's Oklab, in which equal distances look alike.
TO_CONES = np.array([[0.41222, 0.53633, 0.05145], [0.21190, 0.68070, 0.10740], [0.08830, 0.28172, 0.62998]])
TO_OKLAB = np.array([[0.21045, 0.79362, -0.00407], [1.97800, -2.42859, 0.45059], [0.02590, 0.78277, -0.80868]])
LEAST_DISTANCE = 0.07  # the closest two of Okabe and Ito's eight colours are 0.076 apart, under deuteranopia


def as_seen(colour, vision):
    encoded = np.array(to_rgb(colour))
    linear = np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    return TO_OKLAB @ np.cbrt(TO_CONES @ np.clip(VISIONS[vision] @ linear, 0, 1))


def confused(colours):
    return [
        (vision, first, second)
        for vision in VISIONS
        for first, second in itertools.combinations(colours, 2)
        if np.linalg.norm(as_seen(colours[first], vision) - as_seen(colours[second], vision)) < LEAST_DISTANCE
    ]


@pytest.fixture(scope="module")
def variants(gpuchar):
    suites = ("sweep", "spill", "nested", "pipeline")
    return {suite: [row["variant"] for row in gpuchar.records("list", suite) if "variant" in row] for suite in suites}


def test_the_measure_finds_a_pair_that_only_some_readers_confuse():
    assert [vision for vision, *_ in confused({"red": "#d62728", "green": "#2ca02c"})] == ["deuteranopia"]


def test_the_colours_are_of_the_variants_that_there_are(variants):
    assert set(style.VARIANT_COLOURS) | set(style.BORROWED_COLOURS) == set().union(*variants.values())


def test_the_variants_of_a_suite_differ_from_each_other_and_from_a_users(variants):
    for names in variants.values():
        own = [style.BORROWED_COLOURS.get(name, name) for name in names]
        assert confused({name: style.colour(name) for name in own} | dict(enumerate(style.USERS_COLOURS))) == []
    assert style.colour("my-schedule") in style.USERS_COLOURS


def test_the_colours_of_stages_and_gpus_differ():
    assert confused(dict(enumerate(style.PALETTE))) == []
