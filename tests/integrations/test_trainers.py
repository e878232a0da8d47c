import pytest

from tests.support import example, means_of


@pytest.mark.parametrize("name", ["with_torchrl.py", "with_rllib.py"])
def test_a_trainer_learns(name):
    means = means_of(example(name, 10_000))
    assert means["trained"] > means["random"] + 0.2
