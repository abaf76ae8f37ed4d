import io

import pytest

from arcwise.detection.journal import Journal, journal_for


def test_a_journal_torn_at_any_byte_gives_whole_results_or_none():
    results = {"first": [[0.1 + 0.2, "m\u00e9sange\n"]], "second": [[], 12345]}
    journal = Journal(file := io.BytesIO())
    for key, result in results.items():
        journal.put(key, result)
    written = file.getvalue()
    for length in range(len(written) + 1):
        Journal(torn := io.BytesIO(written[:length])).put("third", [3])
        reopened = Journal(torn)
        assert reopened.get("first") == (results["first"] if length >= written.index(b"\n") else None)
        assert reopened.get("second") == (results["second"] if length >= len(written) - 1 else None)
        assert reopened.get("third") == [3]


def test_a_journal_outlives_only_a_failure(tmp_path):
    def interrupted():
        with journal_for(tmp_path / "hits.txt") as journal:
            journal.put("key", [1])
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    with journal_for(tmp_path / "hits.txt") as journal:
        assert journal.get("key") == [1]
    assert list(tmp_path.iterdir()) == []
