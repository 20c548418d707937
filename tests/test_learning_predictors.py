"""The perceptron against a model, and TAGE on streams whose best result is known."""

import random

import pytest

from missrate.model.machine import Machine
from missrate.model.predictor import parse_predictor
from missrate.tools.tracer import build
from missrate.tools.tracer.findings import Document, Findings
from missrate.tools.tracer.plan import Plan
from support import rows, run, write
from test_predictors import as_text, drawn

A, B, C = 0x401003, 0x40101A, 0x401021


def mispredicts(branches, *names):
    first, *rivals = (parse_predictor(name, "") for name in names)
    plan = Plan(Machine(predictor=first), rivals=rivals, source="branches")
    printed = run(build.simulator(), *plan.simulator_words(), input=as_text(branches).encode())
    document = Document.model_validate_json(printed)
    return [Findings(plan, document, n).profile().counts["Bcm"] for n in range(len(names))]


def once_warm(rounds, name="tage:64"):
    """Mispredicts in the later half of the rounds."""
    (early,) = mispredicts([b for each in rounds[: len(rounds) // 2] for b in each], name)
    (total,) = mispredicts([b for each in rounds for b in each], name)
    return total - early


def coins(seed, count, share=0.5):
    draw = random.Random(seed)
    return [draw.random() < share for _ in range(count)]


def perceptron_model(branches, row_count, length):
    table = [[0] * (length + 1) for _ in range(row_count)]
    history, wrong = [-1] * length, 0
    for address, taken in branches:
        weights, inputs, outcome = table[address % row_count], [1, *history], 1 if taken else -1
        vote = sum(w * x for w, x in zip(weights, inputs, strict=True))
        missed = (vote >= 0) != taken
        if missed or abs(vote) <= int(1.93 * length + 14):
            weights[:] = [
                max(-127, min(127, w + outcome * x)) for w, x in zip(weights, inputs, strict=True)
            ]
        history, wrong = [outcome, *history[:-1]], wrong + missed
    return wrong


@pytest.mark.parametrize(
    ("kib", "row_count", "length"), [(1, 63, 15), (5, 159, 31), (16, 341, 47), (64, 1023, 63)]
)
def test_the_perceptron_mispredicts_as_its_model_does(kib, row_count, length):
    for seed in range(4):
        branches = drawn(seed, 5000)
        expected = perceptron_model(branches, row_count, length)
        assert mispredicts(branches, f"perceptron:{kib}") == [expected]


def test_tage_learns_the_xor_of_two_outcomes_and_the_perceptron_cannot():
    pairs = zip(coins(1, 8000), coins(2, 8000), strict=True)
    rounds = [[(A, a), (B, b), (C, a != b)] for a, b in pairs]
    # Of 4,000 rounds, half of A's and B's are lost whatever is done.
    assert once_warm(rounds) == pytest.approx(4000, rel=0.05)
    assert once_warm(rounds, "perceptron:64") == pytest.approx(6000, rel=0.1)


@pytest.mark.parametrize("trips", [2, 17, 64, 300, 1500, 3000])
def test_tage_learns_where_a_long_loop_ends(trips):
    assert once_warm([[(A, True)] * (trips - 1) + [(A, False)]] * 120) == 0


def test_tage_learns_a_loops_end_though_its_body_is_random():
    def body(seed):
        return [b for coin in coins(seed, 30) for b in [(A, coin), (B, True)]]

    ending = [[*body(seed)[:-1], (B, False)] for seed in range(2000)]
    endless = [body(seed) for seed in range(2000)]
    # The same coins are lost in both, give or take 120. To miss each end would add 1,000.
    assert once_warm(ending) - once_warm(endless) < 400


@pytest.mark.parametrize("period", [5, 32, 100, 1000])
def test_tage_learns_any_pattern_that_repeats(period):
    rounds = [[(A, taken) for taken in coins(period, period)]] * 100
    assert once_warm(rounds) <= 50 * period // 1000


@pytest.mark.parametrize(
    ("name", "distance"),
    [("tage:64", 10), ("tage:64", 100), ("tage:64", 300), ("perceptron:64", 60)],
)
def test_a_branch_that_repeats_a_distant_one_is_learnt(name, distance):
    rounds = [[(A, a), *[(B, True)] * distance, (C, a)] for a in coins(4, 1000)]
    # Half of A's 500 are lost. To lose half of C's too would make 500.
    assert once_warm(rounds, name) == pytest.approx(250, abs=45)


@pytest.mark.parametrize("name", ["tage:1", "tage:64", "perceptron:1", "perceptron:64"])
def test_a_coin_is_not_foreseen(name):
    (wrong,) = mispredicts([(A, taken) for taken in coins(5, 40_000)], name)
    assert wrong == pytest.approx(20_000, abs=400)  # four standard deviations


def test_tage_does_not_chase_the_noise_of_a_branch_that_leans():
    outcomes = coins(6, 50_000, 0.8)
    (wrong,) = mispredicts([(A, taken) for taken in outcomes], "tage:64")
    assert 0.99 < wrong / outcomes.count(False) < 1.1


def test_more_storage_holds_more_branches():
    draw = random.Random(7)
    program = [(0x400000 + draw.randrange(1 << 20), draw.random() < 0.5) for _ in range(4000)]
    for kind in ("tage", "perceptron"):
        small, middle, large = mispredicts(program * 20, *(f"{kind}:{k}" for k in (1, 8, 64)))
        assert small > middle > large


def test_storage_fills_the_budget_and_never_passes_it():
    sizes = [*range(1, 18), 63, 64, 100, 1023, 1024]
    names = [f"{kind}:{kib}" for kind in ("tage", "perceptron") for kib in sizes]
    found = rows(f"run --predictor {','.join(names)}", write("t.txt", "40 t\n"))
    bits = {row["predictor"]: int(row["predictor_bits"]) for row in found}
    for name in names:
        budget = 8192 * int(name.split(":")[1])
        assert 0.98 * budget < bits[name] <= budget, name
    assert bits["perceptron:64"] == 1023 * 64 * 8 + 63
    tagged, base, history, registers = 28_131 * (11 + 3 + 1), 10_922 * 3, 2000 * 2, 5 + 10
    corrector = 585 * (16 + 12) + 8192 * 6
    assert bits["tage:64"] == tagged + base + history + registers + corrector
