"""A sound as 156 numbers: a covariance of its bands, that covariance's route in time, and its topology."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from arcwise.audio.source import checked_rate
from arcwise.compute.checks import choice, number, whole_number
from arcwise.compute.threads import thread_imap
from arcwise.errors import InputError, error_context, notify
from arcwise.geometry import spd, topology
from arcwise.io.dataset import Dataset
from arcwise.io.listing import Inputs, list_inputs
from arcwise.signals.clicks import Clicks
from arcwise.signals.curve import Curve
from arcwise.signals.item import Item
from arcwise.signals.series import Series
from arcwise.signals.sound import Sound
from arcwise.signals.stroke import Stroke
from arcwise.views.spectra import Spectrogram, mel_edges, triangles

BLOCKS = "spd", "trajectory", "topology"


_TRAJECTORY = "path_length", "geodesic_distance", "deviation", "n_steps"
_HOP, _MELS, _WINDOW, _EPS, _FLOOR = 0.016, 128, 64, 1e-4, 1e-8
_OVERLAP = 4  # Hops in a frame.
_LONGEST_HOP = 2**15  # Samples. The filterbank then takes 70 MB.
_FRAMES_AT_ONCE = 512


@dataclass(frozen=True)
class Recipe:
    """Everything that fixes the features. ``hop`` and ``delay`` are in samples, and ``window`` in frames."""

    rate: float
    hop: int
    n_mels: int = _MELS
    widen: bool = False  # Whether mel bins that would fall between the FFT's are widened to reach one.
    window: int | None = None
    blocks: tuple[str, ...] = BLOCKS
    n_bands: int = 16
    delay: int | str | None = None
    dim: int = 3
    max_points: int = 500
    max_dim: int = 1

    @classmethod
    def preset(cls, rate: float, blocks: str | Iterable[str] = BLOCKS) -> "Recipe":
        """The published settings."""
        rate = checked_rate(rate)
        return cls(rate, _samples(_HOP, rate), blocks=_in_order(blocks))

    def suiting(
        self, durations: Sequence[float], *, hop: float | None = None, n_mels: int | None = None
    ) -> "Recipe":
        """Depart from these settings only as far as clips of these durations need, or as told."""
        n_bands = whole_number("n_bands", self.n_bands, minimum=1, maximum=_MELS)
        durations = [duration for duration in durations if duration] or [0]  # An empty file must not count.
        short = round(float(np.quantile(durations, 0.1, method="lower")) * self.rate)
        fewest = 2 * (n_bands + 1)  # Frames for a trajectory whose covariances have full rank.
        step = max(min(self.hop, short // (fewest + _OVERLAP - 1)), math.ceil(n_bands / 2))
        step = step if hop is None else _samples(number("hop", hop, above=0), self.rate)

        if n_mels is None:
            counts = range(_MELS // n_bands * n_bands, 0, -n_bands)
            n_mels = next((count for count in (_MELS, *counts) if _resolves(self.rate, step, count)), n_bands)
        n_mels = whole_number("n_mels", n_mels, minimum=n_bands, maximum=1024)

        # Shorter windows take longer steps, so clips of unequal length must share one.
        window = max((short // step - _OVERLAP + 1) // 2, n_bands + 1)
        shared = window if window < _WINDOW and min(durations) < max(durations) else None
        widen = not _resolves(self.rate, step, n_mels)
        return replace(self, hop=step, n_mels=n_mels, widen=widen, window=shared)

    @property
    def names(self) -> list[str]:
        """The name of each column."""
        names = {
            "spd": [f"spd_{i:02}_{j:02}" for i, j in zip(*np.triu_indices(self.n_bands))],
            "trajectory": [f"traj_{name}" for name in _TRAJECTORY],
            "topology": [
                f"h{k}_{name}" for k in range(self.max_dim + 1) for name in topology.Statistics._fields
            ],
        }
        return [name for block in self.blocks for name in names[block]]

    def row(self, item: Item) -> np.ndarray:
        """The features of one item."""
        with error_context(item.name or f"a {type(item).__name__}"):
            if isinstance(item, Curve) and "topology" not in self.blocks:
                return np.concatenate(self._spectral(item.frames.copy()))
            if not isinstance(item, Sound):
                raise InputError(
                    "features need a sound, as from Sound(samples, rate); "
                    "a Curve of power gives only the spd and trajectory blocks"
                )
            sound = item.resampled(self.rate)
            parts = self._spectral(self._power(sound.channels)) if self.blocks != ("topology",) else []
            if "topology" in self.blocks:
                parts.append(self.shape_statistics(sound.samples.astype(float)))
            return np.concatenate(parts)

    def n_frames(self, seconds: float) -> int:
        return round(seconds * self.rate) // self.hop - _OVERLAP + 1

    def rows(self, data: Dataset, n_jobs: int | None = None) -> np.ndarray:
        """A row for each item. Only a batch of files is held at a time."""
        items = (entry.item for entry in data.read(strict=True, n_jobs=n_jobs))
        return np.array(list(thread_imap(self.row, items, n_jobs if len(data) > 1 else 1)))

    def shape_statistics(self, samples: np.ndarray) -> np.ndarray:
        """The topology block."""
        cloud = {name: getattr(self, name) for name in ("rate", "delay", "dim", "max_points")}
        return topology.signal_statistics(samples, max_dim=self.max_dim, **cloud)

    def _power(self, channels: np.ndarray) -> np.ndarray:
        spectrogram = _spectrogram(self.rate, self.hop, self.n_mels, self.widen)
        mean, count = channels.mean(axis=1, keepdims=True, dtype=float), channels.shape[1]
        if count < spectrogram.window:
            return spectrogram(np.pad(channels - mean, [(0, 0), (0, spectrogram.window - count)]))
        stride = _FRAMES_AT_ONCE * self.hop
        starts, reach = range(0, count - spectrogram.window + 1, stride), stride + spectrogram.window - 1
        return np.concatenate([spectrogram(channels[:, start : start + reach] - mean) for start in starts])

    def _spectral(self, power: np.ndarray) -> list[np.ndarray]:
        if len(power) < 2:
            notify("features", f"a clip is too brief for {self}, so its spectral columns say nothing")
        power /= power.max() or 1
        decibels = np.log10(np.maximum(power, _FLOOR, out=power), out=power).T
        decibels *= 10
        parts = []
        if "spd" in self.blocks:
            parts.append(spd.vectorise(spd.band_covariance(decibels, self.n_bands, eps=_EPS), floor=_EPS))
        if "trajectory" in self.blocks:
            route = spd.spectral_trajectory(decibels, self.n_bands, window=self.window, eps=_EPS)
            parts.append(np.array([getattr(route, name) for name in _TRAJECTORY]))
        return parts

    def __str__(self) -> str:
        return f"{self.rate:g} Hz, hop {1000 * self.hop / self.rate:.3g} ms, {self.n_mels} mel bins"


def features(
    items: Inputs,
    *,
    rate: float | None = None,
    blocks: str | Iterable[str] = BLOCKS,
    n_jobs: int | None = None,
) -> np.ndarray:
    """The 156 features of each sound, with the published settings.

    These settings cannot see a clip under 80 ms or a very low rate, which are refused, nor the trajectory of
    a clip under 0.6 s. `FeatureExtractor` chooses ones that suit the clips, and names the columns.
    Standardise the columns before any distance or linear model.

    Parameters
    ----------
    items : iterable of Sound, Event or path
        A `Curve` of your own power spectra may stand in for a sound, without the topology block.
    rate : float, optional
        Resample to this rate, in Hz. It is needed if the sounds' rates differ.
    blocks : str or iterable of {"spd", "trajectory", "topology"}, default=all
        They have 136, 4 and 16 columns, and always come in that order.
    n_jobs : int, optional
        How many threads to use; by default, one for each core.

    Returns
    -------
    array of shape (n_items, 156)
    """
    data = at_least_one(items)
    rates, durations = rates_and_durations(data)
    if rate is None and min(rates) != max(rates):
        raise InputError(
            f"the sounds' rates run from {min(rates):g} to {max(rates):g} Hz, so their features would not "
            f"be comparable: pass rate={min(rates):g}"
        )
    recipe = Recipe.preset(rates[0] if rate is None else rate, blocks)
    if recipe.blocks != ("topology",):
        _check_visible(recipe, min(rates), min(durations))
        if any(isinstance(item, Curve) and len(item.frames) < 2 for item in data.items):
            raise InputError("a Curve needs two frames or more to have a covariance")
    return recipe.rows(data, n_jobs)


def _check_visible(preset: Recipe, lowest_rate: float, shortest: float) -> None:
    """Refuse sounds whose spectral columns would be the same whatever they held."""
    remedy = "use FeatureExtractor, which chooses settings to suit"
    for rate in preset.rate, min(lowest_rate, preset.rate):  # Resampling adds nothing to a slow signal.
        if _has_an_empty_band(Recipe.preset(rate)):
            raise InputError(f"at {rate:g} Hz the published settings leave whole bands empty: {remedy}")
    n_frames, brief = preset.n_frames(shortest), f"a clip of {shortest:.3g} s is too brief"
    if n_frames < 2:
        raise InputError(f"{brief} for the published settings, which need 80 ms: {remedy}")
    if "trajectory" in preset.blocks and n_frames < 2 * (preset.n_bands + 1):
        cause = f"{brief} for the published trajectory, whose four columns are constant under 0.6 s: {remedy}"
        if preset.blocks == ("trajectory",):
            raise InputError(cause)
        notify("features", cause)


def _has_an_empty_band(recipe: Recipe) -> bool:
    """Whether all the mel bins of some band fall between the FFT's."""
    size = _OVERLAP * recipe.hop
    edges, frequencies = mel_edges(0, recipe.rate / 2, recipe.n_mels), np.fft.rfftfreq(size, 1 / recipe.rate)
    step = recipe.n_mels // recipe.n_bands
    lows, highs = edges[:-2:step], edges[step + 1 :: step]
    return not ((lows[:, None] < frequencies) & (frequencies < highs[:, None])).any(axis=1).all()


