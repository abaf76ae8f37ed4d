"""How every kernel is compiled.

Kernels are serial and release the GIL, so that one thread pool runs them all: numba's own threading
aborts after a fork. There is no ``fastmath``, which would assume away the infinite borders of a warp.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile on the first call, and keep the result on disk if any folder is writable."""
    compiled = njit(function, **_OPTIONS)
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


def inlined(function: Function) -> Function:
    """Compile a part of a kernel into its callers. Only kernels can call it."""
    return njit(function, forceinline=True, no_cpython_wrapper=True, **_OPTIONS)


class _Announcer(event.Listener):
    """Logs each kernel that is compiled rather than loaded, so that the command line can explain the wait."""

    def on_start(self, started: event.Event) -> None:
        logging.getLogger(__name__).info("compiling %s", started.data["dispatcher"])

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
