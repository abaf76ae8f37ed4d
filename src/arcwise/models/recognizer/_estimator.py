"""The scikit-learn estimator."""

import hashlib
import json
import pickle
from collections.abc import Iterator, Sequence
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from arcwise.compute.checks import number
from arcwise.compute.threads import batches, chunks, single_blas
from arcwise.detection.loop import events_in
from arcwise.display import some_of, tagged
from arcwise.errors import InputError
from arcwise.files import FilePath
from arcwise.geometry import warp
from arcwise.io import arrays
from arcwise.io.examples import training_set
from arcwise.io.items import ItemLike
from arcwise.io.listing import Inputs, list_inputs, list_recordings
from arcwise.io.storage import Place, save_model
from arcwise.learning.groups import group_codes
from arcwise.learning.labels import coded, column
from arcwise.models.recognizer import _settings as settings
from arcwise.models.recognizer._choosing import ViewChoice, choose_views, fixed_order
from arcwise.models.recognizer._correction import Mark, Taught, learn_correction, marks_among
from arcwise.models.recognizer._embedding import JointEmbedding
from arcwise.models.recognizer._fusion import Fusion, Scored, TrainingSet, landmarks_first
from arcwise.models.recognizer._lineages import Lineages, Taxonomy
from arcwise.models.recognizer._results import Explanation, Neighbour, Verdicts, decide, unknown_label
from arcwise.models.recognizer._space import Distances, Space
from arcwise.models.recognizer._transcriber import Transcriber, learn_order
from arcwise.models.recognizer._view_set import BATCH
from arcwise.models.segmenter import Correction, Segmenter
from arcwise.progress import counted
from arcwise.signals.event import Event
from arcwise.signals.item import Item, comparable_check, kind_of
from arcwise.signals.series import Series
from arcwise.signals.sound import Sound
from arcwise.views.encoder import Encoder, EncoderChoice, open_encoder, reopen_encoder

METHOD = 4  # Raise it whenever a view or the fusion changes: stored models are then refitted as they load.


