"""From the rows of a table to the actions that they add to a study."""

from collections.abc import Collection, Sequence
from itertools import count

from arcwise.study.actions import ActionLog, Judgement
from arcwise.study.hits import Hits
from arcwise.study.pairing import SAME, Boxes, BoxIndex, coinciding, one_to_one


def changes_since(log: ActionLog, source: str, rows: Sequence[Judgement], hits: Hits) -> list[Judgement]:
    """What a table says that it did not when it was last read.

    A mark that has gone from it is withdrawn. A verdict stays, since a new search replaces a table of hits.
    """
    before = {_gist(said): said for said in log.said_by(source).values()}
    kept = {before[gist].call for gist in map(_gist, rows) if gist in before}
    fresh = numbered(log, [row for row in rows if _gist(row) not in before], hits, kept)
    kept |= {row.call for row in fresh}
    gone = [said for said in before.values() if said.call not in kept and said.score is None]
    return [*(said._replace(verdict=None) for said in gone), *fresh]


def distinct(rows: Sequence[Judgement]) -> tuple[list[Judgement], list[Judgement]]:
    """The last row about each call, and those of them that contradict an earlier verdict on the same hit."""
    repeats = [
        (earlier, at)
        for mismatch, at, earlier in coinciding(rows, rows)
        if earlier < at and (mismatch < SAME or (rows[at].score is not None and rows[earlier].score is None))
    ]
    dropped = {earlier for earlier, _ in repeats}
    contrary = {
        at
        for earlier, at in repeats
        if rows[earlier].score is not None and {rows[earlier].verdict, rows[at].verdict} == {"POS", "NEG"}
    }
    return [row for at, row in enumerate(rows) if at not in dropped], [rows[at] for at in sorted(contrary)]


def numbered(
    log: ActionLog, rows: Sequence[Judgement], hits: Hits, taken: Collection[int] = ()
) -> list[Judgement]:
    """Each row with the number of the call that it is about, which may be a new one."""
    if not rows:
        return []
    calls = [said for call, said in log.standing.items() if call not in taken]
    # Two hits of one search may overlap, and are still two calls.
    index, labels = BoxIndex(hits.boxes, hits.by_time), {name: at for at, name in enumerate(hits.labels)}
    own, theirs = (
        {row: at for mismatch, row, at in index.coinciding(Boxes.of(each, labels)) if mismatch < SAME}
        for each in (rows, calls)
    )
    pairs = coinciding(rows, calls)
    paired = one_to_one(
        p for p in pairs if not (p[1] in own and p[2] in theirs and own[p[1]] != theirs[p[2]])
    )
    numbers = count(log.n_calls + 1)

    def about(row: Judgement, old: Judgement) -> Judgement:
        first, last = row.found or old.found or (None, None)
        return row._replace(call=old.call, found_start=first, found_end=last, notes=row.notes or old.notes)

    return _linked(
        [
            about(row, calls[paired[at]]) if at in paired else row._replace(call=next(numbers))
            for at, row in enumerate(rows)
        ]
    )


def _linked(rows: Sequence[Judgement]) -> list[Judgement]:
    """In a table, a hit that was given another label is a rejection and a mark with the same bounds."""
    marks = {_place(row): row.call for row in rows if row.verdict == "POS" and row.score is None}
    return [row._replace(instead=marks.get(_place(row))) if row.verdict == "NEG" else row for row in rows]


def _place(row: Judgement) -> tuple[int, float, float]:
    return row.recording, round(row.start, 6), round(row.end, 6)


def _gist(row: Judgement) -> tuple[object, ...]:
    return *_place(row), row.label, row.verdict, row.channel, round(row.low or 0), round(row.high or 0)
