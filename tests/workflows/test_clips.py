from pathlib import Path, PureWindowsPath

import pytest

from arcwise import Event, InputError
from arcwise.signals.synthesis import call
from arcwise.workflows.clips import clip_paths, refuse_cutting_over, write_clips


def test_every_label_gets_one_plain_folder_of_its_own():
    labels = [
        "..",
        ".",
        "",
        "../x",
        "/etc",
        "C:\\x",
        "a\0b",
        "NUL",
        "com1",
        "Wren",
        "wren",
        "a/b",
        "a:b",
        "-rf",
    ]
    labels += ["\u9ce5" * 300, "bad\udcffbyte", 7, "7"]
    paths = list(clip_paths([Event("../up/..\\x.wav", 1, 2, label) for label in labels], Path("clips")))
    assert len({path.parent.name.casefold() for path in paths}) == len(labels)
    for path in paths:
        top, folder, name = PureWindowsPath(path).parts
        assert top == "clips"
        assert folder.strip(". ") == folder
        assert folder.upper() not in ("NUL", "COM1")
        assert max(len(folder.encode()), len(name.encode())) < 255


def test_ordinary_labels_name_their_folders():
    labels = ["007", "m\u00e9sange bleue", "two-note"]
    paths = clip_paths([Event("a.wav", 1, 2, label) for label in labels], Path("clips"))
    assert [path.parent.name for path in paths] == labels


def test_a_clip_never_replaces_an_input(tmp_path):
    call("rise").write(tmp_path / "a.wav")
    hits = [Event(tmp_path / "a.wav", 0.1, 0.2, "rise")]
    write_clips(hits, tmp_path / "clips")
    with pytest.raises(InputError, match="is an input"):
        refuse_cutting_over(tmp_path / "clips", ["rise"], (tmp_path / "clips").rglob("*.wav"))
    refuse_cutting_over(tmp_path / "clips", ["fall"], (tmp_path / "clips").rglob("*.wav"))
