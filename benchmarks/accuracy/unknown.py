"""How often the recogniser says "unknown", of what it should know and of what it should not.

python -m benchmarks.accuracy.unknown [--data DIR] [--encoder NAME] [--left-out DIR] [--rate SHARE] [SET...]

Seven classes in ten are learnt from five examples each, and tested on other speakers or recordings. The
columns are the shares called unknown of: known classes; the same when up to 20 examples come from three
groups that are not given, as from a plain folder; the classes left out; and foreign sounds, from other sets.
Sure is the share of foreign sounds that get a label with a probability of 0.9 or more. The peer rejects by
distance to the nearest example in standardised MFCC statistics, with its threshold set in hindsight to reject
as many known sounds as arcwise does, or 5% if that is more.
"""

import warnings

import librosa
import numpy as np
from scipy.spatial.distance import cdist

from arcwise import Recognizer
from benchmarks.accuracy import labelled
from benchmarks.accuracy.recognition import each_set, fitted, parser_for

FOREIGN = "british-birds", "cwru-bearing", "esc10", "spoken-digits"
COLUMNS = "known", "no groups", "left out", "peer", "foreign", "peer", "sure"


def statistics(sounds):
    options = {"n_mfcc": 20, "n_fft": 512, "hop_length": 128, "n_mels": 40}
    frames = (
        librosa.feature.mfcc(y=s.samples / np.abs(s.samples).max(), sr=s.rate, **options) for s in sounds
    )
    return np.array([np.r_[each.mean(axis=1), each.std(axis=1)] for each in frames])


def score(folder, data, draws=3, **options):
    foreign, rows = labelled.foreign_sounds(folder, data, FOREIGN), []
    names, foreign_vectors = np.unique(data.labels), statistics(foreign)
    for draw, (train, test) in enumerate(list(labelled.episodes(data, 5))[:: labelled.REPEATS][:draws]):
        rng = np.random.RandomState(draw)
        learnt = rng.permutation(names)[: round(0.7 * len(names))]
        train, test = train[np.isin(data.labels[train], learnt)], rng.permutation(test)[:150]
        pool = np.flatnonzero(~np.isin(data.groups, data.groups[test]))
        by_label = [pool[data.labels[pool] == label] for label in learnt]
        few = np.concatenate(
            [own[np.isin(data.groups[own], np.unique(data.groups[own])[:3])][:20] for own in by_label]
        )
        model, is_known = fitted(data, train, **options), np.isin(data.labels[test], data.labels[train])
        own, strange = model.judge(data.take(test)).rejected, model.judge(foreign)
        plain = Recognizer(**options).fit(data.take(few), data.labels[few]).judge(data.take(test[is_known]))
        sure = ~strange.rejected & (strange.probabilities.max(axis=1) >= 0.9)

        examples = statistics(data.take(train))
        near, far = (
            cdist(vectors, examples, "seuclidean", V=examples.var(axis=0)).min(axis=1)
            for vectors in (statistics(data.take(test)), foreign_vectors)
        )
        limit = np.quantile(near[is_known], 1 - max(own[is_known].mean(), 0.05))
        left_out = own[~is_known], near[~is_known] > limit
        rows.append(
            [
                np.mean(each)
                for each in (own[is_known], plain.rejected, *left_out, strange.rejected, far > limit, sure)
            ]
        )
    return np.nanmean(rows, axis=0)


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--rate", type=float, default=Recognizer().rejection_rate, help="the rejection rate")
    arguments, rows = parser.parse_args(), []
    warnings.simplefilter("ignore")
    print(f"{'set':20}" + "".join(f"{column:>10}" for column in COLUMNS))
    for data in each_set(arguments, labelled.SOUNDS):
        rows.append(score(arguments.data, data, encoder=arguments.encoder, rejection_rate=arguments.rate))
        print(f"{data.name:20}" + "".join(f"{value:10.3f}" for value in rows[-1]), flush=True)
    print(f"{'mean':20}" + "".join(f"{value:10.3f}" for value in np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