def at_least_one(items: Inputs) -> Dataset:
    """The items, still unread."""
    if not (data := list_inputs(items)):
        raise InputError("the list of items is empty")
    return data


def rates_and_durations(data: Dataset) -> tuple[list[float], list[float]]:
    """From headers alone. Other items need no settings, so with no sound the preset's stand in."""
    sounds = Dataset(
        [entry for entry in data.entries if not isinstance(entry.item, Curve | Stroke | Clicks | Series)]
    )
    found = [(each.rate, each.duration) for _, each in sounds.recordings(strict=True)] or [(32_000, 5.0)]
    return [rate for rate, _ in found], [duration for _, duration in found]


def _in_order(blocks: str | Iterable[str]) -> tuple[str, ...]:
    named = blocks if isinstance(blocks, Iterable) and not isinstance(blocks, str) else [blocks]
    if not (wanted := {choice("blocks", block, BLOCKS) for block in named}):
        raise InputError(f"blocks must name at least one of {', '.join(BLOCKS)}")
    return tuple(block for block in BLOCKS if block in wanted)


def _samples(hop: float, rate: float) -> int:
    if hop * rate > _LONGEST_HOP:
        raise InputError(
            f"a hop of {hop:g} s at {rate:g} Hz is over {_LONGEST_HOP:,} samples: lower the hop or rate"
        )
    return max(1, math.floor(hop * rate + 0.5))


def _resolves(rate: float, hop: int, n_mels: int) -> bool:
    """Whether every mel bin holds one of the FFT's. The lowest, which starts at 0 Hz, is the narrowest."""
    return bool(mel_edges(0, rate / 2, n_mels)[2] > rate / (_OVERLAP * hop))


@lru_cache(maxsize=8)
def _spectrogram(rate: float, hop: int, n_mels: int, widen: bool) -> Spectrogram:
    bank = triangles(mel_edges(0, rate / 2, n_mels), rate, _OVERLAP * hop, widen=widen)
    return Spectrogram(bank, _OVERLAP * hop, hop, dtype=np.float64)
