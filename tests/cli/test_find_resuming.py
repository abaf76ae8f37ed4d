"""Searches that are killed, that fill the disk, or that lose a worker."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from arcwise import Sound, read_table, write_table
from tests.field import write_survey

SEARCH = ["find", "marks.txt", "recordings", "-o", "hits.txt", "--json"]
JOURNAL = Path(".hits.txt.resume")

# The real command, which kills itself outright once it has journalled two sections.
KILLED = """
import os, signal
from arcwise.cli import main
from arcwise.detection.journal import Journal
put, done = Journal.put, []
def put_then_die(*arguments):
    done.append(put(*arguments))
    if len(done) == 2:
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
Journal.put = put_then_die
main()
"""


@pytest.fixture
def whole(run):
    """The table from a search that nothing interrupts."""
    write_survey(".", names="abcd")
    run(*SEARCH)
    table = Path("hits.txt").read_bytes()
    Path("hits.txt").unlink()
    return table


def share_resumed(run, *more, **expected):
    result = json.loads(run(*SEARCH, *more, **expected).stdout)
    return round(result["resumed_hours"] / result["hours"], 2)


def test_a_killed_search_resumes_but_only_the_same_search(run, whole):
    killed = subprocess.run([sys.executable, "-c", KILLED, *SEARCH], capture_output=True, check=False)
    assert killed.returncode not in (0, 1, 2), killed.stderr
    assert not Path("hits.txt").exists()
    journal = JOURNAL.read_bytes()
    assert share_resumed(run) == 0.5
    assert Path("hits.txt").read_bytes() == whole
    assert not JOURNAL.exists()

    for other in (["--threshold", "0.4"], ["--top", "3"], ["--label", "trill"], ["--channel", "1"]):
        JOURNAL.write_bytes(journal)
        assert share_resumed(run, *other) == 0

    # Other audio of the same size and date, as a copy that keeps dates would leave.
    path, before = Path("recordings/b.wav"), Path("recordings/b.wav").stat()
    Sound(Sound.read(path).samples[::-1], 16_000).write(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    JOURNAL.write_bytes(journal)
    assert share_resumed(run) == 0.25

    write_table(read_table("marks.txt")[1:], "marks.txt")
    JOURNAL.write_bytes(journal)
    assert share_resumed(run) == 0


def test_a_search_resumes_after_the_disk_fills(run, whole):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(whole) // 3, limits[1]))
    try:
        stopped = run(*SEARCH, status=2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "the same command resumes" in stopped.stderr
    assert not Path("hits.txt").exists()
    assert 0 < share_resumed(run) < 1
    assert Path("hits.txt").read_bytes() == whole


def test_a_cluster_that_loses_a_worker_gives_the_same_table(run, whole, tmp_path):
    distributed = pytest.importorskip("distributed")

    class Crash(distributed.WorkerPlugin):
        """The first worker to start a section dies with it in hand."""

        def transition(self, key, start, finish, **_):
            if finish == "executing" and "_work" in str(key) and not (tmp_path / "died").exists():
                (tmp_path / "died").touch()
                os._exit(1)

    sound = Sound.read("recordings/a.wav")
    Sound(sound.samples / 2, sound.rate).write("recordings/e.flac")
    Path("recordings/e.flac").write_bytes(Path("recordings/e.flac").read_bytes()[:200_000])
    run(*SEARCH, status=1)
    expected = Path("hits.txt").read_bytes()
    Path("hits.txt").unlink()

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 60}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        client.run(os.chdir, tmp_path.parent)
        client.register_plugin(Crash())
        result = run(*SEARCH, "--scheduler", cluster.scheduler_address, status=1)
    assert (tmp_path / "died").exists()
    assert "e.flac: the file is cut short" in result.stderr
    assert Path("hits.txt").read_bytes() == expected
