import itertools
import threading

import pytest

from arcwise import InputError
from arcwise.compute.threads import batches, thread_imap, thread_map


@pytest.mark.parametrize("n_jobs", [None, 1, 3, -1, -99])
def test_results_keep_their_order(n_jobs):
    assert thread_map(abs, range(-50, 0), n_jobs) == list(range(50, 0, -1))


def test_an_endless_stream_is_drawn_lazily():
    stream = itertools.count()
    assert list(itertools.islice(thread_imap(abs, stream, 2), 3)) == [0, 1, 2]
    assert next(stream) < 10


def test_a_pool_starts_no_pool_of_its_own():
    def threads_used(_):
        return set(thread_map(lambda _: threading.get_ident(), range(8), 4)) == {threading.get_ident()}

    assert all(thread_map(threads_used, range(4), 2))


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_bad_n_jobs_is_named(n_jobs):
    with pytest.raises(InputError, match="n_jobs"):
        thread_map(abs, [1], n_jobs)


def test_a_batch_closes_when_it_is_full():
    assert list(batches([1, 3, 9, 2, 1], lambda size: size / 4)) == [[1, 3], [9], [2, 1]]
    assert list(batches([4], lambda size: size / 4)) == [[4]]
