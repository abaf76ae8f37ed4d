"""What a monitor can vouch for: the smallest changes that it hears, and the rates that its sound supports."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft

from arcwise.compute.sampling import evenly
from arcwise.models.monitor import _settings as settings
from arcwise.models.monitor._scorer import WindowScorer
from arcwise.models.monitor._stretches import surprise
from arcwise.progress import counted

_RISES, _ADDED = (2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 21, 25, 30), range(-27, 13, 3)  # The dB that are tried.


@dataclass(frozen=True)
class Sensitivity:
    """What one sensor's normal sound can vouch for. Printing it gives the same in words.

    Each change is the smallest that would raise an alarm in seven normal stretches of eight, if it lasted,
    with 1 dB to spare for the next take. It is in dB, and infinite if none that was tried would.

    Attributes
    ----------
    level_up, level_down : float
        A change in every band alike.
    band : float
        A rise in a third of an octave.
    tone, knocks : float
        The mean power of a new tone, or of a knock in every window, beside that of the whole sound.
    seconds : float
        The normal sound that was used.
    n_recordings : int
    false_alarms_per_hour : float
        The lowest rate that so much sound can show: one alarm in its own length.
    advice : tuple of str
        What more to record.
    """

    level_up: float
    level_down: float
    band: float
    tone: float
    knocks: float
    seconds: float
    n_recordings: int
    false_alarms_per_hour: float
    advice: tuple[str, ...]

    def __str__(self) -> str:
        changes = {
            "the level up {:g} dB": self.level_up,
            "the level down {:g} dB": self.level_down,
            "a third of an octave up {:g} dB": self.band,
            "a new tone at {:+g} dB": self.tone,
            "regular knocks at {:+g} dB": self.knocks,
        }
        heard = [words.format(size) for words, size in changes.items() if math.isfinite(size)]
        largest = [_RISES[-1]] * 3 + [_ADDED[-1]] * 2
        missed = [
            words.format(most) for (words, size), most in zip(changes.items(), largest) if math.isinf(size)
        ]
        length = f"{self.seconds:.0f} s" if self.seconds < 600 else f"{self.seconds / 60:,.0f} min"
        rate = f"{float(f'{self.false_alarms_per_hour:.2g}'):g}"
        lines = [
            f"It would hear {', '.join(heard)}." * bool(heard),
            f"It would miss {', '.join(missed)}." * bool(missed),
            f"{length} in {counted(self.n_recordings, 'recording')} can vouch for false alarms down to "
            f"{rate} an hour. A lower rate rests on how other machines vary.",
            *self.advice,
        ]
        return "\n".join(filter(None, lines))


def measure_sensitivity(scorer: WindowScorer, threshold: float) -> Sensitivity:
    """Plant ever larger changes in some normal stretches, each at its own frequency, until they are heard."""
    features, normal, span = scorer.features, scorer.normal, len(scorer.normal.models)
    starts = evenly(normal.starts.tolist(), settings.PROBES * settings.LONGEST_SPAN // span)
    cuts = scorer.normal_windows(start + at for start in starts for at in range(span))
    sound = np.array([np.resize(cut, (max(map(len, cuts)), features.size)) for cut in cuts])
    sound -= sound.mean(axis=2, keepdims=True)
    loudness = sound.std(axis=(1, 2), keepdims=True)

    def smallest(sizes: Sequence[int], changed: Callable[[float], np.ndarray]) -> float:
        def is_heard(size: int) -> bool:
            rows = features(changed(10 ** ((size - settings.PROBE_MARGIN) / 20)))
            evidence = normal.evidence(
                normal.residuals(rows, np.arange(len(rows)) % span > 0)[0], np.full(len(starts), span), 1
            )
            return bool(np.mean(surprise(evidence) < threshold) <= 1 / settings.PROBES)

        return float(next(filter(is_heard, sizes), math.inf))

    low, high = (share * features.high for share in settings.PROBE_RANGE)
    pitches = np.geomspace(low, high, len(starts))[:, None, None] / features.rate  # Cycles a sample.
    ratios = fft.rfftfreq(features.size) / pitches
    in_band = np.repeat((ratios >= 1) & (ratios < settings.PROBE_BAND), span, axis=0)
    band = fft.irfft(fft.rfft(sound) * in_band, features.size)
    times = np.arange(features.size) - features.size // 2
    tone = np.sin(2 * np.pi * pitches * times)
    knock = tone * (times >= 0) * np.exp(-np.abs(times) / (settings.PROBE_KNOCK * features.size))
    tone, knock = (
        loudness * np.repeat(each / each.std(axis=2, keepdims=True), span, axis=0).astype(np.float32)
        for each in (tone, knock)
    )
    return Sensitivity(
        smallest(_RISES, lambda gain: gain * sound),
        smallest(_RISES, lambda gain: sound / gain),
        smallest(_RISES, lambda gain: sound + (gain - 1) * band),
        smallest(_ADDED, lambda gain: sound + gain * tone),
        smallest(_ADDED, lambda gain: sound + gain * knock),
        scorer.seconds,
        len(set(scorer.recordings)),
        3600 / scorer.seconds,
        _advice(scorer),
    )


def _advice(scorer: WindowScorer) -> tuple[str, ...]:
    states, advice = scorer.normal.states, []
    count = scorer.normal.takes.n_takes
    lone = sum(len(set(scorer.recordings[states == state])) == 1 for state in set(states))
    if count < settings.FEWEST_RECORDINGS:
        more = counted(settings.FEWEST_RECORDINGS - count, "more recording")
        why = "to show how one take differs from the next"
        if count < len(set(scorer.recordings)):
            why = f"since these sound like only {counted(count, 'take')}"
        advice.append(f"Add {more} from other hours or days, {why}.")
    elif lone:
        subject = f"{counted(lone, 'state')} {'was' if lone == 1 else 'were'} heard in one recording only"
        advice.append(f"{subject}, which dulls the monitor. Record each load, speed and background again.")
    if len(scorer.normal.models) < settings.LONGEST_SPAN:
        longest = settings.LONGEST_SPAN * scorer.features.seconds
        advice.append(f"Add recordings of over {longest:.2g} s, to show slow strokes and smaller changes.")
    if scorer.seconds < settings.ENOUGH_SECONDS:
        minutes = f"{settings.ENOUGH_SECONDS / 60:g} minutes"
        advice.append(f"Aim for {minutes} in all, with the noises that are usual around the machine.")
    return tuple(advice)