class Recognizer(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Label sounds, series, strokes, clicks or curves, from one example of each class or thousands.

    Each item is seen through several views, whose weights are learnt from the examples. Nothing needs tuning:
    the rate, band and hop also come from the examples. All classes count as equally likely beforehand.

    Parameters
    ----------
    views : list of View or str, optional
        Your own views, and names of built-in ones; "default" stands for all that are built in.
    taxonomy : dict, optional
        Each label's ancestors, broadest first, such as (order, family, genus).
    encoder : str, path or callable, optional
        A pretrained network whose layers become further views: "birdnet" or "perch"; an ``.onnx`` or
        ``.tflite`` file, followed by ``@`` and its rate if it is neither of those; a Hugging Face name or a
        folder, of the Whisper or wav2vec 2.0 family; or a function from a `Sound` to
        ``(frames, dimensions)``. All its views are added, unless ``views`` names some of them.
    rejection_rate : float
        The share of new items of the known classes that may be called unknown. A higher rate catches more
        of the others, and 0 calls nothing unknown. Changing it needs no new fit.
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
    n_features_in_ : int
        Only if the examples are series of one channel and one length. A 2-D array must then be as wide, but
        series in a list may always have any length.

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
        rejection_rate: float = settings.REJECTION_RATE,
        n_jobs: int | None = None,
    ) -> None:
        self.views = views
        self.taxonomy = taxonomy
        self.encoder = encoder
        self.rejection_rate = rejection_rate
        self.n_jobs = n_jobs

    def fit(self, X: Inputs, y: ArrayLike | None = None, groups: ArrayLike | None = None) -> Self:
        """Learn from labelled examples.

        Parameters
        ----------
        X : items, arrays, folder, table, DataFrame or Dataset
            All of one kind. Paths and events are read as sounds. A list of flat arrays, or an array of shape
            (series, steps) or (series, channels, steps), is so many `Series`.
        y : array of shape (n_examples,), optional
            By default, the labels that ``X`` has.
        groups : array of shape (n_examples,), optional
            The speaker, recording or individual behind each example. Weights and confidence are learnt with
            whole groups held out. By default, the file that the example was cut from; if that says nothing,
            clusters of similar examples are held out.
        """
        return self._learn(*self._read(X if y is None else arrays.unframed(X, y), y, groups))

    @property
    def n_features_in_(self) -> int:
        # scikit-learn's name for the width of a 2-D array.
        shapes = {each.values.shape if isinstance(each, Series) else (0, 0) for each in self.examples_}
        if len(shapes) > 1 or (shape := shapes.pop())[1] != 1:
            raise AttributeError("only a model of series with one channel and one length has n_features_in_")
        return shape[0]

    def partial_fit(
        self,
        X: Inputs,
        y: ArrayLike | None = None,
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
        old, (new, added, grouped) = self.examples_, self._read(X, y, groups, like=self.examples_[0])
        count, joined = len(old) + len(new), None
        labels = column("y", self.labels_.tolist() + added.tolist(), count)
        if grouped is not None or self.groups_ is not None:
            names: list[Any] = [f"example {at}" for at in range(count)]
            if self.groups_ is not None:
                names[: len(old)] = self.groups_.tolist()
            if grouped is not None:
                names[len(old) :] = grouped.tolist()
            joined = column("groups", names, count)
        taught = self.taught()
        return self._learn(old + new, labels, joined, encoder=self._encoder).inherit(taught)

    def predict(self, X: Inputs) -> np.ndarray:
        """The likeliest of ``classes_`` for each item."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Inputs) -> np.ndarray:
        """Each item's chance of being each of ``classes_``, calibrated on held-out groups.

        A row sums to 1, so the stranger an item is, the nearer its chances come to even.
        """
        return self._scored(X).probabilities

    def decide(self, X: Inputs) -> np.ndarray:
        """As `predict`, but "unknown" for an item that is too strange, or an ancestor where it is unsure.

        If a class is named "unknown", a rejection is "(unknown)". With a taxonomy, a class that is less
        likely than not gives way to its narrowest ancestor that is more likely than not.
        """
        return self.judge(X).labels

    def novelty(self, X: Inputs) -> np.ndarray:
        """From 0 to 1, the share of new items of the known classes that are less strange than each item.

        `decide` calls an item unknown when this is over ``1 - rejection_rate``.
        """
        return self._scored(X).novelty

    def judge(self, X: Inputs) -> Verdicts:
        """Decisions, confidence, novelty, runners-up and nearest examples, from one pass over the items."""
        return self._decide(self._scored(X))

    @single_blas()
    def transform(self, X: Inputs) -> np.ndarray:
        """A vector for each item, to be compared by Euclidean distance: for a map, or another model.

        It holds a score for each of ``classes_``, and then up to 64 principal coordinates of the views'
        distances, which also tell apart sounds of which there are no examples.
        """
        embed, fusion = self._fitted()._embedding(), self._fusion
        parts = (
            (fusion.scores(part, fusion.fuse(part)), embed(part.landmarks)) for part in self._measured(X)
        )
        return np.concatenate(list(map(np.hstack, parts)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns of `transform`."""
        axes = range(1, self._fitted()._embedding().size + 1)
        return np.array(
            [*(f"score {label}" for label in self.classes_), *(f"axis {n}" for n in axes)], object
        )

    def score(self, X: Inputs, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None) -> float:
        """The share of items that `predict` gets right. By default, by the labels that ``X`` has."""
        items, labels, _ = self._read(X, y, None, like=self._fitted().examples_[0])
        is_right = self.predict(items).astype(object) == labels.astype(object)
        return float(np.average(is_right, weights=cast(Any, sample_weight)))

    def explain(self, item: ItemLike, *, n_nearest: int = 5) -> Explanation:
        """The nearest examples to an item, each view's share in its label, and its alignment."""
        fusion, space = self._fitted()._fusion, self._space
        items = next(self._batches([item]))[:1]
        distances = space.measure(items, self.n_jobs)
        verdict, (fused,) = self._decide(fusion(distances)), fusion.fuse(distances)
        labels, order = self.labels_.tolist(), fused.argsort(kind="stable")[:n_nearest]
        nearest = [
            Neighbour(at, self.examples_[at].name, labels[at], distance)
            for at, distance in zip(self._landmarks[order].tolist(), fused[order].tolist())
        ]
        shares = fusion.shares(distances.landmarks[:, 0], *verdict.probabilities[0].argsort()[::-1][:2])
        sides = zip(space.views, *space.view_set.describe(items, 1), space.described[fused.argmin()])
        alignments = (
            warp.align(own, other, ground=view.ground, stiffness=view.stiffness)
            for view, own, other in sides
            if own.ndim == 2
        )
        named, confidence = dict(zip(self.weights_, shares.tolist())), float(verdict.confidence[0])
        novelty = float(verdict.novelty[0])
        return Explanation(verdict.labels[0], confidence, nearest, named, next(alignments, None), novelty)

    def transcribe(self, recordings: Inputs, *, channel: int | None = None) -> Iterator[Event]:
        """Yield every unit of whole recordings with its label, in file and time order.

        Examples that are marks in recordings also teach where units start and end, what is not a unit, and
        which class tends to follow which. A clear unit of none of the classes is "unknown", and one of the
        class "NEG" is left out. An event's score is the chance that its label is right.

        Parameters
        ----------
        recordings : files, folders or sounds
        channel : int, optional
            Counted from 1. By default a sound in any channel counts.
        """
        return events_in(self.transcriber(), list_recordings(recordings), channel, self.n_jobs)

    def taught(self) -> list[Taught]:
        # What its marks have taught so far of where units start and end, for `inherit`.
        return self._inherited if self._correction is None else [Taught(self._correction, self._marks())]

    def inherit(self, taught: list[Taught]) -> Self:
        # After a fit, keep that for the marks whose recordings have gone.
        self._inherited = taught
        return self

    def transcriber(self) -> Transcriber:
        if not isinstance(self._fitted().examples_[0], Sound):
            raise InputError(f"only a model of sounds can transcribe, not of {kind_of(self.examples_[0])}")
        labels, correction = self.classes_.tolist(), self._learnt_correction()
        order = learn_order([event for event, _ in self._marks()], labels)
        named = [*labels, unknown_label(self.classes_, self._lineages)]
        learnt = pickle.dumps(
            [self._fusion.stored(), correction, order, named, self.rejection_rate, Segmenter().key]
        )
        return Transcriber(self._chances, named, correction, *order, hashlib.sha256(learnt).hexdigest())

    def save(self, path: FilePath) -> None:
        """Write a model file, which `arcwise.load` opens. It holds the examples, and no code."""
        self._fitted()
        views, taxonomy = self._fitted_with
        groups = [] if self.groups_ is None else self.groups_.tolist()
        places = [Place(group) if isinstance(group, str) else group for group in groups]
        state: dict[str, Any] = {"examples": self.examples_, "labels": self.labels_, "groups": places or None}
        encoder = self._encoder and self._encoder.record(cast(Sound, self.examples_[0]))
        state |= {"views": views, "taxonomy": taxonomy, "encoder": encoder}
        state |= {"rejection_rate": checked_rate(self.rejection_rate)}
        state |= {"habits": list(self._learnt_correction()) if self._marks() else None}
        save_model(
            path,
            "Recognizer",
            state | {"method": _method(self.examples_[0]), "fusion": self._fusion.stored()},
        )

    @classmethod
    def _restore(cls, state: dict[str, Any], *, encoder: Any = None, views: ViewChoice = None) -> Self:
        stored = state["views"]
        if views is None and (own := [name[0] for name in stored or [] if not isinstance(name, str)]):
            raise InputError(f"the model uses your own view {own[0]!r}: open it with load(path, views=[...])")
        taxonomy = state["taxonomy"] and dict(state["taxonomy"])
        model = cls(views=views or stored, taxonomy=taxonomy, encoder=encoder)
        model.rejection_rate = state.get("rejection_rate", model.rejection_rate)
        if not all(isinstance(example, Item) for example in state["examples"]):
            raise TypeError("an example is not an item")  # A path would make us read a file of its choosing.
        examples = list_inputs(state["examples"]).loaded(comparable_check(), strict=True).items
        labels = column("labels", state["labels"], len(examples))
        groups = None if state["groups"] is None else column("groups", state["groups"], len(examples))
        still_holds = state["method"] == _method(examples[0]) and views is None
        if state["encoder"] is not None:
            model.encoder = reopen_encoder(state["encoder"], encoder, cast(Sound, examples[0]))
        elif encoder is not None:
            still_holds = False
        model._learn(examples, labels, groups, state["fusion"] if still_holds else None)
        model._correction = Correction.restore(state["habits"]) if state.get("habits") else Correction.none()
        return model

    @single_blas()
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
            remedy = ": to tell one class from all else, use a Monitor or a Finder" * len(classes)
            raise InputError(f"the examples must be of two classes or more, but {found}{remedy}")
        checked_rate(self.rejection_rate)
        lineages, n_jobs = Lineages.of(self.taxonomy, classes), self.n_jobs
        encoder = None if self.encoder is None else open_encoder(self.encoder, earlier=encoder)
        order = np.array(fixed_order(examples))
        chosen = choose_views([examples[at] for at in order], self.views, encoder)
        turns, count = landmarks_first(codes[order])
        order = order[turns]
        items, codes = [examples[at] for at in order], codes[order]
        space = Space(chosen, items[:count], n_jobs)
        if stored is not None:
            fusion = Fusion.restore(stored, space, codes[:count])
        else:
            training = TrainingSet(
                space.among(n_jobs),
                (space.measure(batch, n_jobs) for batch in chunks(items[count:], BATCH)),
                codes,
                group_codes(items, None if groups is None else groups[order]),
                type(items[0]),
                space.starting_weights(n_jobs),
                space.decoy_views,
                space.linear_views,
            )
            fusion = Fusion.learn(training)
        self.classes_, self.examples_, self.labels_, self.groups_ = classes, examples, labels, groups
        self.analysis_, self._encoder = chosen.analysis, encoder
        self.weights_ = {view.name: float(weight) for view, weight in zip(space.views, fusion.weights)}
        self._space, self._landmarks, self._fusion = space, order[:count], fusion
        self._lineages = lineages
        self._correction: Correction | None = None
        self._inherited = []
        # What `save` records, since the parameters may be set again without another fit.
        names = [view if isinstance(view, str) else [view.name] for view in self.views or []]
        self._fitted_with = names or None, self.taxonomy and list(self.taxonomy.items())
        return self

    def _fitted(self) -> Self:
        check_is_fitted(self)
        return self

    def _read(self, X: Inputs, y: Any, groups: Any, like: Item | None = None) -> tuple[list[Item], Any, Any]:
        if y is None and arrays.is_plain(X):
            raise InputError(
                "an array has no labels, so this requires y to be passed, but the target y is None"
            )
        if np.asarray(y, object).shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        data, strict = training_set(X if like is None else self._of_its_width(X), y)
        data = data.loaded(comparable_check(like), strict=strict or groups is not None, n_jobs=self.n_jobs)
        labels = column("y", data.labels if y is None else y, len(data))
        groups = data.groups if groups is None and y is None else groups
        return data.items, labels, None if groups is None else column("groups", groups, len(data))

    def _of_its_width(self, X: Inputs) -> Inputs:
        """An array of another width than it was fitted on has most likely been transposed."""
        if isinstance(self.examples_[0], Series):
            X = arrays.unframed(X)
        if not arrays.is_plain(X) or (width := getattr(self, "n_features_in_", None)) is None:
            return X
        shape = np.asarray(X).shape
        if len(shape) == 1:
            raise InputError("Reshape your data to a row for each series, or give a list, as in [series]")
        if len(shape) == 2 and shape[1] != width:
            raise InputError(
                f"X has {shape[1]} features, but Recognizer is expecting {width} features as input: "
                "for series of other lengths, give list(X)"
            )
        return X

    def _batches(self, X: Inputs) -> Iterator[list[Item]]:
        data = list_inputs(self._of_its_width(X))
        entries = data.read(comparable_check(self.examples_[0]), strict=True, n_jobs=self.n_jobs)
        return batches((entry.item for entry in entries), lambda _: 1 / BATCH)

    def _measured(self, X: Inputs) -> Iterator[Distances]:
        """Batch by batch. The first is empty, so that there is always one."""
        yield Distances(np.zeros((len(self.weights_), 0, len(self._landmarks))), self._space.to_decoys([], 1))
        yield from (self._space.measure(items, self.n_jobs) for items in self._batches(X))

    @single_blas()
    def _scored(self, X: Inputs) -> Scored:
        parts = [self._fusion(distances) for distances in self._fitted()._measured(X)]
        return Scored(*map(np.concatenate, zip(*parts)))

    def _chances(self, sounds: Sequence[Sound]) -> tuple[np.ndarray, np.ndarray]:
        scored = self._fusion(self._space.measure(sounds, 1))
        return scored.probabilities, scored.novel * self._decide(scored).rejected

    def _marks(self) -> list[Mark]:
        return list(marks_among(self.examples_, self.labels_.tolist()))

    def _learnt_correction(self) -> Correction:
        """It takes a pass over the marks' recordings, so it waits until it is wanted."""
        if self._correction is None:
            self._correction = learn_correction(self._marks(), self._inherited)
        return self._correction

    def _embedding(self) -> JointEmbedding:
        return self._space.embedding(self._fusion.weights / self._fusion.scales, self.n_jobs)

    def _decide(self, scored: Scored) -> Verdicts:
        return decide(
            scored, self.classes_, self._lineages, self._landmarks, checked_rate(self.rejection_rate)
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        if not hasattr(self, "classes_"):
            return super().__repr__(N_CHAR_MAX)
        return tagged(self, f"{counted(len(self.examples_), 'example')} of {some_of(self.classes_)}")


def checked_rate(rejection_rate: Any) -> float:
    return number("rejection_rate", rejection_rate, minimum=0, maximum=1)


def _method(example: Item) -> str:
    """What a stored fusion was learnt by."""
    fitted = [settings.FITTED, settings.SERIES] if isinstance(example, Series) else settings.FITTED
    return f"{METHOD} {hashlib.sha256(json.dumps(fitted).encode()).hexdigest()[:16]}"
