"""Each part's difference in the user's own units."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from arcwise.models.contrasting._design import Design
from arcwise.models.contrasting._effects import Estimate, jackknifed, label_means
from arcwise.models.contrasting._profile import Profile, varies
from arcwise.models.contrasting._registering import moved

_WORDS = {"pitch": ("higher", "lower"), "size": ("larger", "smaller"), "count": ("more", "fewer")}


def described(name: str, profile: Profile, design: Design, labels: Sequence[Any]) -> str:
    """Each other label beside the first."""
    if not varies(profile.parts[name]):
        return "the same in every call"
    return "; ".join(f"{label}: {text}" for label, text in zip(labels[1:], _phrases(name, profile, design)))


def _phrases(name: str, profile: Profile, design: Design) -> list[str]:
    if name == "duration":
        is_brief = profile.unit == "s" and np.median(profile.durations) < 2
        scale, unit = (1000, "ms") if is_brief else (1, profile.unit)
        changes = _changes(design, scale * profile.durations)
        return [_signed(each, f" {unit}".rstrip(), ("longer", "shorter")) for each in changes]
    if name in _WORDS:
        ratios = (Estimate(*100 * np.expm1(each)) for each in _changes(design, profile.parts[name][:, 0]))
        return [_signed(each, "%", _WORDS[name]) for each in ratios]
    if name == "level":
        channel = np.abs(_steps(design, profile.parts[name])).max(axis=0).argmax()
        which = f" in channel {channel + 1}" * (profile.parts[name].shape[1] > 1)
        changes = _changes(design, profile.pictures[:, :, channel].mean(axis=1))
        return [_signed(each, "", (f"higher{which}", f"lower{which}")) for each in changes]
    if name == "timing":
        middles = profile.moves.bends[:, 0]
        if "count" in profile.parts:
            middles = profile.pictures[:, profile.pictures.shape[1] // 2, 0]
        changes = _changes(design, 100 * middles)
        return [f"its middle is {_signed(each, '% of its length', ('later', 'earlier'))}" for each in changes]
    aligned = moved(profile.pictures, profile.moves)
    if name == "spectrum":
        return _of_spectra(profile, design, aligned)
    aligned = aligned - aligned.mean(axis=1, keepdims=True)
    changes = np.abs(_steps(design, aligned.reshape(len(aligned), -1))).argmax(axis=1)
    return [
        f"differs most {_when((step + 0.5) / aligned.shape[1])}{_near(profile, row)}"
        for step, row in zip(*np.unravel_index(changes, aligned.shape[1:]))
    ]


def _of_spectra(profile: Profile, design: Design, aligned: np.ndarray) -> list[str]:
    if profile.hertz is None:
        steps = _steps(design, profile.parts["spectrum"])
        return ["rougher" if own @ np.arange(len(own)) > 0 else "smoother" for own in steps]
    decibels = 10 * np.log10(np.mean(aligned ** (1 / profile.power), axis=1) + 1e-30)
    decibels = (decibels - decibels.max(axis=1, keepdims=True)).clip(-35)
    return [
        f"up to {abs(own[row]):.1f} dB {'stronger' if own[row] > 0 else 'weaker'}{_near(profile, row)}"
        for own in _steps(design, decibels)
        for row in [np.abs(own).argmax()]
    ]


def _when(share: float) -> str:
    return (
        "at its start"
        if share < 0.05
        else "at its end"
        if share > 0.95
        else f"{share:.0%} of the way through"
    )


def _near(profile: Profile, row: Any) -> str:
    if profile.hertz is None:
        return ""
    hertz = profile.hertz[row]
    return f", near {hertz / 1000:.1f} kHz" if hertz >= 1000 else f", near {hertz:.0f} Hz"


def _steps(design: Design, rows: np.ndarray) -> np.ndarray:
    centres = label_means(design, design.means(rows))
    return centres[1:] - centres[0]


def _changes(design: Design, values: np.ndarray) -> list[Estimate]:
    means = design.means(values)
    return jackknifed(design, lambda kept: (centres := label_means(design, means, kept))[1:] - centres[0])


def _signed(change: Estimate, unit: str, words: tuple[str, str]) -> str:
    sign = 1 if change.value >= 0 else -1
    low, high = sorted([sign * change.low, sign * change.high])
    places = max(1 - int(np.floor(np.log10(np.nanmax([abs(change.value), high]) or 1))), 0)
    interval = "" if np.isnan(low) else f" ({low:z.{places}f} to {high:z.{places}f})"
    return f"{abs(change.value):.{places}f}{unit} {words[sign < 0]}{interval}"
