"""Lanes have no transcendental functions, so a polynomial stands in for each."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from arcwise.compute.jit import inlined
from arcwise.compute.lanes import Lanes, fma


def fit_polynomial(
    function: Callable[[np.ndarray], np.ndarray], stop: float, degree: int
) -> tuple[float, ...]:
    """A near-best polynomial on [0, stop], highest power first."""
    fit = Chebyshev.interpolate(function, degree, domain=[0, stop])
    return tuple(fit.convert(kind=Polynomial).coef[::-1].tolist())


@inlined
def polynomial(x: Lanes, coefficients: tuple[float, ...]) -> Lanes:
    """Evaluate what `fit_polynomial` gave."""
    value = fma(x, coefficients[0], coefficients[1])
    for k in range(2, len(coefficients)):
        value = fma(value, x, coefficients[k])
    return value
