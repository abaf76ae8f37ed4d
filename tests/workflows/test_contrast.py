"""Whether, how much and how groups of calls differ."""

import io
from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
import soundfile
from scipy import stats
from scipy.linalg import fractional_matrix_power
from scipy.signal import lfilter

from arcwise import Clicks, Event, InputError, Sound, Stroke, contrast, to_frame
from arcwise.io.items import as_items
from arcwise.models.contrasting import Design, _testing
from arcwise.models.contrasting._effects import effect_sizes, jackknifed, label_means, squared_effect
from arcwise.report.contrast import means_figure

RATE, EACH, CALLS = 16_000, 8, 3
LABELS = np.repeat(["east", "west"], EACH * CALLS)
BIRDS = np.arange(2 * EACH * CALLS) // CALLS


def whistle(rng, pitch=1.0, duration=1.0, timing=0.0, shape=0.0, spectrum=0.0):
    shares = np.linspace(0, 1, round(0.2 * duration * RATE))
    shares -= timing * np.sin(np.pi * shares)
    hertz = 1500 * pitch * (1 + 0.15 * np.sin(3 * np.pi * shares))
    phase = 2 * np.pi * np.cumsum(hertz) / RATE
    harmonic = (0.3 + spectrum) * (1 + shape * np.cos(np.pi * shares))
    samples = (np.sin(phase) + harmonic * np.sin(2 * phase)) * np.sin(np.pi * shares).clip(0) ** 0.3
    return 0.3 * samples + rng.normal(0, 0.001, len(samples))


def flock(rng, **change):
    """Each bird has its own way, and each call strays a little from that."""
    usual = {"pitch": 1.0, "duration": 1.0, "timing": 0.0, "shape": 0.0, "spectrum": 0.0}
    spreads = np.array([0.01, 0.02, 0.005, 0.05, 0.02])
    ways = rng.normal(size=(2 * EACH, 5))[BIRDS] + 0.5 * rng.normal(size=(len(BIRDS), 5))
    ways -= (
        ways.reshape(2, -1, 5).mean(axis=1).repeat(EACH * CALLS, axis=0)
    )  # So the change is all that differs.
    means = ((usual | change if label == "west" else usual).values() for label in LABELS)
    return [whistle(rng, *(np.array([*mean]) + spreads * way)) for mean, way in zip(means, ways)]


def sounds(samples):
    return [Sound(each, RATE) for each in samples]


@pytest.mark.parametrize(
    ("part", "size", "text"),
    [
        ("pitch", 1.04, r"west: (3\.[2-9]|4\.[0-8])% higher"),
        ("duration", 1.1, "west: (1[6-9]|2[0-4]) ms longer"),
        ("timing", 0.03, r"west: its middle is (2\.[4-9]|3\.[0-6])% of its length later"),
        ("shape", 0.5, "of the way through, near [23]"),
        ("spectrum", 0.3, r"west: up to [4-7]\.\d dB stronger, near [23]"),
    ],
)
def test_a_planted_change_is_found_in_its_part_and_in_its_units(rng, part, size, text):
    found = contrast(sounds(flock(rng, **{part: size})), LABELS, BIRDS)
    assert found.p_value == found.parts[part].p_value < 0.005
    assert max(found.parts, key=lambda name: found.parts[name].effect.value) == part
    assert to_frame(found)["difference"].str.contains(text.replace("(", "(?:")).any(), found.parts[part].text
    assert found.interval[0] < found.effect < found.interval[1]
    assert found.differing.any() or part == "duration"


def compressed(samples):
    soundfile.write(file := io.BytesIO(), samples, RATE, format="OGG")
    return soundfile.read(io.BytesIO(file.getvalue()))[0]


RECORDERS = {
    "gain": lambda rng, samples: samples / 30,
    "hiss": lambda rng, samples: samples + rng.normal(0, 0.03, len(samples)),
    "rumble": lambda rng, samples: samples + lfilter([1], [1, -0.95], rng.normal(0, 0.01, len(samples))),
    "compression": lambda rng, samples: compressed(samples),
}


