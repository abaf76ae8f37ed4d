"""Choose the numbers of `discover` and `transcribe`, and try the alternatives to their methods.

python -m tuning.repertoire [--data DIR] [--networks DIR]

It prints the best settings, and each set's score under those that are best for the other sets. With the
folder that `tuning.segmenter --left-out` wrote, each set is also cut by networks that were not fitted on it.
"""

import argparse
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from scipy.cluster.hierarchy import cophenet, fcluster, linkage
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import HDBSCAN

from arcwise import Recognizer, Sound, discover, segment
from arcwise.geometry import poincare
from arcwise.io.items import as_items
from arcwise.models.comparing.clusters import cluster_distances
from arcwise.models.recognizer import _transcriber
from arcwise.models.repertoire import _settings, find_types, nearest
from arcwise.models.repertoire._types import density_peaks, types_from
from arcwise.models.repertoire._vectors import UnitVectors
from arcwise.models.segmenter import _segmenter
from benchmarks.accuracy.repertoire import labelled
from benchmarks.accuracy.songs import Song, print_scores, songs
from benchmarks.timing import DATA

TYPES = {"NEIGHBOURS": (3, 4, 6), "PERSISTENCE": (0.05, 0.15, 0.3), "APART": (1.8, 2.2, 2.6)}
STRAYS = {"ODD": (0.2, 0.3, 0.45), "KINSHIP": (0.7, 0.8, 0.9)}
NOISY = {"NOISIER": (0.25, 0.5), "ONE_IN_NOISE": (0, 0.25, 0.5), "BARELY": (1.5, 3)}
MIXED = {"MIXED": (0.6, 0.7, 0.8, 0.9, 1)}
ORDER = {"ORDER_WEIGHT": (0, 0.5, 1), "ORDER_PRIOR": (1, 3, 10)}
WARD_PARTS = 40


def settings_of(grid):
    return [dict(zip(grid, values)) for values in product(*grid.values())]


@contextmanager
def cutting(song, networks):
    """By the networks that leave out this song, where there are any."""
    path = networks and networks / f"{song.name}.json"
    with patch.object(_segmenter, "FITTED", path if path and path.exists() else _segmenter.FITTED):
        yield


def search(name, module, grid, trials, best=np.argmax):
    """``trials`` has, for each set, a function that scores it under the module's present settings."""
    table = []
    for settings in (every := settings_of(grid)):
        with patch.multiple(module, **settings):
            table.append([trial() for trial in trials.values()])
    table = np.array(table)
    print(f"\nBest for {name}: {every[best(table.mean(axis=1))]}")
    print(
        f"The mean over the sets runs from {table.mean(axis=1).min():.3f} to {table.mean(axis=1).max():.3f}."
    )
    print_scores(
        {
            title: {"as set": trial(), "left out": table[best(np.delete(table, at, 1).mean(axis=1)), at]}
            for at, (title, trial) in enumerate(trials.items())
        }
    )


def half_in_noise(song, folder):
    """Every other recording gets hiss that is 10 dB under its own level."""
    rng, moved = (
        np.random.default_rng(0),
        {path: folder / song.name / path.name for path in song.recordings[::2]},
    )
    for path, copy in moved.items():
        sound = Sound.read(path)
        hiss = rng.normal(0, sound.samples.std() * 10**-0.5, len(sound.samples))
        Sound((sound.samples + hiss) / 2, sound.rate).write(copy)
    units, doubtful = (
        [replace(unit, path=moved.get(unit.path, unit.path)) for unit in own]
        for own in (song.units, song.doubtful)
    )
    recordings = [moved.get(path, path) for path in song.recordings]
    return replace(song, name=f"{song.name} in noise", recordings=recordings, units=units, doubtful=doubtful)


def types_of_marks(song):
    return song.types(discover(song.units).events)


def rightly_flagged(song):
    """The share of types that are called mixed just if a fifth of their units are of other kinds."""
    found, kinds = discover(song.units), defaultdict(Counter)
    for true, own in song.pairs(found.events):
        kinds[own][true] += 1
    is_mixed = {name: max(kinds[name].values()) < 0.8 * kinds[name].total() for name in found.typical}
    return np.mean([(name in found.mixed) == truly for name, truly in is_mixed.items()])


def search_noise_and_mixtures(typed):
    with TemporaryDirectory() as folder:
        both = [*typed, *(half_in_noise(song, Path(folder)) for song in typed)]
        search(
            "types in noise", _settings, NOISY, {song.name: partial(types_of_marks, song) for song in both}
        )
        search("mixed types", _settings, MIXED, {song.name: partial(rightly_flagged, song) for song in both})


def groupings(vectors):
    distances, neighbours = nearest(vectors, _settings.NEIGHBOURS)
    ward = fcluster(linkage(vectors, "ward"), WARD_PARTS, "maxclust") - 1
    return {
        "peaks merged": find_types(vectors, distances, neighbours).labels,
        "Ward merged": types_from(vectors, ward, neighbours).labels,
        "peaks alone": density_peaks(distances, neighbours),
        "HDBSCAN": HDBSCAN(10, copy=True).fit_predict(vectors),
        "as cluster does": cluster_distances(squareform(pdist(vectors))).labels,
    }


def distortions(centres):
    """Stress: the relative error of the distances between types in each picture, at its best scale."""
    true = pdist(centres)

    def stress(shown):
        return float(np.sqrt(max(1 - (shown @ true) ** 2 / (shown @ shown) / (true @ true), 0)))

    def in_disc(tangents):
        return poincare.exp0(tangents.clip(-4, 4))

    def hyperbolic(tangents):
        return squareform(poincare.pairwise(in_disc(tangents)), checks=False)

    def fitted(measure):
        start = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False).U[:, :2].ravel()
        best = minimize(lambda flat: stress(measure(flat.reshape(-1, 2))), start, method="L-BFGS-B")
        return best.x.reshape(-1, 2)

    disc = fitted(hyperbolic)
    return {
        "dendrogram": stress(cophenet(linkage(centres, "average"))),
        "plane": stress(pdist(fitted(pdist))),
        "disc": stress(hyperbolic(disc)),
        "disc as drawn": stress(pdist(in_disc(disc))),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--networks", type=Path)
    args = parser.parse_args()
    typed = [song for song in songs(args.data) if song.is_typed]
    typed.append(Song.read(args.data / "finch/annotations.csv"))
    types, order, methods, pictures = {}, {}, {}, {}
    for song in typed:
        with cutting(song, args.networks):
            units = sorted(segment(song.recordings), key=lambda unit: unit.duration)
        vectors = UnitVectors(units, as_items, None).vectors
        found = groupings(vectors)
        methods[song.name] = {name: song.types(labelled(units, labels)) for name, labels in found.items()}
        labels = found["peaks merged"]
        pictures[song.name] = distortions(
            np.array([vectors[labels == at].mean(axis=0, dtype=float) for at in range(labels.max() + 1)])
        )
        types[song.name] = lambda song=song, units=units: song.types(discover(units).events)
        if song.tested:
            order[song.name] = partial(errors, song, Recognizer().fit(song.taught), args.networks)
    search("types", _settings, TYPES, types)
    search("rare types and noise", _settings, STRAYS, types)
    search_noise_and_mixtures(typed)
    search("errors", _transcriber, ORDER, order, np.argmin)
    print("\nTypes by other methods, on the same vectors:")
    print_scores(methods)
    print("\nThe stress of each picture of the types:")
    print_scores(pictures)


def errors(song, model, networks):
    with cutting(song, networks):
        return song.errors(list(model.transcribe(song.tested)))


if __name__ == "__main__":
    main()
