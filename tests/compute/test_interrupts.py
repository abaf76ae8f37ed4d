"""Ctrl-C is a KeyboardInterrupt, whatever was running."""

import signal

import numpy as np
import pytest

from arcwise.errors import interruptible
from arcwise.models.monitor._stretches import pool


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="there is no timer that signals")
def test_ctrl_c_in_a_kernel_that_returns_several_arrays():
    arguments = np.ones((2000, 100), np.float32), np.arange(1000), 1000, np.zeros(100, bool)
    pool(*arguments)

    def interrupted():
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
        while True:
            pool(*arguments)

    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), interruptible():
            interrupted()
    finally:
        signal.signal(signal.SIGVTALRM, before)


def test_a_true_fault_is_not_taken_for_ctrl_c():
    with pytest.raises(SystemError), interruptible():
        raise SystemError from ValueError()
