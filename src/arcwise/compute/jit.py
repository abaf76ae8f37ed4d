"""How every kernel is compiled.

Kernels are serial and release the GIL, so that one thread pool runs them all: numba's own threading
aborts after a fork. There is no ``fastmath``, which would assume away the infinite borders of a warp.
"""

import hashlib
import logging
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from numba import njit
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORTS = re.compile(r"(?m)^from (arcwise[\w.]*) import (\([^)]*|.*)")
_NAMES = re.compile(r"(\w+)(?: as \w+)?|#.*")
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


# numba tries each folder for its cache with `tempfile`. On Windows that takes a refusal for a clash of
# names, and tries two billion more (CPython issue 66305). The names are random, so a few are enough.
tempfile.TMP_MAX = min(tempfile.TMP_MAX, 100)  # type: ignore[misc]


def kernel(function: Function) -> Function:
    """Compile on the first call, and keep the result on disk if any folder is writable."""
    compiled = njit(function, **_OPTIONS)
    # numba stamps a kernel by its own file alone, though it compiles in helpers and constants from others,
    # and pip leaves the cache behind on an upgrade.
    digest = _imports_digest(function.__module__)
    with suppress(RuntimeError):
        compiled.enable_caching()
        index = compiled._cache._cache_file
        index._source_stamp = index._source_stamp, digest
    return compiled


@cache
def _imports_digest(module: str) -> bytes:
    """Of the source of a module of arcwise, and of all that it imports from arcwise, directly or not."""
    source = file.read_text(encoding="utf-8") if (file := _file_of(module)) else ""
    imported = {
        f"{parent}.{name}" if _file_of(f"{parent}.{name}") else parent
        for parent, names in _IMPORTS.findall(source)
        for name in filter(None, _NAMES.findall(names))
    }
    return hashlib.blake2b(source.encode() + b"".join(map(_imports_digest, sorted(imported)))).digest()


@cache
def _file_of(module: str) -> Path | None:
    stem = Path(__file__).parents[2].joinpath(*module.split("."))
    return next(filter(Path.is_file, [stem.with_suffix(".py"), stem / "__init__.py"]), None)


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
