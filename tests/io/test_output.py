import csv
import errno
from pathlib import Path

import pytest

from arcwise import InputError
from arcwise.io.output import as_text, from_text, write_rows
from arcwise.outputs import refuse_overwriting, replacing


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "full"), InputError)],
)
def test_a_failure_leaves_the_old_file_and_no_litter(write, failure, raised):
    def rows():
        yield ["half"]
        raise failure

    path = write("out.csv", "old")
    with pytest.raises(raised):
        write_rows(path, rows())
    assert path.read_text() == "old"
    assert list(Path().iterdir()) == [path]


def test_folders_are_made_but_never_replaced(tmp_path):
    with replacing(tmp_path / "a" / "b.png", "test") as scratch:
        assert scratch.suffix == ".png"
        scratch.write_text("new")
    assert (tmp_path / "a" / "b.png").read_text() == "new"
    with pytest.raises(InputError, match="is a folder"):
        write_rows(tmp_path / "a", [])


def test_an_input_is_known_under_any_spelling(write):
    path = write("in/a.csv", "x")
    refuse_overwriting([write("in/b.csv", "x")], [path, "gone"])
    with pytest.raises(InputError, match="also an input"):
        refuse_overwriting(["in/../in/a.csv"], ["gone", path.absolute()])


@pytest.mark.parametrize("text", ["=1+1", "@SUM(A1)", "+A1", "-2+3", "\t=1", '"=1+1"', "'=1", "''-x"])
def test_formulae_are_escaped_reversibly(text):
    assert as_text(text) == f"'{text}"
    assert from_text(as_text(text)) == text


def test_ordinary_text_and_numbers_are_left_for_scripts(write):
    row = ["007", "-5", "mésange bleue", "'twas", "a,b", 'say "hi"', "two\nlines"]
    write_rows("out.csv", [[*row, -1e-7, None]])
    with Path("out.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [[*row, "-1e-07", ""]]
