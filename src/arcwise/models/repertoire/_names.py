"""Letters for types, which last from one run to the next."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, product
from string import ascii_uppercase

from arcwise.detection.events import EventIndex
from arcwise.signals.event import Event


def names_for(types: Sequence[Sequence[Event]], earlier: Sequence[Event]) -> list[str]:
    """Each earlier name goes to the type with most of its units. The others get letters that are new."""
    typed, names = [unit for unit in earlier if unit.verdict != "UNK"], dict[int, str]()
    index = EventIndex(typed, by_label=False)
    shared = Counter(
        (at, str(typed[old].label))
        for at, own in enumerate(types)
        for unit in own
        for old in index.coinciding(unit)
    )
    for (at, name), _ in shared.most_common():
        if at not in names and name not in names.values():
            names[at] = name
    used = {str(unit.label) for unit in earlier}
    fresh = (name for name in _letters() if name not in used)
    return [names.get(at) or next(fresh) for at in range(len(types))]


def _letters() -> Iterator[str]:
    """A to Z, and then AA. Those that would be read as verdicts or as missing values are passed over."""
    names = ("".join(letters) for length in count(1) for letters in product(ascii_uppercase, repeat=length))
    return (name for name in names if name not in ("NA", "NAN", "NEG", "POS", "UNK"))
