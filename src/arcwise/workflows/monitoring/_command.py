"""A command of the user's, which is run for each alarm."""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from arcwise.errors import InputError, notify

LONGEST = 30.0  # Seconds, after which it is stopped.
_AT_ONCE = 8
_STANDARD_ERROR = 2  # What it prints goes there, and not among the alarms.


class AlarmCommand:
    """It gets the alarm as JSON on its standard input, and no shell sees either. Nothing waits for it."""

    def __init__(self, command: str | Sequence[str]) -> None:
        try:
            words = shlex.split(command, posix=os.name != "nt") if isinstance(command, str) else command
        except ValueError as error:
            raise InputError(f"{command}: cannot be run ({error})") from None
        self._words = [word.strip('"') if os.name == "nt" else os.fspath(word) for word in words]
        if not self._words or not shutil.which(self._words[0]):
            raise InputError(f"{''.join(self._words[:1])!r} is not a program that can be run for an alarm")
        if signs := {"|", ">", ">>", "<", ";", "&&"} & set(self._words) if isinstance(command, str) else ():
            raise InputError(
                f"{command}: no shell reads it, so {min(signs)} would do nothing: write a script"
            )
        self._pool = ThreadPoolExecutor(_AT_ONCE)

    def tell(self, alarm: Mapping[str, object]) -> None:
        self._pool.submit(self._run, json.dumps(alarm, default=str).encode() + b"\n")

    def close(self) -> None:
        """Wait for those that are under way, since the last alarm may be that the stream has ended."""
        self._pool.shutdown()

    def _run(self, alarm: bytes) -> None:
        try:
            subprocess.run(self._words, input=alarm, stdout=_STANDARD_ERROR, timeout=LONGEST, check=True)
        except (OSError, subprocess.SubprocessError) as error:
            notify("an alarm may not have been passed on", str(error))