@pytest.mark.parametrize("is_marked", [False, True])
@pytest.mark.parametrize("name", RECORDERS)
def test_the_recorder_makes_no_difference(rng, tmp_path, name, is_marked):
    """Both labels have the very same calls."""
    calls, side = flock(rng)[: EACH * CALLS], RATE // 4 * is_marked
    padded = [np.pad(each, side) + rng.normal(0, 0.001, len(each) + 2 * side) for each in calls * 2]
    heard = [RECORDERS[name](rng, each) if label == "west" else each for each, label in zip(padded, LABELS)]
    given = sounds(heard)
    for at, each in enumerate(given * is_marked):
        each.write(path := tmp_path / f"{at}.wav")
        given[at] = Event(path, 0.25, each.duration - 0.25)
    found = contrast(given, LABELS, BIRDS)
    assert found.p_value > 0.2
    assert any("backgrounds differ" in note for note in found.notes) == (name in ("hiss", "rumble"))


@pytest.mark.parametrize("is_one_length", [False, True])
def test_a_call_in_a_loose_clip_keeps_its_duration_in_noise(rng, is_one_length):
    """The west's calls are 20 ms longer, and in hiss."""
    clips = []
    for call, label in zip(flock(rng, duration=1.1), LABELS):
        samples = rng.normal(
            0, 0.03 if label == "west" else 0.001, RATE if is_one_length else rng.integers(9000, RATE)
        )
        samples[rng.integers(1000, 4000) :][: len(call)] += call
        clips.append(samples)
    found = contrast(sounds(clips), LABELS, BIRDS)
    assert found.durations == pytest.approx({"east": 0.2, "west": 0.22}, abs=0.02)
    assert found.durations["west"] - found.durations["east"] == pytest.approx(0.02, abs=0.004)
    assert [name for name, part in found.parts.items() if part.p_value < 0.05] == ["duration"]


def test_a_closely_cut_call_with_a_faint_start_is_as_long_as_its_clip(rng):
    calls = [each * np.where(np.linspace(0, 1, len(each)) < 0.55, 0.04, 1) for each in flock(rng)]
    calls = [each + rng.normal(0, 1e-4, len(each)) for each in calls]
    assert contrast(sounds(calls), LABELS, BIRDS).durations["east"] == pytest.approx(0.2, abs=0.002)


