"""TAGE mispredicts exactly as often as the model in tage_model.py."""

import random

import pytest

import missrate
from support import write
from tage_model import Tage
from test_predictors import as_text, drawn


def crowded():
    """More patterns than a small TAGE has entries for, so that the useful ones must age."""
    draw = random.Random(1)
    branches = []
    for _ in range(12):
        branches += [(draw.randrange(2), draw.random() < 0.5) for _ in range(200)] * 3
    return branches + [(0, draw.random() < 0.5) for _ in range(1500)]


def long_loops():
    """Only the longest histories reach from one end of the loop to the next."""
    draw = random.Random(2)
    branches = []
    for _ in range(6):
        coin = draw.random() < 0.5
        branches += [(0x40, coin), *[(0x51, True)] * 900, (0x62, coin)]
    return branches


@pytest.mark.parametrize(
    ("kib", "made", "rules"),
    [
        (1, crowded, {"alternate", "corrected", "aged"}),
        (3, lambda: drawn(5, 2000), {"corrected"}),
        (64, lambda: drawn(0, 2000) + long_loops(), {"corrected"}),
        (1024, lambda: drawn(7, 1000), {"corrected"}),
    ],
    ids=["crowded", "small", "long histories", "largest"],
)
def test_tage_mispredicts_as_its_model_does(kib, made, rules):
    branches, model = made(), Tage(kib)
    wrong = [model.guess_and_learn(address, taken) != taken for address, taken in branches]
    assert rules <= set(+model.rules_used)
    # Two differences could cancel out in one total, so the first half is compared too.
    for length in (len(branches) // 2, len(branches)):
        trace = write("branches.txt", as_text(branches[:length]))
        (row,) = missrate.run(trace, predictor=f"tage:{kib}").rows
        expected = {"Bc": length, "Bcm": sum(wrong[:length]), "predictor_bits": model.bits}
        assert {name: row[name] for name in expected} == expected
