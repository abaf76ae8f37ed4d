"""Run a review's search, and its learning, on threads, so that hits can be judged meanwhile."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from arcwise.errors import InputError, collecting_problems
from arcwise.study.review import Review

_WORTH_LEARNING = 5  # New verdicts of one label.


class Searching:
    def __init__(self, review: Review, closing: threading.Event) -> None:
        self._review, self._closing = review, closing
        self._busy, self._stopping = threading.Lock(), False
        self._share: float | None = None  # None while it learns.
        self._outcome: dict[str, Any] = {"count": 0}

    def start(self, learn: bool | None) -> None:
        """Nothing happens if a search is under way."""
        if self._busy.acquire(blocking=False):
            self._stopping, self._share = False, None
            threading.Thread(target=self._run, args=[learn], daemon=True).start()

    def stop(self) -> None:
        self._stopping = True

    def state(self) -> dict[str, Any]:
        return {"running": self._busy.locked(), "share": self._share, **self._outcome}

    def _follow(self, share: float) -> bool:
        if self._closing.is_set():
            raise InputError("the app was closed")  # An error, unlike a stop, keeps the journal for resuming.
        self._share = share
        return self._stopping

    def _run(self, learn: bool | None) -> None:
        self._outcome = _outcome_of(lambda: self._search(learn)) | {"count": self._outcome["count"] + 1}
        self._busy.release()

    def _search(self, learn: bool | None) -> str:
        found = self._review.search(self._follow, learn=learn)
        lines, search = [str(found), *found.misses()], self._review.study.search
        if found.record.is_stopped:
            lines = ["Stopped.", *(lines if search and search.is_stopped else ["The earlier hits are kept."])]
        return " ".join(lines)


class Learning:
    """One round at a time. Verdicts that come during a round are taken in by the next."""

    def __init__(self, review: Review, searching: Searching) -> None:
        self._review, self._searching, self._lock = review, searching, threading.Lock()
        self._is_wanted = self._is_running = False
        self._error: str | None = None

    def prompt(self) -> None:
        with self._lock:
            self._is_wanted, was_running, self._is_running = True, self._is_running, True
        if not was_running:
            threading.Thread(target=self._run, daemon=True).start()

    def state(self) -> dict[str, Any]:
        return {"running": self._is_running, "error": self._error}

    def _run(self) -> None:
        while True:
            with self._lock:
                self._is_running, self._is_wanted = self._is_wanted, False
                if not self._is_running:
                    return
            self._error = _outcome_of(self._learn).get("error")

    def _learn(self) -> None:
        if not self._searching.state()["running"]:
            steps = self._review.next_steps()
            if labels := [each.label for each in steps if each.unlearnt >= _WORTH_LEARNING]:
                self._review.learn(labels)


def _outcome_of(work: Callable[[], str | None]) -> dict[str, Any]:
    try:
        with collecting_problems(quiet=True):
            return {"message": work()}
    except (InputError, OSError) as error:
        return {"error": str(error)}
    except Exception as error:
        logging.getLogger("waitress").exception("A search or its learning failed")
        return {"error": f"arcwise failed ({error!r})"}
