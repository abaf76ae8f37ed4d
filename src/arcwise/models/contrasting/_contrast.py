"""From the profile of some calls to the answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from arcwise.display import PlottedResult, TableResult
from arcwise.models.contrasting._design import Design, means_by
from arcwise.models.contrasting._effects import Estimate, effect_sizes
from arcwise.models.contrasting._profile import Profile, principal_axes, varies
from arcwise.models.contrasting._registering import Moves, moved
from arcwise.models.contrasting._testing import LEVEL, RELABELLINGS, differing, tested
from arcwise.models.contrasting._wording import described
from arcwise.progress import counted, listed
from arcwise.version import __version__
from arcwise.views.view import unit

_UNEVEN_NOISE = 6.0  # dB.


class Part(NamedTuple):
    """One way in which calls may differ. Its p-value is corrected for the others."""

    p_value: float
    effect: Estimate
    text: str


@dataclass(frozen=True, eq=False, repr=False)
class Contrast(TableResult, PlottedResult):
    """Whether, how much and how some groups of calls differ.

    Attributes
    ----------
    p_value : float
        Of any difference at all. It may be less than any one part's.
    effect : float
        How far apart the labels are, in standard deviations of the individuals within a label, with the
        parts added as the sides of a right angle are. Chance has been taken away.
    interval : (float, float)
        Its 95% interval, which is NaN if a label has under three individuals.
    parts : dict of Part
        By name, with a ``p_value``, an ``effect`` and its interval, and a ``text`` in the calls' own units.
    means : dict
        For each label, its mean call as ``(steps, rows)``: a spectrogram for sounds.
    hertz : ndarray or None
        The frequency of each row, for sounds.
    durations : dict
        Each label's mean, in ``unit``.
    differing : ndarray of shape (steps, rows)
        Where the means differ, with a risk of 5% that any place is wrongly shown.
    typical : dict
        For each label, its call that is nearest to its mean.
    map : ndarray of shape (n_calls, 2)
        The first principal coordinates of the parts, in the order of the calls' ``labels``.
    individuals : dict
        How many each label has.
    paired : int
        How many individuals are under more than one label.
    notes : list of str
    """

    p_value: float
    effect: float
    interval: tuple[float, float]
    parts: dict[str, Part]
    means: dict[Any, np.ndarray] = field(repr=False)
    hertz: np.ndarray | None = field(repr=False)
    durations: dict[Any, float] = field(repr=False)
    unit: str = field(repr=False)
    differing: np.ndarray = field(repr=False)
    typical: dict[Any, Any] = field(repr=False)
    map: np.ndarray = field(repr=False)
    labels: list[Any] = field(repr=False)
    individuals: dict[Any, int]
    paired: int
    notes: list[str]

    @property
    def methods(self) -> str:
        """A paragraph for a paper."""
        sizes = ", ".join(f"{count} for {label}" for label, count in self.individuals.items())
        within = f" The {self.paired} that had several labels were relabelled within themselves."
        recordings = (
            " Each call's steady background was subtracted, all were measured above one floor over the "
            "loudest backgrounds, and differences as small as compression or noise can make were disregarded."
        ) * (self.hertz is not None)
        return (
            f"We compared {counted(len(self.labels), 'call')} with arcwise {__version__}, taking the mean of "
            f"each individual under each label as the unit ({sizes}).{within * bool(self.paired)} Calls were "
            f"described by their {listed(list(self.parts))}.{recordings} Each part, and all together, were "
            f"tested by {RELABELLINGS:,} random relabellings of a regularised Pillai trace, and the "
            "p-values were corrected together by the step-down method of Westfall and Young. Effect "
            "sizes are distances between the labels' means, in standard deviations of the individuals within "
            "labels, with jackknife correction and 95% intervals."
        )

    def columns(self) -> dict[str, Any]:
        """What `to_frame` shows."""
        rows = {"all": Part(self.p_value, Estimate(self.effect, *self.interval), ""), **self.parts}
        cells = ((name, part.p_value, *part.effect, part.text) for name, part in rows.items())
        return dict(zip(("part", "p_value", "effect", "low", "high", "difference"), map(list, zip(*cells))))

    def __str__(self) -> str:
        found = [name for name, part in self.parts.items() if part.p_value <= LEVEL]
        how = f" in {listed(found)}" if found else ", though in no one part by itself"
        answer = f"The labels differ{how}" if self.p_value <= LEVEL else "No difference is shown"
        interval = (
            "" if np.isnan(self.interval[0]) else " (95% interval {:.1f} to {:.1f})".format(*self.interval)
        )
        return (
            f"{answer} (p = {self.p_value:.2g}). They are {self.effect:.1f} standard deviations of their "
            f"individuals apart{interval}."
        )


def contrasted(profile: Profile, design: Design, labels: Sequence[Any], calls: Sequence[Any]) -> Contrast:
    """``labels`` are in the order of their codes."""
    parts, simple = ({name: rows * varies(rows) for name, rows in own.items()} for own in profile[:2])
    profile = profile._replace(parts=parts, simple=simple)
    (p_value, found), codes = tested(profile, design), design.labels[design.cells]
    *effects, whole = effect_sizes(design, list(map(design.means, parts.values())))
    means = design.by_label(_gathered(profile, design, design.labels))
    if profile.hertz is not None:
        means = unit(means.reshape(len(means), -1)).reshape(means.shape)
    points = profile.points(parts)
    apart = np.square(points - design.by_label(points)[codes]).sum(axis=1)
    plane = np.pad(principal_axes(points.astype(float))[1], [(0, 0), (0, 2)])[:, :2]
    by_cell = design.means(_gathered(profile, design, np.arange(len(design.labels))))
    return Contrast(
        p_value=p_value,
        effect=whole.value,
        interval=(whole.low, whole.high),
        parts={
            name: Part(found[name], effect, described(name, profile, design, labels))
            for name, effect in zip(parts, effects)
        },
        means=dict(zip(labels, means)),
        hertz=profile.hertz,
        durations=dict(zip(labels, design.by_label(profile.durations).tolist())),
        unit=profile.unit,
        differing=differing(design, by_cell, LEVEL) & (p_value <= LEVEL),
        typical={
            label: calls[int(np.where(codes == at, apart, np.inf).argmin())]
            for at, label in enumerate(labels)
        },
        map=points @ plane,
        labels=[labels[code] for code in codes],
        individuals=dict(zip(labels, np.bincount(design.labels).tolist())),
        paired=len(np.unique(design.individuals[design.is_paired])),
        notes=_notes(profile, design, dict(zip(parts, effects))),
    )


def _gathered(profile: Profile, design: Design, owners: np.ndarray) -> np.ndarray:
    """Each picture at the mean timing and pitch of its cell's owner, so that their mean is sharp."""
    usual = (means_by(owners, design.means(own))[owners[design.cells]] for own in profile.moves)
    return moved(profile.pictures, Moves(*(own - mean for own, mean in zip(profile.moves, usual))))


def _notes(profile: Profile, design: Design, effects: Mapping[str, Estimate]) -> list[str]:
    notes = [
        f"The {name} never varies within a label, so its effect is infinite, and is left out of the whole."
        for name, effect in effects.items()
        if effect.value == np.inf
    ]
    if design.least_p > LEVEL:
        notes.append(f"There are too few individuals for any p-value under {design.least_p:.2g}.")
    if profile.noise_gap > _UNEVEN_NOISE:
        notes.append(
            f"The labels' backgrounds differ by {profile.noise_gap:.0f} dB. Steady noise has been allowed "
            "for, but check that the recordings do not differ in other ways, such as echo or microphone."
        )
    return notes
