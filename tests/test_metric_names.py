"""What is said of a metric that cannot be worked out."""

import pytest

from missrate.analysis import figures, metric


@pytest.mark.parametrize(
    "typed, said",
    [
        ("speed", "Choose from: cycles, instructions"),
        ("cycels", "Did you mean cycles?"),
        ("cycles / Ir", "cycles is modelled, and only counts"),
    ],
)
def test_the_message_knows_of_cycles(typed, said):
    for check in (figures.check, metric.check):
        with pytest.raises(ValueError) as refusal:
            check(typed)
        assert said in str(refusal.value)
