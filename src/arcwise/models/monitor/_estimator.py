"""The estimator."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OutlierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from arcwise.audio.clock import start_times
from arcwise.audio.live import LiveSound
from arcwise.compute.checks import number, within_limit
from arcwise.compute.threads import batches, thread_imap
from arcwise.display import tagged
from arcwise.errors import InputError, collecting_problems, error_context, notify, warn
from arcwise.files import FilePath
from arcwise.io.listing import Inputs, list_inputs, list_recordings
from arcwise.io.recordings import Recording
from arcwise.io.runs import Run, runs_of
from arcwise.io.storage import save_model
from arcwise.models.monitor._alarms import Watch
from arcwise.models.monitor._scorer import WindowScorer
from arcwise.models.monitor._sensitivity import Sensitivity, measure_sensitivity
from arcwise.models.monitor._sensor import Sensor
from arcwise.models.monitor._settings import INDEPENDENT
from arcwise.progress import counted
from arcwise.signals.event import Event
from arcwise.signals.item import Item
from arcwise.signals.sound import Sound

MOST_SAMPLES = 1_000_000_000  # Of normal sound, which is kept: 4 GB, or 17 hours at 16 kHz.
_TASK = 1 << 20  # Samples that are worth a thread.

Watched = Sound | Event | LiveSound | Recording | Run | FilePath


class Monitor(OutlierMixin, BaseEstimator):
    """Learns a machine's normal sound, and tells when and how it has changed.

    Each few seconds are compared with the nearest normal state, such as a load or a speed, by their level,
    spectrum, peaks and rhythm. Recordings that were held out of the fit show how one take differs from the
    next, so you choose a rate of false alarms and not a threshold.

    Sound may be given as paths, folders, tables, Events, Sounds or a DataFrame.

    Parameters
    ----------
    false_positive_rate : float, default=0.01
        The share of normal clips that `predict` may call changed.
    false_alarms_per_hour : float, default=1.0
        How often `watch` may raise an alarm on normal sound, over all sensors together.
    min_duration : float, default=6.0
        The seconds for which a change must last, or keep recurring, before `watch` raises an alarm. Voices
        and slams pass sooner. At 0, every knock is an alarm.
    n_jobs : int, optional
        Threads that read and score sound. By default, every core.

    Attributes
    ----------
    offset_ : float
        The score under which a clip has changed: the log of ``false_positive_rate``.
    n_states_ : int
        The normal states that were found; with several sensors, the most in any.
    rate_ : float
        The lowest sample rate of the normal sound.
    window_ : float
        The seconds that are measured at a time.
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
        min_duration: float = 6.0,
        n_jobs: int | None = None,
    ) -> None:
        self.false_positive_rate = false_positive_rate
        self.false_alarms_per_hour = false_alarms_per_hour
        self.min_duration = min_duration
        self.n_jobs = n_jobs

    def fit(self, X: Inputs, y: object = None, sensors: Sequence[str] | None = None) -> Self:
        """Learn from normal sound alone.

        Parameters
        ----------
        X : sounds
            Clips or long recordings: ten seconds at least, and ideally five from different days.
        y : ignored
        sensors : list of str, optional
            The sensor that each item came from, such as an accelerometer's axis. Each is learnt apart.

        Returns
        -------
        Monitor
        """
        return self._fit([], [], X, sensors)

    def partial_fit(self, X: Inputs, y: object = None, sensors: Sequence[str] | None = None) -> Self:
        """Add normal sound, such as alarms that you have dismissed, with the result of fitting on it all.

        Parameters
        ----------
        X, y : as for `fit`
        sensors : list of str, optional
            Needed if the monitor has several.

        Returns
        -------
        Monitor
        """
        return (
            self._fit(*self._learnt(), X, sensors) if hasattr(self, "_sensors") else self.fit(X, y, sensors)
        )

    def sensitivity(self, sensor: str | None = None) -> Sensitivity:
        """The smallest changes that `watch` would hear, what the normal sound supports, and what to add.

        Parameters
        ----------
        sensor : str, optional
            Which one, if there are several.

        Returns
        -------
        Sensitivity
        """
        own = self._sensor(sensor).own
        return measure_sensitivity(own, self._threshold(own))

    @property
    def offset_(self) -> float:
        check_is_fitted(self)
        self._check_settings()
        return math.log(self.false_positive_rate)

    def score_samples(self, X: Inputs, sensor: str | None = None) -> np.ndarray:
        """How normal each clip is: lower is stranger.

        Parameters
        ----------
        X : sounds
        sensor : str, optional
            Which sensor the clips came from, if there are several.

        Returns
        -------
        ndarray of shape (n_clips,)
            About the log of the chance that a normal clip as long would be as strange.
        """
        own = self._sensor(sensor)

        def check(item: Item) -> None:
            _check_waveform(item)
            own.scorer(item.rate).check_length(item)  # type: ignore[union-attr, arg-type]

        def score(sounds: list[Sound]) -> np.ndarray:
            return -own.scorer(sounds[0].rate).score_clips(sounds)

        sounds = (entry.item for entry in list_inputs(X).read(check, strict=True, n_jobs=self.n_jobs))
        tasks = (
            batch
            for _, alike in groupby(sounds, lambda sound: (sound.rate, len(sound.channels)))
            for batch in batches(alike, lambda sound: sound.channels.size / _TASK)
        )
        return np.concatenate([np.empty(0), *thread_imap(score, tasks, self.n_jobs)])

    def decision_function(self, X: Inputs, sensor: str | None = None) -> np.ndarray:
        """`score_samples` less ``offset_``, so that a clip that has changed is negative."""
        return self.score_samples(X, sensor) - self.offset_

    def predict(self, X: Inputs, sensor: str | None = None) -> np.ndarray:
        """1 for each clip that is normal, and -1 for each that has changed."""
        return np.where(self.decision_function(X, sensor) < 0, -1, 1)

    def watch(self, recording: Inputs, sensor: str | None = None) -> Iterator[Event]:
        """Stream recordings of any length, and yield each alarm once it has ended.

        Parameters
        ----------
        recording : sounds or LiveSound
            An event picks a stretch, or a channel, of its file. Dated files that follow one another are one
            stream, and an alarm is given in the file in which it starts.
        sensor : str, optional
            Which sensor it came from, if there are several.

        Yields
        ------
        Event
            Its label is the reason, such as "2.9 to 3.4 kHz up 9 dB". A change that persists is one event.
        """
        if isinstance(recording, LiveSound | Recording):
            return (alarm.event for alarm in self.follow(recording, sensor) if not alarm.ongoing)
        listed = [each for _, each in list_recordings(recording).recordings(strict=True)]
        clocks = start_times(each.path for each in listed)
        runs = runs_of(listed, clocks, [sensor] * len(listed))
        watches = [(run, self.follow(run, sensor)) for run in runs]
        return (run.placed(alarm.event) for run, watch in watches for alarm in watch if not alarm.ongoing)

    def follow(self, recording: Watched, sensor: str | None = None) -> Watch:
        """As `watch` for one recording, but also tells of each alarm as it is raised, and keeps the scores.

        Returns
        -------
        Watch
            Iterate over it to listen.
        """
        own = self._sensor(sensor)
        if isinstance(recording, LiveSound):
            blocks: Iterable[np.ndarray] = recording
            heard = Recording(recording.name, recording.rate, 0)
        elif isinstance(recording, Run):
            heard, blocks = recording.whole, recording.blocks()
        else:
            heard = Recording.of(recording)
            blocks = heard.blocks()
        with error_context(heard.path or "the recording"):
            scorer = own.scorer(heard.rate)
        if scorer is not own.own or len({sound.rate for sound in own.sounds}) > 1:
            rates = f"the normal sound is at {own.rate:g} Hz and this at {heard.rate:g} Hz"
            notify(
                heard.path or "the recording",
                f"nothing over {scorer.features.high:g} Hz is watched, as {rates}",
            )
        return Watch(
            scorer,
            scorer.steps(blocks, heard.rate, self.n_jobs if heard.frames > _TASK else 1),
            heard.rate,
            threshold=self._threshold(scorer),
            min_duration=self.min_duration,
            path=heard.path,
            offset=heard.offset,
            channel=heard.channel,
        )

    def save(self, path: FilePath) -> None:
        """Write a model file, which holds the normal sound itself. `arcwise.load` opens it."""
        check_is_fitted(self)
        self._check_settings()
        sounds, names = self._learnt()
        state = {"settings": self.get_params() | {"n_jobs": None}, "sounds": sounds, "sensors": names}
        save_model(path, "Monitor", state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags

    @classmethod
    def _restore(cls, state: dict[str, Any]) -> Self:
        if not all(isinstance(sound, Sound) for sound in state["sounds"]):
            raise TypeError("normal sound is missing")  # A path would make a stranger's model read files.
        with collecting_problems(quiet=True):
            return cls(**state["settings"]).fit(list(state["sounds"]), sensors=state["sensors"])

    def _fit(self, sounds: list[Sound], names: list[str], X: Inputs, sensors: Sequence[str] | None) -> Self:
        """Fit to some sound that is in hand, and ``X``. If that fails, the monitor is as it was."""
        self._check_settings()
        data = list_inputs(X)
        length = sum(each.frames for _, each in data.recordings(strict=True))
        length += sum(len(sound.samples) for sound in sounds)
        within_limit("the normal sound", length, MOST_SAMPLES, "samples", "use a part of it")
        new = data.loaded(_check_waveform, strict=True, longest=None, n_jobs=self.n_jobs).items
        if not sounds and not new:
            raise InputError(
                "there is no normal sound: at least 10 s is needed, and a minute or more is better"
            )
        if sensors is None and len(set(names)) > 1:
            raise InputError(
                f"sensors must name each item's sensor: {', '.join(map(repr, sorted(set(names))))}"
            )
        given = [names[0] if names else ""] * len(new) if sensors is None else list(map(str, sensors))
        if len(given) != len(new):
            raise InputError(f"sensors has {len(given)} names for {len(new)} items")
        alive = _by_sensor([*sounds, *new], [*names, *given])
        self._sensors = {name: _learn(name, alive[name]) for name in sorted(alive)}
        self.sensors_ = list(self._sensors)
        self.n_states_ = max(len(sensor.own.normal.expected) for sensor in self._sensors.values())
        self.rate_ = min(sensor.rate for sensor in self._sensors.values())
        self.window_ = max(sensor.window for sensor in self._sensors.values())
        return self

    def _learnt(self) -> tuple[list[Sound], list[str]]:
        """All the normal sound, and the sensor of each."""
        pairs = [(sound, name) for name, sensor in self._sensors.items() for sound in sensor.sounds]
        return [sound for sound, _ in pairs], [name for _, name in pairs]

    def _threshold(self, scorer: WindowScorer) -> float:
        """The surprise that normal sound reaches as often as is allowed, by Bonferroni's correction."""
        self._check_settings()
        # Each chance takes a change and as long a calm.
        seconds = min(max(2 * self.min_duration, scorer.features.seconds), INDEPENDENT)
        return math.log(3600 / seconds * len(self._sensors) / self.false_alarms_per_hour)

    def _check_settings(self) -> None:
        number("false_positive_rate", self.false_positive_rate, above=0, maximum=0.5)
        number("false_alarms_per_hour", self.false_alarms_per_hour, above=0, maximum=100)
        number("min_duration", self.min_duration, minimum=0, maximum=600)

    def _sensor(self, name: str | None) -> Sensor:
        check_is_fitted(self)
        if name is None and len(self._sensors) == 1:
            return self._sensors[self.sensors_[0]]
        if name not in self._sensors:
            known = ", ".join(map(repr, self._sensors))
            raise InputError(f"sensor must be one that the normal sound had ({known}), not {name!r}")
        return self._sensors[name]

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        if not hasattr(self, "sensors_"):
            return super().__repr__(N_CHAR_MAX)
        return tagged(self, f"{counted(self.n_states_, 'normal state')} at {self.rate_:g} Hz")


def _check_waveform(item: Item) -> None:
    if not isinstance(item, Sound):
        raise InputError(f"is a {type(item).__name__}, not a waveform")


def _by_sensor(sounds: list[Sound], names: list[str]) -> dict[str, list[Sound]]:
    """Leave out what a dead sensor recorded, which would teach that silence is normal."""
    alive: dict[str, list[Sound]] = {}
    dead = []
    for index, (sound, name) in enumerate(zip(sounds, names)):
        if sound.channels[0].min() < sound.channels[0].max():
            alive.setdefault(name, []).append(sound)
        else:
            dead.append(f"{sound.name or f'item {index}'}: never varies, as if its sensor were dead")
    if not alive:
        raise InputError(dead[0])
    for message in dead:
        warn(f"{message}, and is left out")
    return alive


def _learn(name: str, sounds: list[Sound]) -> Sensor:
    source = name or (len(sounds) == 1 and sounds[0].name) or "the normal sound"
    with error_context(name):
        sensor = Sensor(sounds)
    if sensor.own.clips_when_normal:
        warn(f"{source}: the sensor clips throughout; lower its gain")
    return sensor
