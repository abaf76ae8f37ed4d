"""Who was heard under which label, and so which relabellings were as likely as the true one."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Design:
    """A cell is one individual under one label. Labels may be exchanged among the cells of a block.

    An individual under several labels is a block. All that are under only one make a block together.
    """

    cells: np.ndarray  # Of each call.
    individuals: np.ndarray  # Of each cell, as are the labels.
    labels: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, individuals: np.ndarray) -> "Design":
        """From each call's codes."""
        pairs, cells = np.unique(np.c_[individuals, labels], axis=0, return_inverse=True)
        return cls(cells, *pairs.T)

    @cached_property
    def is_paired(self) -> np.ndarray:
        return np.bincount(self.individuals)[self.individuals] > 1

    @cached_property
    def blocks(self) -> np.ndarray:
        return np.unique(np.where(self.is_paired, self.individuals, -1), return_inverse=True)[1]

    @property
    def is_connected(self) -> bool:
        """Whether every label can be set against every other, through the blocks."""
        marks = np.eye(self.labels.max() + 1)[self.labels]
        return bool(
            np.linalg.matrix_rank(marks - means_by(self.blocks, marks)[self.blocks]) == self.labels.max()
        )

    @property
    def least_p(self) -> float:
        """No relabelling can give less. Those that only exchange the labels' names give the same as it."""
        table = np.zeros((self.blocks.max() + 1, self.labels.max() + 1), int)
        np.add.at(table, (self.blocks, self.labels), 1)
        ways = sum(math.lgamma(row.sum() + 1) - sum(map(math.lgamma, row + 1)) for row in table)
        alike = sum(math.lgamma(count + 1) for count in Counter(map(tuple, table.T)).values())
        return min(round(math.exp(alike - ways), 12), 1.0)

    def means(self, values: np.ndarray) -> np.ndarray:
        """Of each cell, from a row for each call."""
        return means_by(self.cells, values)

    def by_label(self, values: np.ndarray) -> np.ndarray:
        """The mean of each label's cells, from a row for each call."""
        return means_by(self.labels, self.means(values))

    def centred(self, means: np.ndarray) -> np.ndarray:
        """Within blocks. Where both kinds are present, lone cells count for less if they vary more."""
        centred = means - means_by(self.blocks, means)[self.blocks]
        if 1 < (~self.is_paired).sum() < len(means):
            paired, lone = (np.square(centred[own]).mean() for own in (self.is_paired, ~self.is_paired))
            centred[~self.is_paired] *= min(paired / lone, 1) if lone else 1
        return centred

    def relabellings(self, count: int) -> np.ndarray:
        """A row of the cells' labels for each, with the true one first."""
        order, rng = self.blocks.argsort(kind="stable"), np.random.default_rng(0)
        shuffled = (self.blocks[order] + rng.random((count, len(order)))).argsort()
        drawn = np.empty((count + 1, len(order)), np.int32)
        drawn[0], drawn[1:, order] = self.labels, self.labels[order][shuffled]
        return drawn


def means_by(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of the rows with each code, of which none is unused."""
    order, sizes = codes.argsort(kind="stable"), np.bincount(codes)
    sums = np.add.reduceat(values[order], sizes.cumsum() - sizes, dtype=float)
    return sums / sizes.reshape(-1, *[1] * (values.ndim - 1))
