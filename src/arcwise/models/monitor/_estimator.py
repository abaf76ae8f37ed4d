"""The estimator."""

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils.validation import check_is_fitted

from arcwise.compute.checks import number, within_limit
from arcwise.compute.threads import thread_map
from arcwise.errors import InputError, InputWarning, blaming
from arcwise.models.monitor._alarms import Watch
from arcwise.models.monitor._sensor import Sensor
from arcwise.models.storage import save_model
from arcwise.signals import audio
from arcwise.signals.event import Event, FilePath
from arcwise.signals.items import ItemLike, as_items
from arcwise.signals.live import LiveSound
from arcwise.signals.sound import Sound

MOST_SAMPLES = 1_000_000_000  # Of normal sound, which is kept: 4 GB, or 17 hours at 16 kHz.

Recording = Sound | Event | LiveSound | FilePath


class Monitor(OutlierMixin, BaseEstimator):
    """Learns a machine's normal sound, and tells when and how it has changed.

    Each half second is compared with the nearest normal state, such as a load or a speed, by its level, the
    shape of its spectrum, the covariance among its bands and its timing. Normal sound that was held out of
    the fit says how rare each difference is, so you choose a rate of false alarms and not a threshold.

    Parameters
    ----------
    false_positive_rate : float, default=0.01
        The share of normal clips that `predict` may call changed.
    false_alarms_per_hour : float, default=1.0
        How often `watch` may raise an alarm on normal sound, over all sensors together.
    n_jobs : int, optional
        Threads that read and score clips. By default, every core.

    Attributes
    ----------
    offset_ : float
        The score under which a clip has changed: the log of ``false_positive_rate``.
    n_states_ : int
        The normal states that were found; with several sensors, the most in any.
    rate_ : float
        The lowest sample rate of the normal sound.
    window_ : float
        The seconds that are judged at a time.
    sensors_ : list of str
        The names given to `fit`, or ``[""]``.

    Examples
    --------
    >>> from arcwise import Sound
    >>> noise = np.random.default_rng(0).normal(size=(31, 8000))
    >>> monitor = Monitor().fit([Sound(second, 8000) for second in noise[:30]])
    >>> monitor.predict([Sound(noise[30], 8000), Sound(2 * noise[30], 8000)])
    array([ 1, -1])
    """

    def __init__(
        self,
        *,
        false_positive_rate: float = 0.01,
        false_alarms_per_hour: float = 1.0,
        n_jobs: int | None = None,
    ) -> None:
        self.false_positive_rate = false_positive_rate
        self.false_alarms_per_hour = false_alarms_per_hour
        self.n_jobs = n_jobs

    def fit(self, X: Iterable[ItemLike], y: object = None, sensors: Sequence[str] | None = None) -> Self:
        """Learn from normal sound alone.

        Parameters
        ----------
        X : list of Sound, Event or path
            Clips or long recordings: ten seconds at least, and enough to show every state and its drift.
        y : ignored
        sensors : list of str, optional
            The sensor that each item came from, such as an accelerometer's axis. Each is learnt apart.

        Returns
        -------
        Monitor
        """
        self._check_rates()
        items = [X] if isinstance(X, str | PathLike | Sound | Event) else list(X)
        within_limit(
            "the normal sound", sum(map(_length, items)), MOST_SAMPLES, "samples", "use a part of it"
        )
        sounds = self._sounds(items, longest=None)
        names = [""] * len(sounds) if sensors is None else [str(name) for name in sensors]
        if not sounds or len(names) != len(sounds):
            raise InputError(
                f"sensors has {len(names)} names for {len(sounds)} items"
                if sounds
                else "there is no normal sound: at least 10 s is needed, and a minute or more is better"
            )
        self._sensors = {name: _learn(name, own) for name, own in _by_sensor(sounds, names).items()}
        self.sensors_ = list(self._sensors)
        self.n_states_ = max(len(sensor.own.typical) for sensor in self._sensors.values())
        self.rate_ = min(sensor.rate for sensor in self._sensors.values())
        self.window_ = max(sensor.window for sensor in self._sensors.values())
        return self

    @property
    def offset_(self) -> float:
        check_is_fitted(self)
        self._check_rates()
        return math.log(self.false_positive_rate)

    def score_samples(self, X: Iterable[ItemLike], sensor: str | None = None) -> np.ndarray:
        """How normal each clip is: lower is stranger.

        Parameters
        ----------
        X : list of Sound, Event or path
        sensor : str, optional
            Which sensor the clips came from, if there are several.

        Returns
        -------
        ndarray of shape (n_clips,)
            Below about -2, the log of the chance that a normal clip as long would be as strange.
        """
        own = self._sensor(sensor)

        def score(sound: Sound) -> float:
            with blaming(sound.name or f"a clip of {sound.duration:.3g} s"):
                judge = own.judge(sound.rate, sound.duration)
            surprises = [step.surprise for step in judge.steps([sound.samples], sound.rate)]
            return math.log(judge.normal.tries(max(1, round(sound.duration / judge.meter.seconds)))) - max(
                surprises
            )

        return np.array(thread_map(score, self._sounds(X), self.n_jobs))

    def decision_function(self, X: Iterable[ItemLike], sensor: str | None = None) -> np.ndarray:
        """`score_samples` less ``offset_``, so that a clip that has changed is negative."""
        return self.score_samples(X, sensor) - self.offset_

    def predict(self, X: Iterable[ItemLike], sensor: str | None = None) -> np.ndarray:
        """1 for each clip that is normal, and -1 for each that has changed."""
        return np.where(self.decision_function(X, sensor) < 0, -1, 1)

    def watch(self, recording: Recording, sensor: str | None = None) -> Iterator[Event]:
        """Stream a recording of any length, and yield each alarm once it has ended.

        Parameters
        ----------
        recording : path, Event, Sound or LiveSound
            An event picks a stretch, or a channel, of its file.
        sensor : str, optional
            Which sensor it came from, if there are several.

        Yields
        ------
        Event
            Its label is the reason, such as "2.9 to 3.4 kHz up 9 dB". A change that persists is one event.
        """
        return (alarm.event for alarm in self.follow(recording, sensor) if not alarm.ongoing)

    def follow(self, recording: Recording, sensor: str | None = None) -> Watch:
        """As `watch`, but also tells of each alarm as it is raised, and keeps the score over time.

        Returns
        -------
        Watch
            Iterate over it to listen.
        """
        own = self._sensor(sensor)
        self._check_rates()
        blocks: Iterable[np.ndarray]
        if isinstance(recording, LiveSound):
            blocks, rate, span = recording, recording.rate, Event(recording.name, 0, 0)
            duration = math.inf
        elif isinstance(recording, Sound):
            blocks, rate, duration = [recording.samples], recording.rate, recording.duration
            span = recording.source or Event(recording.name or "", 0, 0)
        elif isinstance(recording, Event | str | PathLike):
            span = recording if isinstance(recording, Event) else Event(recording, 0, _NO_END)
            info = audio.audio_info(span.path)
            blocks = audio.stream(
                span.path, channel=span.channel, start=span.start, end=span.end, block=1 << 18
            )
            rate, duration = info.rate, min(span.duration, info.duration or math.inf)
        else:
            raise InputError(f"a recording is a path, an Event or a Sound, not {type(recording).__name__}")
        with blaming(span.path or "the recording"):
            judge = own.judge(rate, duration)
        tries = judge.normal.tries(math.ceil(3600 / judge.meter.seconds)) * len(self._sensors)
        threshold = math.log(tries / self.false_alarms_per_hour)
        return Watch(
            judge, blocks, rate, threshold=threshold, path=span.path, offset=span.start, channel=span.channel
        )

    def save(self, path: FilePath) -> None:
        """Write a model file, which holds the normal sound itself. `arcwise.load` opens it."""
        check_is_fitted(self)
        state = {
            "settings": self.get_params() | {"n_jobs": None},
            "sounds": [sound for sensor in self._sensors.values() for sound in sensor.sounds],
            "sensors": [name for name, sensor in self._sensors.items() for _ in sensor.sounds],
        }
        save_model(path, "Monitor", state)

    @classmethod
    def _restore(cls, state: dict[str, Any]) -> Self:
        if not all(isinstance(sound, Sound) for sound in state["sounds"]):
            raise TypeError(
                "normal sound is missing"
            )  # A path here would make a stranger's model read files.
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            return cls(**state["settings"]).fit(list(state["sounds"]), sensors=state["sensors"])

    def _check_rates(self) -> None:
        number("false_positive_rate", self.false_positive_rate, above=0, maximum=0.5)
        number("false_alarms_per_hour", self.false_alarms_per_hour, above=0, maximum=100)

    def _sensor(self, name: str | None) -> Sensor:
        check_is_fitted(self)
        if name is None and len(self._sensors) == 1:
            return self._sensors[self.sensors_[0]]
        if name not in self._sensors:
            known = ", ".join(map(repr, self._sensors))
            raise InputError(f"sensor must be one that the normal sound had ({known}), not {name!r}")
        return self._sensors[name]

    def _sounds(self, items: Iterable[ItemLike], **limit: Any) -> list[Sound]:
        loaded = as_items(items, n_jobs=self.n_jobs, **limit)
        for index, item in enumerate(loaded):
            if not isinstance(item, Sound):
                raise InputError(
                    f"{item.name or f'item {index}'}: is a {type(item).__name__}, not a waveform"
                )
        return [item for item in loaded if isinstance(item, Sound)]


