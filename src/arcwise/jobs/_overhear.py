"""Catch the warnings of one task, so that they travel with its result from another thread or machine."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from arcwise.errors import InputWarning

_this_thread = threading.local()
_installing = threading.Lock()


def _divert(show: Callable[..., None], message: Warning | str, category: type[Warning], *rest: Any) -> None:
    if issubclass(category, InputWarning) and hasattr(_this_thread, "heard"):
        _this_thread.heard.append(str(message))
    else:
        show(message, category, *rest)


@contextmanager
def overhearing() -> Iterator[list[str]]:
    """Collect this thread's ``InputWarning`` messages. ``warnings.catch_warnings`` is not safe in threads."""
    with _installing:
        if getattr(warnings.showwarning, "func", None) is not _divert:
            warnings.showwarning = partial(_divert, warnings.showwarning)
            warnings.simplefilter("always", InputWarning)
    _this_thread.heard = []
    try:
        yield _this_thread.heard
    finally:
        del _this_thread.heard
