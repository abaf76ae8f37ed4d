"""Half of each bird's recordings beside its other half, and beside those of every other bird.

python -m benchmarks.accuracy.copying [--data DIR]
"""

import argparse
from pathlib import Path

from arcwise import copying, discover
from benchmarks.accuracy.songs import Song, songs
from benchmarks.timing import DATA

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    data = parser.parse_args().data
    birds = [*(song for song in songs(data) if song.is_typed), Song.read(data / "finch/annotations.csv")]
    firsts, lasts = (
        {bird.name: discover(bird.recordings[half::2]).events for bird in birds} for half in range(2)
    )
    print("| Model | Copy | Share | Closeness | Order |\n|---|---|--:|--:|--:|")
    for name, model in firsts.items():
        for other, copy in lasts.items():
            found = copying(model, copy)
            print(f"| {name} | {other} | {found.share:.2f} | {found.closeness:.2f} | {found.order:.2f} |")