def marked(samples, folder, **box):
    paths = [folder / f"{at}.wav" for at in range(len(samples))]
    for each, path in zip(samples, paths):
        Sound(np.pad(each, RATE // 4), RATE).write(path)
    return [Event(path, 0.25, 0.25 + len(each) / RATE, **box) for each, path in zip(samples, paths)]


def test_a_sound_outside_the_boxes_makes_no_difference(rng, tmp_path):
    calls = flock(rng)[: EACH * CALLS]
    both = calls + [each + 0.2 * np.hanning(len(each)) * np.sin(2.4 * np.arange(len(each))) for each in calls]
    assert contrast(marked(both, tmp_path), LABELS, BIRDS).p_value < 0.01
    assert contrast(marked(both, tmp_path, low=1000, high=4000), LABELS, BIRDS).p_value > 0.2


def test_samples_that_were_changed_after_reading_are_the_ones_compared(rng, tmp_path):
    read = as_items(marked(flock(rng), tmp_path))
    edited = [
        replace(each, samples=np.gradient(each.samples)) if label == "west" else each
        for each, label in zip(read, LABELS)
    ]
    assert all(each.source for each in edited)
    assert contrast(read, LABELS, BIRDS).p_value > 0.2
    assert contrast(edited, LABELS, BIRDS).p_value < 0.01


def test_a_change_of_pitch_is_no_change_of_spectrum_or_shape(rng):
    """Each bird is heard before and after, which would show the least trace."""
    calls = flock(rng)[: EACH * CALLS]
    found = contrast(sounds(calls) + [Sound(each, 1.1 * RATE) for each in calls], LABELS, BIRDS % EACH)
    assert [name for name, part in found.parts.items() if part.p_value < 0.2] == ["pitch", "duration"]


def test_a_change_of_shape_is_found_beside_a_weaker_one_of_pitch(rng):
    pitches = np.tile(np.linspace(0.9, 1.1, EACH).repeat(CALLS), 2) * np.where(LABELS == "west", 1.25, 1)
    calls = [whistle(rng, pitch, shape=0.5 * (label == "west")) for pitch, label in zip(pitches, LABELS)]
    parts = contrast(sounds(calls), LABELS, BIRDS).parts
    assert max(parts["pitch"].p_value, parts["shape"].p_value) < 0.05


def test_a_broken_relation_between_parts_is_found_though_neither_differs(rng):
    """Large animals make long trains of many clicks. In the west, the same trains are 20% slower."""
    counts = np.tile(np.geomspace(10, 80, EACH).round().astype(int).repeat(CALLS), 2) + rng.integers(
        -2, 3, 48
    )
    paces = np.where(LABELS == "west", 0.12, 0.1) * rng.normal(1, 0.01, 48)
    found = contrast(
        [Clicks(pace * (1 + np.arange(count))) for pace, count in zip(paces, counts)], LABELS, BIRDS
    )
    assert found.p_value < 0.05 < min(part.p_value for part in found.parts.values())
    assert "in no one part" in str(found)


@pytest.mark.parametrize("width", [3, 60])
def test_steady_means_are_whitened_by_the_scatter_within_individuals(rng, width):
    design, rows = Design.of(BIRDS // EACH, BIRDS), rng.normal(size=(48, width)) * rng.uniform(0, 3, width)
    means = rows.reshape(-1, CALLS, width).mean(axis=1)
    scatter = sum(np.outer(own, own) for own in rows - means[BIRDS])
    usual = _testing._SHRINKAGE * scatter.trace() / min(48 - len(means), width)
    expected = means @ fractional_matrix_power(np.eye(width) + scatter / usual, -0.5).real
    assert _testing.steady_means(design, rows) == pytest.approx(expected)


def test_individuals_under_both_labels_are_compared_with_themselves(rng):
    own = np.tile(rng.uniform(0.5, 2, EACH).repeat(CALLS), 2) * np.where(LABELS == "west", 1.03, 1)
    codas = [Clicks(np.cumsum(each * rng.normal(0.1, 0.001, 5))) for each in own]
    paired, nested = contrast(codas, LABELS, BIRDS % EACH), contrast(codas, LABELS, BIRDS)
    assert (paired.paired, nested.paired) == (EACH, 0)
    assert paired.parts["duration"].p_value < 0.05 < nested.p_value


def test_too_few_individuals_or_none_are_pointed_out(rng):
    series = [np.sin(np.linspace(0, 9, 60)) + rng.normal(3 * (label == "west"), 0.1, 60) for label in LABELS]
    few = contrast(series, LABELS, np.arange(48) // 8)
    assert (few.p_value, few.notes) == (
        pytest.approx(0.1, abs=0.01),
        ["There are too few individuals for any p-value under 0.1."],
    )
    assert few.parts["level"].text.startswith("west: 3.0 higher")
    assert "No individuals are known" in contrast(series, LABELS).notes[0]


def test_a_part_that_differs_only_by_rounding_is_the_same(rng):
    series = stats.zscore(rng.normal(size=(48, 50)), axis=1) + 1e-8 * (LABELS == "west")[:, None]
    parts = contrast(series, LABELS, BIRDS).parts
    assert {parts[name] for name in ("duration", "size", "level")} == {
        (1, (0, 0, 0), "the same in every call")
    }


def test_a_part_that_never_varies_within_a_label_leaves_the_whole_effect_finite(rng):
    codas = [Clicks(np.cumsum(rng.normal(0.1, 0.01, 5 + (label == "west")))) for label in LABELS]
    found = contrast(codas, LABELS, BIRDS)
    assert found.parts["count"].effect.value == np.inf
    assert found.effect == pytest.approx(found.parts["duration"].effect.value, rel=0.05)
    assert np.isfinite(found.interval).all()
    assert "count never varies" in found.notes[0]


def test_strokes_of_three_labels_in_any_order(rng):
    labels, turn = np.arange(36) // 12, np.linspace(0, 4, 50)
    strokes = [
        Stroke(
            np.c_[np.cos(turn), np.sin(turn)] * (1 + (label == 2) / 2)
            + rng.normal(0, 0.02, (50, 2))
            + rng.normal(size=2)
        )
        for label in labels
    ]
    found, order = contrast(strokes, labels, np.arange(36) // 2), rng.permutation(36)
    assert found.parts["size"].p_value < 0.01
    assert "; 2: 50% larger" in found.parts["size"].text
    drawn = [line.get_xydata() for line in means_figure(found).axes[0].lines[1::2]]
    assert np.hypot(*np.ptp(drawn, axis=1).T) == pytest.approx(2.66 * np.array([1, 1, 1.5]), rel=0.05)
    again = contrast([strokes[at] for at in order], labels[order], order // 2, n_jobs=1)
    assert (again.columns(), again.map.tolist()) == (found.columns(), found.map[order].tolist())


@pytest.mark.parametrize(
    ("labels", "groups", "cause"),
    [("aaaaaa", "123456", "two labels or more"), ("ababcc", "112234", "another shares none")],
)
def test_labels_that_cannot_be_compared_are_refused(rng, labels, groups, cause):
    with pytest.raises(InputError, match=cause):
        contrast(rng.normal(size=(6, 30)), list(labels), list(groups))


DESIGNS = {
    "nested": (np.arange(14) % 2, np.arange(14)),
    "paired": (np.arange(16) % 2, np.arange(16) // 2),
    "mixed": (np.arange(18) % 3, np.r_[np.arange(9) // 3, 3:12]),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_one_test_in_twenty_is_a_false_alarm(rng, monkeypatch, name):
    monkeypatch.setattr(_testing, "RELABELLINGS", 199)
    design = Design.of(*DESIGNS[name])

    def means(width):
        return (
            rng.standard_t(4, (len(design.labels), width))
            + 3 * rng.normal(size=(20, width))[design.individuals]
        )

    found = [_testing.p_values(design, [means(1), means(3), means(30)]).min() for _ in range(500)]
    assert 0.025 < np.mean(np.array(found) <= 0.05) < 0.075


def test_one_measurement_gets_the_exact_p_value_and_the_usual_interval(rng):
    values = rng.normal(size=10) + np.arange(10) % 2
    nested, paired = (Design.of(np.arange(10) % 2, np.arange(10) // size) for size in (1, 2))
    exact = stats.permutation_test(
        (values[::2], values[1::2]), lambda a, b: abs(a.mean() - b.mean()), alternative="greater"
    )
    assert _testing.p_values(nested, [values[:, None]])[0] == pytest.approx(exact.pvalue, abs=0.01)
    (change,) = jackknifed(paired, lambda kept: np.diff(label_means(paired, values, kept)))
    assert change[1:] == pytest.approx(
        tuple(stats.ttest_rel(values[1::2], values[::2]).confidence_interval())
    )


@pytest.mark.parametrize("labels", ["aabb", "aaabb", "aabbcc"])
def test_the_least_p_value_is_the_share_of_relabellings_that_part_them_alike(labels):
    def partition(own):
        return frozenset(frozenset(np.flatnonzero(np.array(own) == label)) for label in own)

    design = Design.of(np.unique(list(labels), return_inverse=True)[1], np.arange(len(labels)))
    assert design.least_p == pytest.approx(1 / len(set(map(partition, permutations(labels)))))


@pytest.mark.parametrize("effect", [0, 1.5])
def test_the_effect_is_unbiased_and_its_interval_covers_it(rng, effect):
    design, found = Design.of(np.arange(20) % 2, np.arange(20)), []
    for _ in range(150):
        means = rng.normal(size=(20, 4)) / 2 + effect / 2 * design.labels[:, None]
        found += jackknifed(design, lambda kept, means=means: [squared_effect(design, means, kept)])
    values, lows, highs = np.transpose(found)
    assert values.mean() == pytest.approx(effect**2, abs=0.15)
    assert np.mean((lows <= effect**2) & (effect**2 <= highs)) > 0.88


@pytest.mark.parametrize("width", [1, 6])
@pytest.mark.parametrize("effect", [0.3, 0.6, 1.2])
def test_the_interval_of_a_small_effect_covers_it(rng, effect, width):
    design = Design.of(np.arange(16) % 2, np.arange(16))
    drawn = (rng.normal(size=(100, 16, width)) + effect * design.labels[:, None]) / np.sqrt(width)
    _, lows, highs = np.transpose(effect_sizes(design, drawn)[:-1])
    assert np.mean((lows <= effect) & (effect <= highs)) > 0.9
