"""Run a review's search on a thread, so that hits can be judged as they arrive."""

import logging
import threading
from typing import Any

from arcwise.errors import InputError, collecting_problems
from arcwise.study.review import Review


class Searching:
    def __init__(self, review: Review, closing: threading.Event) -> None:
        self._review, self._closing = review, closing
        self._busy, self._stopping = threading.Lock(), False
        self._share: float | None = None  # None while it learns.
        self._outcome: dict[str, Any] = {"count": 0}

    def start(self) -> None:
        """Nothing happens if a search is under way."""
        if self._busy.acquire(blocking=False):
            self._stopping, self._share = False, None
            threading.Thread(target=self._run, daemon=True).start()

    def stop(self) -> None:
        self._stopping = True

    def state(self) -> dict[str, Any]:
        return {"running": self._busy.locked(), "share": self._share, **self._outcome}

    def _follow(self, share: float) -> bool:
        if self._closing.is_set():
            raise InputError("the app was closed")  # An error, unlike a stop, keeps the journal for resuming.
        self._share = share
        return self._stopping

    def _run(self) -> None:
        try:
            with collecting_problems(quiet=True):
                found = self._review.search(self._follow)
            lines, search = [str(found), *found.misses()], self._review.study.search
            if found.record.is_stopped:
                lines = [
                    "Stopped.",
                    *(lines if search and search.is_stopped else ["The earlier hits are kept."]),
                ]
            outcome = {"message": " ".join(lines)}
        except (InputError, OSError) as error:
            outcome = {"error": str(error)}
        except Exception as error:
            logging.getLogger("waitress").exception("The search failed")
            outcome = {"error": f"arcwise failed ({error!r})"}
        self._outcome = outcome | {"count": self._outcome["count"] + 1}
        self._busy.release()
