import numpy as np
import pytest

from arcwise.compute.arrays import combination


@pytest.mark.parametrize("rows", [3, 600])
@pytest.mark.parametrize("cut", [np.s_[:], np.s_[:1], np.s_[:, ::-1]])
def test_a_combination_has_the_bits_of_its_twin(rng, rows, cut):
    (a, b), (x, y) = rng.normal(size=(2, rows, 1)), rng.normal(size=(2, rows, 19))
    np.testing.assert_array_equal(combination(a, x, b, y[cut]), a * x + b * y[cut])
