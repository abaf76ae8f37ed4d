"""Series in CSV, UCR and .ts files."""

from pathlib import Path

import numpy as np
import pytest

from arcwise import InputError, InputWarning, read_examples
from arcwise.io.listing import list_inputs

NAN = np.nan
EVENED = [[1, -2, 3, 4, 5, 6, 7, 8, 9.5], [0, 1, 2, 3, 4]]
ROWS = [["1", "-2", "3", "4", "5", "6", "7", "8", "9.5"], ["0", "", "2", "3", "4", "", "", "", ""]]


def joined(separator, missing):
    return [separator.join(cell or missing for cell in row) for row in ROWS]


def long(row):
    return "".join(
        row.format(at + 1, step, cell) for at, own in enumerate(ROWS) for step, cell in enumerate(own)
    )


FILES = {
    "A_TRAIN.tsv": "1\t{}\n2\t{}\n".format(*joined("\t", "NaN")),
    "A_TEST.txt": "   1.0000000e+00  {}\r\n   2.0000000e+00  {}\r\n".format(*joined("   ", "NaN")),
    "a_train.csv": "\ufeff1,{}\n\n2,{}".format(*joined(",", "")),
    "b_train.tsv": "1\t{}\n2\t{}\n".format(*joined("\t", "NA")).replace(".", ","),
    "c_train.csv": "1;{}\n2;{}\n".format(*joined(";", "n/a")).replace(".", ","),
    "d_train.csv": '"1","{}"\n"2","{}"\n'.format(*joined('","', "")),
    "shuffled.csv": "label,V1,V10,V2,V3,V4,V5,V6,V7,V8\n1,1,9.5,-2,3,4,5,6,7,8\n2,0,,,2,3,4,,,\n",
    "taken.csv": "label,date,flux\n" + long("{0},2025-01-1{0},{2}\n"),
    "a.ts": "# A note\n@problemName a\n@classLabel True 1 2\n@DATA\n{}:1\n0,?,2,3,4 : 2\n".format(
        *joined(",", "?")
    ),
    "wide.csv": "label,V1,V2,V3,V4,V5,V6,V7,V8,V9\n1,{}\n2,{}\n".format(*joined(",", "NA")),
    "commas.csv": "Class;0;1;2;3;4;5;6;7;8\n1;{}\n2;{}\n".format(*joined(";", "")).replace(".", ","),
    "long.csv": "id,label,step,value\n" + long("s{0},{0},{1},{2}\n"),
    "timed.csv": "label,time,flux\n" + long("{0},2025-01-1{1},{2}\n"),
}


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", FILES)
def test_every_layout_gives_the_same_series(name):
    Path(name).write_bytes(FILES[name].encode())
    data = read_examples(name, kind="series" if name == "timed.csv" else None)
    assert (data.labels, data.problems) == (["1", "2"], [])
    assert [each.evened().ravel().tolist() for each in data.items] == EVENED


@pytest.mark.parametrize("name", ["A_TRAIN.tsv", "a.ts", "wide.csv"])
def test_a_list_of_files_may_name_any_layout(name):
    Path(name).write_bytes(FILES[name].encode())
    Path("list.csv").write_text(f"file,group\n{name},Monday\n")
    data = read_examples("list.csv")
    assert (data.labels, data.groups, data.problems) == (["1", "2"], ["Monday"] * 2, [])
    assert [each.evened().ravel().tolist() for each in data.items] == EVENED


def test_slow_labelled_readings_stay_a_waveform_and_say_how_to_be_series():
    Path("a.csv").write_text("label,time (d),flux\na,0,1\na,4,-2\na,8,3\n")
    with pytest.warns(InputWarning, match="--kind series"), pytest.raises(InputError, match="unit"):
        read_examples("a.csv")
    Path("a.csv").write_text("label,time (ms),mv\na,0,1\na,4,-2\na,8,3\n")
    with pytest.warns(InputWarning, match="a.csv: is read as sound; .* --kind series"):
        assert read_examples("a.csv").items[0].rate == 250
    assert read_examples("a.csv", kind="sound").items[0].rate == 250
    assert read_examples("a.csv", kind="series").items[0].times.tolist() == [0, 0.004, 0.008]


def test_a_column_of_dates_gives_the_times():
    Path("a.csv").write_text("label,Date,flux\na,2025-01-13,1\na,2025-01-17,-2\na,2025-01-14,3\n")
    (series,) = read_examples("a.csv").items
    assert (series.times.tolist(), series.values.ravel().tolist()) == ([0, 86400, 4 * 86400], [1, 3, -2])


def test_a_ts_file_may_have_channels_and_times_and_no_labels():
    Path("a.ts").write_text("@classLabel false\n@data\n1,2,3:4,5\n")
    np.testing.assert_equal(list_inputs("a.ts").items[0].values, [[1, 4], [2, 5], [3, NAN]])
    day = "2025-01-01 00:00:0"
    Path("b.ts").write_text(
        f"@timeStamps true\n@classLabel true a\n@data\n({day}0,1),({day}4,2):({day}1,7):a\n"
    )
    (entry,) = list_inputs("b.ts").entries
    np.testing.assert_equal(entry.item.values, [[1, NAN], [NAN, 7], [2, NAN]])
    assert (entry.label, entry.item.times.tolist()) == ("a", [0, 1, 4])


def test_numbered_channels_are_not_steps():
    Path("a.csv").write_text("label,lead1,lead2,lead3,lead4\n" + "a,1,2,3,-4\n" * 5 + "b,1,2,3,4\n" * 6)
    assert [each.values.shape for each in read_examples("a.csv").items] == [(5, 4), (6, 4)]


@pytest.mark.filterwarnings("ignore:.*is read as sound")
def test_a_table_of_another_kind_is_a_series_only_when_told():
    Path("a.csv").write_text(
        "id,label,time (s),value\n" + "".join(f"1,a,{at / 100},{at % 3}\n" for at in range(9))
    )
    kinds = [type(list_inputs("a.csv", kind=kind).items[0]).__name__ for kind in (None, "series")]
    assert kinds == ["Sound", "Series"]


def test_a_bad_line_is_named_and_costs_no_other():
    Path("A_TRAIN.tsv").write_text(FILES["A_TRAIN.tsv"] + "3\t1\tten\n")
    with pytest.warns(InputWarning, match=r"A_TRAIN.tsv, line 3: .*'ten'"):
        assert read_examples("A_TRAIN.tsv").labels == ["1", "2"]
    Path("code.ts").write_text("export const a = 1;\n")
    with pytest.raises(InputError, match="has no line @data"):
        read_examples("code.ts")
