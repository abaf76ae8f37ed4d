"""Estimate how well a recogniser will do on groups that it has never met."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from operator import eq
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import LeaveOneGroupOut, StratifiedGroupKFold

from arcwise.display import PlottedResult, TableResult
from arcwise.errors import InputError
from arcwise.io.dataset import Dataset
from arcwise.io.listing import Inputs
from arcwise.models.recognizer import Recognizer, Trial, Trials, Verdicts, fixed_order
from arcwise.progress import counted, progress
from arcwise.workflows.classify import Answer, answers
from arcwise.workflows.examples import labelled_inputs
from arcwise.workflows.learn import prepare

FOLDS = 5
MOST_SINGLE_GROUPS = 10  # Up to this many groups are held out one at a time.
LEFT_OUT_PARTS = (
    4  # To test "unknown", the labels are dealt into so many parts, and each is left out in turn:
)
_FEW = 1000  # in every fold if the examples are fewer than this, and otherwise in one or two.
# Examples a label, and the random draws of that many in each fold. Large draws vary less and cost more.
_DRAWS = {1: 3, 2: 3, 5: 3, 10: 3, 20: 2, 50: 1, 100: 1, 200: 1, 500: 1}

Fold = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True, repr=False)
class Evaluation(TableResult, PlottedResult):
    """How a recogniser did on examples that it had not learnt from.

    Attributes
    ----------
    accuracy : float
    answers : list of Answer
        Each label is the likeliest class, even where ``rejected`` says that it would be called unknown.
    data : Dataset
    by_examples : dict
        Accuracy from only so many examples of each label.
    shares : dict
        Each view's mean weight.
    n_folds : int
    n_groups : int or None
        None where single items were held out.
    method : str
        What was held out, in a sentence.
    untested : dict
        For each label, its items that no other fold could teach, so that no answer could be right.
    left_out : dict
        For each label, how many of its items were called unknown when it was not learnt, and of how many.
        It is empty with two labels.
    known_rejected : float
        The share of the answers that were called unknown, though their label was learnt.
    left_out_rejected : float or None
        The same share of the items whose label was not.
    """

    answers: list[Answer]
    data: Dataset
    by_examples: dict[int, float]
    shares: dict[str, float]
    n_folds: int
    n_groups: int | None
    method: str
    untested: dict[Any, int]
    left_out: dict[Any, tuple[int, int]]

    @property
    def accuracy(self) -> float:
        return accuracy(self.answers)

    @property
    def known_rejected(self) -> float:
        return sum(answer.rejected for answer in self.answers) / len(self.answers)

    @property
    def left_out_rejected(self) -> float | None:
        rejected, total = np.sum([(0, 0), *self.left_out.values()], axis=0).tolist()
        return rejected / total if total else None

    def columns(self) -> list[dict[str, Any]]:
        """What `to_frame` shows: a row for each answer."""
        return [{"name": self.data.entries[one.position].name} | one._asdict() for one in self.answers]

    def __str__(self) -> str:
        return f"{self.accuracy:.1%} right of {counted(len(self.answers), 'example')}."


def accuracy(answers: Sequence[Answer]) -> float:
    return sum(answer.label == answer.truth for answer in answers) / len(answers)


def by_label(answers: Sequence[Answer]) -> dict[Any, tuple[int, int]]:
    """How many of each true label were right, and how many there were."""
    right = Counter(answer.truth for answer in answers if answer.label == answer.truth)
    totals = Counter(answer.truth for answer in answers)
    return {label: (right[label], totals[label]) for label in sorted(totals, key=str)}


def confusions(answers: Sequence[Answer]) -> list[tuple[Any, Any, int]]:
    """Each true label, what it was taken for and how often, commonest first."""
    counts = Counter((answer.truth, answer.label) for answer in answers if answer.label != answer.truth)
    return [(*pair, count) for pair, count in counts.most_common()]


def evaluate(
    examples: Inputs,
    model: Recognizer | None = None,
    *,
    y: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    **options: Any,
) -> Evaluation:
    """Estimate accuracy by cross-validation, holding out whole groups if that can be done.

    Parameters
    ----------
    examples : Dataset, any source that `read_examples` takes, or items or arrays with ``y``
    model : Recognizer, optional
        Its settings are the ones that are tried.
    y, groups : arrays of shape (n_examples,), optional
        As for `Recognizer.fit`.
    **options
        ``taxonomy``, ``encoder``, ``rejection_rate`` and ``n_jobs``, as for `Recognizer`, and those of
        `ReadOptions`.
    """
    if not isinstance(model, Recognizer | None):
        raise InputError("model must be a Recognizer: give labels by name, as in evaluate(X, y=labels)")
    if y is not None or groups is not None:
        examples = labelled_inputs(examples, y, groups, options)
    recognizer, data = prepare(examples, copy(model), **options)
    order = np.array(fixed_order(data.items))  # So that the folds and draws owe nothing to the order given.
    items, labels, sources = (ordered := data.take(order)).items, ordered.labels, ordered.groups
    classes, codes = list(dict.fromkeys(labels)), _codes(labels)
    if len(classes) < 2:
        raise InputError(f"every example is labelled {classes[0]!r}, and there must be two labels or more")
    folds, n_groups, method = _plan(codes, sources)
    trials, rng = Trials(recognizer, items, labels, sources), np.random.default_rng(0)
    typical = min(np.median(np.unique(codes[train], return_counts=True)[1]) for train, _ in folds)
    given, shares, caught = [], defaultdict(list), defaultdict(list)
    outcomes: dict[int, list[bool]] = {size: [] for size in _DRAWS if size < typical}

    with progress("Evaluating", len(folds), unit="folds") as advance:
        for turn, (train, test) in enumerate(folds):
            trial, truths = trials.run(train, test), [labels[at] for at in test]
            given += answers(_best_guesses(trial, order), order[test].tolist(), truths)
            for view, weight in trial.weights.items():
                shares[view].append(weight)
            for size, rights in outcomes.items():
                for _ in range(_DRAWS[size]):
                    rights += map(
                        eq, trials.run(_draw(train, codes, size, rng), test).guesses.tolist(), truths
                    )
            for learnt, strangers in _leaving_out((train, test), codes, turn, len(folds)):
                for at, is_rejected in zip(strangers, trials.run(learnt, strangers).verdicts.rejected):
                    caught[labels[at]].append(is_rejected)
            advance()
    return Evaluation(
        sorted(given),
        data,
        by_examples={size: float(np.mean(rights)) for size, rights in outcomes.items()},
        shares={view: sum(weights) / len(folds) for view, weights in shares.items()},
        n_folds=len(folds),
        n_groups=n_groups,
        method=method,
        untested=dict(Counter(labels) - Counter(one.truth for one in given)),
        left_out={label: (int(sum(caught[label])), len(caught[label])) for label in sorted(caught, key=str)},
    )


def _best_guesses(trial: Trial, order: np.ndarray) -> Verdicts:
    """With the likeliest class as every label, and positions among the examples as they were given."""
    verdicts = trial.verdicts
    return replace(
        verdicts,
        labels=trial.guesses,
        confidence=verdicts.probabilities.max(axis=1),
        runners_up=trial.classes[(-verdicts.probabilities).argsort(axis=1, kind="stable")[:, 1]],
        nearest=order[verdicts.nearest],
        nearest_in_class=order[verdicts.nearest_in_class],
    )


def _leaving_out(fold: Fold, codes: np.ndarray, turn: int, n_folds: int) -> Iterator[Fold]:
    """A fold without some classes, and its held-out items of those. Together the folds try each class."""
    (train, test), n_parts = fold, min(codes.max() + 1, LEFT_OUT_PARTS)
    for part in range(n_parts) if len(codes) < _FEW else range(turn % n_parts, n_parts, n_folds):
        learnt, strangers = train[codes[train] % n_parts != part], test[codes[test] % n_parts == part]
        if len(strangers) and len(set(codes[learnt])) > 1:
            yield learnt, strangers


def _codes(values: Sequence[Hashable]) -> np.ndarray:
    places: dict[Hashable, int] = {}
    return np.array([places.setdefault(value, len(places)) for value in values])


def _plan(codes: np.ndarray, groups: Sequence[Hashable] | None) -> tuple[list[Fold], int | None, str]:
    """The folds, the number of groups that they respect, and a sentence that says what was done."""
    why = "No groups are known"
    if groups is not None:
        if folds := list(_folds(codes, _codes(groups))):
            count = len(set(groups))
            return folds, count, f"Whole groups were held out: {count:,} groups in {len(folds)} folds."
        why = "The labels do not recur in enough groups to hold groups out"
    if not (folds := list(_folds(codes, np.arange(len(codes))))):
        raise InputError("there are too few examples to hold any out: give two or more of each label")
    method = (
        f"{why}, so single examples were held out, in {len(folds)} folds. "
        "New recordings or individuals may score lower."
    )
    return folds, None, method


def _folds(codes: np.ndarray, groups: np.ndarray) -> Iterator[Fold]:
    """Each fold tests only the labels that it can learn."""
    n_groups, commonest = groups.max() + 1, np.bincount(codes).max()
    if min(n_groups, commonest) < 2:
        return
    splitter = (
        LeaveOneGroupOut() if n_groups <= MOST_SINGLE_GROUPS else StratifiedGroupKFold(min(FOLDS, commonest))
    )
    # scikit-learn warns of labels too rare for every fold. It is shown them as the commonest.
    sizes = np.bincount(codes)
    strata = np.where(sizes[codes] < min(FOLDS, commonest), sizes.argmax(), codes)
    splits = splitter.split(codes, strata, groups)
    for train, held in splits:
        test = held[np.isin(codes[held], codes[train])]
        if len(test) and len(set(codes[train])) > 1:
            yield train, test


def _draw(train: np.ndarray, codes: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """Up to ``size`` examples of each label."""
    shuffled = rng.permutation(train)
    return np.sort(np.concatenate([shuffled[codes[shuffled] == code][:size] for code in set(codes[train])]))
