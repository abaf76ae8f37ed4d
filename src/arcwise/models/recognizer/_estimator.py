"""The scikit-learn estimator."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from arcwise.compute.threads import chunks
from arcwise.errors import InputError
from arcwise.geometry import warp
from arcwise.models.recognizer._choosing import ViewChoice, choose_views
from arcwise.models.recognizer._confidence import REJECTED
from arcwise.models.recognizer._fusion import Fusion, choose_landmarks
from arcwise.models.recognizer._inputs import coded, column, group_codes, usable_items
from arcwise.models.recognizer._lineages import Lineages, Taxonomy
from arcwise.models.recognizer._panel import BATCH, Gallery, Panel
from arcwise.models.recognizer._results import UNKNOWN, Explanation, Neighbour, Verdicts
from arcwise.models.storage import save_model
from arcwise.signals.event import FilePath
from arcwise.signals.items import Item, ItemLike, listed
from arcwise.signals.sound import Sound
from arcwise.views.encoder import Encoder, EncoderChoice, open_encoder, reopen_encoder

METHOD = 1  # Raise it whenever a view or the fusion changes: stored models are then refitted as they load.


class Recognizer(ClassifierMixin, BaseEstimator):
    """Label sounds, strokes, clicks or curves, from one example of each class or thousands.

    Each item is seen through several views, whose weights are learnt from the examples. Nothing needs tuning:
    the rate, band and hop also come from the examples. All classes count as equally likely beforehand.

    Parameters
    ----------
    views : list of View or str, optional
        Your own views, and names of built-in ones; "default" stands for all that are built in.
    taxonomy : dict, optional
        Each label's ancestors, broadest first, such as (order, family, genus).
    encoder : str, path or callable, optional
        A pretrained network whose layers become further views: a Hugging Face name or a folder, of the
        Whisper or wav2vec 2.0 family, or a function from a `Sound` to ``(frames, dimensions)``.
        All its views are added, unless ``views`` names some of them.
    n_jobs : int, optional
        Threads. By default, one for each core.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    examples_ : list of items
    labels_ : ndarray of shape (n_examples,)
    groups_ : ndarray of shape (n_examples,), or None if none were given
    weights_ : dict
        Each view's share of the fused distance.
    analysis_ : Analysis or None
        The rate, band and hop chosen for sounds.

    Examples
    --------
    >>> from arcwise import Clicks, Recognizer
    >>> model = Recognizer().fit([Clicks([0, 1, 2, 3]), Clicks([0, 2, 2.5, 3])], ["even", "hurried"])
    >>> model.predict([Clicks([0, 1.9, 2.4, 3.1])]).tolist()
    ['hurried']
    """

    def __init__(
        self,
        *,
        views: ViewChoice = None,
        taxonomy: Taxonomy | None = None,
        encoder: EncoderChoice | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.views = views
        self.taxonomy = taxonomy
        self.encoder = encoder
        self.n_jobs = n_jobs

    def fit(self, X: Iterable[ItemLike], y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from labelled examples.

        Parameters
        ----------
        X : list of items
            All of one kind. Paths and events are read as sounds.
        y : array of shape (n_examples,)
        groups : array of shape (n_examples,), optional
            The speaker, recording or individual behind each example. Weights and confidence are learnt with
            whole groups held out. By default, the file that the example was read from.
        """
        examples = usable_items(X, None, self.n_jobs)
        given = None if groups is None else column("groups", groups, len(examples))
        return self._learn(examples, column("y", y, len(examples)), given)

    def partial_fit(
        self,
        X: Iterable[ItemLike],
        y: ArrayLike,
        classes: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Add examples, of old classes or new, with the result of fitting on them all.

        Parameters
        ----------
        X, y, groups
            As for `fit`. Where only some examples have a group, each of the others is a group of its own.
        classes : ignored
            Classes need not be declared beforehand.
        """
        if not hasattr(self, "classes_"):
            return self.fit(X, y, groups)
        old, new = self.examples_, usable_items(X, self.examples_[0], self.n_jobs)
        count, joined = len(old) + len(new), None
        labels = column("y", self.labels_.tolist() + column("y", y, len(new)).tolist(), count)
        if groups is not None or self.groups_ is not None:
            names: list[Any] = [f"example {at}" for at in range(count)]
            if self.groups_ is not None:
                names[: len(old)] = self.groups_.tolist()
            if groups is not None:
                names[len(old) :] = column("groups", groups, len(new)).tolist()
            joined = column("groups", names, count)
        return self._learn(old + new, labels, joined, encoder=self._encoder)

    def predict(self, X: Iterable[ItemLike]) -> np.ndarray:
        """The likeliest of ``classes_`` for each item."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Iterable[ItemLike]) -> np.ndarray:
        """Each item's chance of being each of ``classes_``, calibrated on held-out groups."""
        return self.judge(X).probabilities

    def decide(self, X: Iterable[ItemLike]) -> np.ndarray:
        """As `predict`, but "unknown" for an item unlike any example, or an ancestor where it is unsure.

        About one known item in 50 is called unknown. With a taxonomy, a class that is less likely than not
        gives way to its narrowest ancestor that is more likely than not.
        """
        return self.judge(X).labels

    def judge(self, X: Iterable[ItemLike]) -> Verdicts:
        """Decisions, confidence, nearest examples and probabilities, from one pass over the items."""
        nothing = np.zeros((0, len(self._fitted()._landmarks)))
        parts = [astuple(self._verdicts(self._fusion.fuse(distances))) for distances in self._measure(X)]
        return Verdicts(*map(np.concatenate, zip(*parts))) if parts else self._verdicts(nothing)

    def explain(self, item: ItemLike, *, n_nearest: int = 5) -> Explanation:
        """The nearest examples to an item, each view's share in its label, and its alignment."""
        fusion, views = self._fitted()._fusion, self._panel.views
        (portrait,) = self._panel.describe(usable_items([item], self.examples_[0], 1), 1)
        distances = self._gallery.distances([portrait], self.n_jobs)
        fused = fusion.fuse(distances)
        verdict = self._verdicts(fused)
        labels, order = self.labels_.tolist(), fused[0].argsort(kind="stable")[:n_nearest]
        nearest = [
            Neighbour(at, self.examples_[at].name, labels[at], distance)
            for at, distance in zip(self._landmarks[order].tolist(), fused[0, order].tolist())
        ]
        shares = fusion.shares(distances[:, 0], *verdict.probabilities[0].argsort()[::-1][:2])
        alignment = None
        if warping := [at for at, part in enumerate(portrait) if part.ndim == 2]:
            (other,), view = self._panel.describe([self.examples_[verdict.nearest[0]]], 1), views[warping[0]]
            curves = portrait[warping[0]], other[warping[0]]
            alignment = warp.align(*curves, ground=view.ground, stiffness=view.stiffness)
        named = dict(zip(self.weights_, shares.tolist()))
        return Explanation(verdict.labels[0], float(verdict.confidence[0]), nearest, named, alignment)

    def save(self, path: FilePath) -> None:
        """Write a model file, which `arcwise.load` opens. It holds the examples, and no code."""
        self._fitted()
        taxonomy = self.taxonomy and [(label, self.taxonomy[label]) for label in self.taxonomy]
        views = [view if isinstance(view, str) else [view.name] for view in self.views or []] or None
        state = {"examples": self.examples_, "labels": self.labels_, "groups": self.groups_}
        encoder = self._encoder and self._encoder.record(cast(Sound, self.examples_[0]))
        settings = {"views": views, "taxonomy": taxonomy, "encoder": encoder}
        save_model(path, "Recognizer", state | settings | {"method": METHOD, "fusion": astuple(self._fusion)})

    @classmethod
    def _restore(cls, state: dict[str, Any], *, encoder: Any = None, views: ViewChoice = None) -> Self:
        stored = state["views"]
        if views is None and (own := [name[0] for name in stored or [] if not isinstance(name, str)]):
            raise InputError(f"the model uses your own view {own[0]!r}: open it with load(path, views=[...])")
        taxonomy = state["taxonomy"] and dict(state["taxonomy"])
        model = cls(views=views or stored, taxonomy=taxonomy, encoder=encoder)
        if not all(isinstance(example, Item) for example in state["examples"]):
            raise TypeError("an example is not an item")  # A path would make us read a file of its choosing.
        examples = usable_items(state["examples"], None, None)
        labels = column("labels", state["labels"], len(examples))
        groups = None if state["groups"] is None else column("groups", state["groups"], len(examples))
        still_holds = state["method"] == METHOD and views is None
        if state["encoder"] is not None:
            model.encoder = reopen_encoder(state["encoder"], encoder, cast(Sound, examples[0]))
        elif encoder is not None:
            still_holds = False
        return model._learn(examples, labels, groups, state["fusion"] if still_holds else None)

    def _learn(
        self,
        examples: list[Item],
        labels: np.ndarray,
        groups: np.ndarray | None,
        stored: Any = None,
        encoder: Encoder | None = None,
    ) -> Self:
        """Nothing is kept until all is done, so an error leaves the model as it was."""
        classes, codes = coded(labels)
        if len(classes) < 2:
            found = f"every one is labelled {classes.tolist()[0]!r}" if len(classes) else "there are none"
            raise InputError(f"the examples must be of two classes or more, but {found}")
        lineages = None if self.taxonomy is None else Lineages(self.taxonomy, classes)
        encoder = None if self.encoder is None else open_encoder(self.encoder, earlier=encoder)
        analysis, views = choose_views(examples, self.views, encoder)
        landmarks, panel = choose_landmarks(codes), Panel(views)
        gallery = Gallery(views, panel.adapt([examples[at] for at in landmarks], self.n_jobs))
        if stored is not None:
            fusion = Fusion.restore(stored, len(views), codes[landmarks])
        else:
            rest = [examples[at] for at in np.delete(np.arange(len(examples)), landmarks)]
            beyond = (panel.measure(batch, gallery, self.n_jobs) for batch in chunks(rest, BATCH))
            start, kin = np.array([view.weight for view in views]), lineages.kin if lineages else None
            among = gallery.distances(None, self.n_jobs)
            fusion = Fusion.fit(among, beyond, landmarks, start, codes, group_codes(examples, groups), kin)
        self.classes_, self.examples_, self.labels_, self.groups_ = classes, examples, labels, groups
        self.analysis_, self._encoder = analysis, encoder
        self.weights_ = {view.name: float(weight) for view, weight in zip(views, fusion.weights)}
        self._panel, self._gallery, self._landmarks = panel, gallery, landmarks
        self._fusion, self._lineages = fusion, lineages
        return self

    def _fitted(self) -> Self:
        check_is_fitted(self)
        return self

    def _measure(self, X: Iterable[ItemLike]) -> Iterator[np.ndarray]:
        """Each view's distances to the landmarks, reading only a batch of items at a time."""
        for number, batch in enumerate(chunks(listed(X), BATCH)):
            items = usable_items(batch, self.examples_[0], self.n_jobs, first=number * BATCH)
            yield self._panel.measure(items, self._gallery, self.n_jobs)

    def _verdicts(self, fused: np.ndarray) -> Verdicts:
        fusion, lineages = self._fusion, self._lineages
        scores = fusion.scores(fused)
        chances = fusion.calibration.probabilities(scores, lineages.kin if lineages else None)
        labels, confidence = self.classes_.astype(object)[chances.argmax(axis=1)], chances.max(axis=1)
        if lineages:
            lineages.back_off(chances, labels, confidence)
        ranks = fusion.familiarity.rank(fused.min(axis=1), scores)
        unknown = ranks > 1 - REJECTED
        labels[unknown], confidence[unknown] = UNKNOWN, ranks[unknown]
        return Verdicts(labels, confidence, self._landmarks[fused.argmin(axis=1)], chances)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags
