"""Everything that is learnt for one kind of call."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arcwise.geometry.sweep import pack, similarities
from arcwise.models.finder._band import bands
from arcwise.models.finder._examples import NEAREST, Example, merged, reach
from arcwise.models.finder._proposer import Template, propose
from arcwise.signals.sound import Sound
from arcwise.views.foreground import Foreground, on_sphere, patches, with_changes

DIMENSIONS = 32
SHRINKAGE = 0.2
NOTHING = 0.15
TEMPLATES = 6
RIVALS = 32
COHORT = 1024
PAD=1.0
PEN=0.1
SIZE=0.7
HOOK=None


@dataclass
class Stretch:
    """Part of a scene, and the examples in it."""

    sound: Sound
    step: int
    count: int
    scene: np.ndarray
    examples: list[Example]
    spans: np.ndarray


class Detector:
    def __init__(self, own: Sequence[Example], others: Sequence[Example], ceiling: float) -> None:
        self.examples = [example for example in own if example.positive]
        self.label = self.examples[0].label
        self.band, searched = bands(self.examples, ceiling)
        durations = [example.duration for example in self.examples]
        self.view = view = Foreground(*searched, float(np.median(durations)), max(durations))
        self.call = round(view.length / view.hop)
        self.size = int(np.clip(SIZE * self.call, 16, 40))
        stretches = self._stretches(own)
        marked = lambda s: [(e, a, b) for e, (a, b) in zip(s.examples, s.spans)]
        moments = sum(s.scene[:, : s.count].astype(float) @ s.scene[:, : s.count].T.astype(float) for s in stretches)
        values, vectors = np.linalg.eigh(moments / sum(s.count for s in stretches))
        self.whitening = (vectors / np.sqrt(values + SHRINKAGE * values.mean() + 1e-12)).T[::-1][:DIMENSIONS].astype(np.float32)
        energy = np.mean([((self.whitening @ s.scene[:, int(a) : int(b) + 1]) ** 2).sum(0).mean() for s in stretches for e, a, b in marked(s) if e.positive])
        self.nothing = np.sqrt(NOTHING * energy) + 1e-6
        self.centre = np.zeros(len(self.whitening), np.float32)
        frames = [self._frames(s.scene) for s in stretches]
        self.centre = (sum(f[:, : s.count].sum(1) for f, s in zip(frames, stretches)) / sum(s.count for s in stretches)).astype(np.float32)
        for f in frames:
            f -= self.centre[:, None]
        rows = [np.ascontiguousarray(f[:, : s.count].T) for f, s in zip(frames, stretches)]
        self.examples = [e for s in stretches for e in s.examples if e.positive]
        templates = []
        for s, r in zip(stretches, rows):
            for e, a, b in marked(s):
                if e.positive:
                    half = max(round((b - a) / 2 + PAD), 2)
                    middle = np.array([round((a + b) / 2)])
                    templates.append(Template(patches(r, middle - half, middle + half, 2 * half + 1)[0], half - (b - a) / 2))
        powers = np.array([(t.frames**2).sum(1).mean() for t in templates]) + 1e-9
        self.templates = [Template(t.frames / np.sqrt(p * powers.mean()), t.margin) for t, p in zip(templates, powers)][:: -(-len(templates)//TEMPLATES)]
        marks = np.concatenate([self._patches(r, *s.spans.T) for s, r in zip(stretches, rows)])
        positive = np.array([e.positive for s in stretches for e in s.examples])
        un, sc, before, spans = [], [], [], []
        for s, f, r in zip(stretches, frames, rows):
            starts, ends, scores = propose(self.templates, f, s.count, self.call)
            shared = np.minimum(ends[:, None], s.spans[:, 1]) - np.maximum(starts[:, None], s.spans[:, 0])
            free = (shared < 0.3 * (ends - starts)[:, None]).all(1)
            un.append(self._patches(r, starts[free], ends[free])); sc.append(scores[free]); before.append((ends < s.spans[:, 1].max())[free])
            spans.append((r, s.spans, starts[free], ends[free]))
        un, sc, before = map(np.concatenate, (un, sc, before))
        if HOOK is not None:
            HOOK.append(dict(marks=marks, positive=positive, un=un, sc=sc, before=before, spans=spans, call=self.call))
        pos = marks[positive]
        top = np.argsort(-sc)[:96]
        G = self._sim(pos, pack(pos), len(pos))
        loo = (G.sum() - np.trace(G)) / (len(G) * (len(G) - 1)) if len(G) > 1 else 0.7
        near = self._sim(un[top], pack(pos), len(pos)).mean(1)
        refs = np.concatenate([pos, marks[~positive], un[top][near < np.where(before[top], 0.9, 0.75) * loo]])
        self.packs, self.n = pack(refs), len(refs)
        inverse = np.linalg.inv(np.exp(2 * (self._sim(refs, self.packs, self.n) - 1.0)) + 0.3 * np.eye(self.n))
        y = np.arange(self.n) < len(pos)
        self.weights = inverse @ y
        self.level = (y - self.weights / inverse.diagonal())[y].mean() if len(pos) > 1 else 0.45

    def _sim(self, a, packs, n):
        return similarities(a, packs, PEN / self.size)[:, :n]

    def _patches(self, rows, starts, ends):
        cut = patches(rows, starts - PAD, ends + PAD, self.size)
        cut /= np.sqrt(np.einsum("ijk,ijk->i", cut, cut) + np.float32(1e-12))[:, None, None]
        return cut

    def _frames(self, scene):
        return on_sphere(scene, self.whitening, self.nothing, self.centre)

    def _stretches(self, examples):
        side = max(reach(self.view.length, len(examples)), self.view.span / 2)
        scenes = defaultdict(list)
        for example in examples:
            scenes[id(example.scene)].append(example)
        stretches = []
        for own in scenes.values():
            scene = own[0].scene
            for start, end in merged((max(e.start - side, 0), e.end + side) for e in own):
                first, step = round(start * scene.rate), self.view.step(scene.rate)
                sound = Sound(scene.samples[first : round(end * scene.rate)], scene.rate)
                levels = self.view.levels(sound.samples, sound.rate)
                inside = [e for e in own if start <= e.start < end]
                spans = (np.array([(e.start, e.end) for e in inside]) * scene.rate - first) / step
                stretches.append(Stretch(sound, step, levels.shape[1], with_changes(levels), inside, spans))
        return stretches

    @property
    def margin(self) -> float:
        return 0.8 * self.view.span + 4 * self.view.longest

    def search(self, samples, rate, offset):
        skip = -offset % self.view.grid(rate)
        levels = self.view.levels(samples[skip:], rate)
        count, step = levels.shape[1], self.view.step(rate)
        frames = self._frames(with_changes(levels))
        starts, ends, scores = propose(self.templates, frames, count, self.call)
        rows = np.ascontiguousarray(frames[:, :count].T)
        cut = self._patches(rows, starts, ends)
        alike = self._sim(cut, self.packs, self.n)
        own = (np.exp(2 * (alike - 1)) * self.weights).sum(1) / self.level
        score = 1 / (1 + np.exp(-8 * (own - 0.65)))
        t = (np.array([starts, ends]).clip(0, (len(samples) - skip) / step) * step + offset + skip)
        if HOOK is not None:
            HOOK.append(dict(cut=cut, rows=rows, starts=starts, ends=ends, sc=scores, t=t / rate))
        return np.array([*t, own, score, alike[:, : len(self.examples)].argmax(1)])[:, t[1] > t[0]]
