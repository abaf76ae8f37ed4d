import numpy as np
import pytest

from arcwise import Monitor, Sound
from tests.machines import Machine


@pytest.fixture(scope="session")
def pump():
    return Machine(3, rate=8000, knock=1)


@pytest.fixture(scope="session")
def monitor(pump):
    return Monitor().fit([Sound(pump.run(60, np.random.default_rng(1)), pump.rate)])