_NO_END = 1e12  # Seconds.


def _length(item: ItemLike) -> int:
    """Samples, found without reading them."""
    if isinstance(item, Event):
        info = audio.audio_info(item.path)
        return min(info.frames, round(item.duration * info.rate))
    if isinstance(item, str | PathLike):
        return audio.audio_info(item).frames
    return len(item.samples) if isinstance(item, Sound) else 0


def _by_sensor(sounds: list[Sound], names: list[str]) -> dict[str, list[Sound]]:
    """Leave out what a dead sensor recorded, which would teach that silence is normal."""
    alive: dict[str, list[Sound]] = {}
    dead = []
    for index, (sound, name) in enumerate(zip(sounds, names)):
        if sound.samples.min() < sound.samples.max():
            alive.setdefault(name, []).append(sound)
        else:
            dead.append(f"{sound.name or f'item {index}'}: never varies, as if its sensor were dead")
    if not alive:
        raise InputError(dead[0])
    for message in dead:
        warnings.warn(f"{message}, and is left out", InputWarning, stacklevel=3)
    return alive


def _learn(name: str, sounds: list[Sound]) -> Sensor:
    source = name or (len(sounds) == 1 and sounds[0].name) or "the normal sound"
    with blaming(source) if name else nullcontext():
        sensor = Sensor(sounds)
    if sensor.own.clips_when_normal:
        warnings.warn(f"{source}: the sensor clips throughout; lower its gain", InputWarning, stacklevel=3)
    return sensor
