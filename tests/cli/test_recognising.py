"""learn, classify and evaluate."""

import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from arcwise import Recognizer, Sound, load
from arcwise.io.output import write_rows
from arcwise.signals.synthesis import call, recording
from tests.browser import chromium, fits, opened

LABELS = {"rise": "007", "trill": "m\u00e9sange bleue", "warble": "7"}


@pytest.fixture
def clips(run):
    for index, (kind, label) in enumerate(LABELS.items()):
        for take in range(4):
            call(kind, 10 * index + take).write(Path("examples", label, f"{take}.wav"))
        call(kind, 99).write(Path("new", f"{kind}.wav"))


def classified(run, *words, **expected):
    return list(csv.DictReader(io.StringIO(run("classify", *words, **expected).stdout)))


def test_labels_come_back_as_they_went_in_after_the_examples_have_gone(run, clips):
    assert "3 labels from 12 examples" in run("learn", "examples", "-o", "model").stdout
    shutil.rmtree("examples")
    rows = classified(run, "model", "new")
    assert list(rows[0]) == [
        "path",
        "label",
        "confidence",
        "nearest_example",
        "novelty",
        "runner_up",
        "verdict",
    ]
    assert {Path(row["path"]).stem: row["label"] for row in rows} == LABELS
    assert all(Path(row["nearest_example"]).parent.name == row["label"] for row in rows)
    as_json = json.loads(run("classify", "model", "new", "--json", "-o", "out.csv").stdout)["results"]
    assert [{name: str(value) for name, value in row.items()} for row in as_json] == rows
    assert Path("out.csv").read_text(encoding="utf-8") == run("classify", "model", "new").stdout
    assert json.loads(run("evaluate", "model", "--json").stdout)["tested"] == 12


@pytest.mark.parametrize("name", ["hum", "unknown"])
def test_rejections_read_back_as_no_class(run, clips, rng, name):
    Path("examples/7").rename(f"examples/{name}")
    Sound(rng.normal(size=7000), 16_000).write("new/noise.wav")
    run("learn", "examples", "-o", "model")
    run("classify", "model", "new", "-o", "out.csv", "--report", "out.html")
    rows = {
        Path(row["path"]).stem: row for row in csv.DictReader(Path("out.csv").read_text("utf-8").splitlines())
    }
    noise = rows.pop("noise")
    assert (noise["label"], noise["verdict"]) == ("unknown" if name == "hum" else "(unknown)", "UNK")
    assert float(noise["novelty"]) > 0.99
    assert (rows["warble"]["label"], rows["warble"]["verdict"]) == (name, "")
    assert all(row["runner_up"] not in ("", row["label"]) for row in [noise, *rows.values()])
    assert run("learn", "out.csv", "-o", "again").stderr == ""
    assert sorted(load("again").labels_) == sorted(row["label"] for row in rows.values())
    assert "Called unknown</h2>" in Path("out.html").read_text("utf-8")


def test_the_rejection_rate_is_kept_and_can_be_overruled(run, clips, rng):
    Sound(rng.normal(size=7000), 16_000).write("noise.wav")
    run("learn", "examples", "-o", "model", "--rejection-rate", 0)
    assert classified(run, "model", "noise.wav")[0]["verdict"] == ""
    assert classified(run, "model", "noise.wav", "--rejection-rate", 0.01)[0]["verdict"] == "UNK"
    assert "Called unknown: 100.0%" in run("evaluate", "examples", "--rejection-rate", 1).stdout
    assert f"or {Recognizer().rejection_rate}]" in " ".join(run("classify", "--help").stdout.split())


def test_each_bad_file_gets_one_line_and_costs_nothing_else(run, clips):
    for folder in ("examples/007", "new"):
        Path(folder, "empty.wav").touch()
        Path(folder, "text.wav").write_text("no sound")
        Sound(np.zeros(8000), 16_000).write(Path(folder, "silent.wav"))
    recording(20, 3, path="new/long.wav")
    Path("new.csv").write_text("x,y\n0,0\n1,1\n2,0\n")
    assert len(run("learn", "examples", "-o", "model", status=1).stderr.splitlines()) == 3
    result = run("classify", "model", "new", "new.csv", status=1)
    assert len(result.stdout.splitlines()) == 1 + 3
    lines = result.stderr.splitlines()
    assert [
        line.count(name)
        for line, name in zip(
            lines, ["empty.wav", "long.wav", "silent.wav", "text.wav", "new.csv"], strict=True
        )
    ] == [1] * 5
    assert "arcwise find" in lines[1]
    assert run("classify", "model", "new/long.wav", status=2).stdout == ""


def test_updating_is_learning_everything_once(run, clips):
    run("learn", "examples", "-o", "whole")
    shutil.move(Path("examples", LABELS["trill"]), "aside")
    run("learn", "examples", "-o", "grown")
    shutil.move("aside", Path("examples", LABELS["trill"]))
    for added in (4, 0):
        assert (
            json.loads(run("learn", "examples", "-o", "grown", "--update", "--json").stdout)["added"] == added
        )
    assert classified(run, "grown", "new") == classified(run, "whole", "new")


def test_a_taxonomy_is_kept_and_must_cover_the_labels(run, clips):
    rows = [["label", "family", "genus"], ["007", "F", "G"], ["7", "F", "G"], [LABELS["trill"], "F", "H"]]
    write_rows("tree.csv", rows)
    run("learn", "examples", "-o", "model")
    run("learn", "examples", "-o", "model", "--update", "--taxonomy", "tree.csv")
    assert tuple(load("model").taxonomy["007"]) == ("F", "G")
    write_rows("tree.csv", rows[:-1])
    assert (
        LABELS["trill"] in run("learn", "examples", "-o", "other", "--taxonomy", "tree.csv", status=2).stderr
    )
    assert not Path("other").exists()


def test_evaluate_holds_out_groups_or_says_that_it_knows_none(run, clips):
    assert "No groups are known" in run("evaluate", "examples").stdout
    files = sorted(Path("examples").glob("*/*.wav"))
    write_rows(
        "list.csv", [["path", "label", "group"], *([f, f.parent.name, int(f.stem) % 2] for f in files)]
    )
    result = json.loads(run("evaluate", "list.csv", "--json").stdout)
    assert (result["groups"], result["folds"], result["accuracy"]) == (2, 2, 1)
    assert result["left_out_rejected"] > 0.5 > result["known_rejected"]
    assert sum(result["views"].values()) == pytest.approx(1)


def write_item(kind, path, shape, rng):
    time = np.linspace(0, 1, 30)
    if kind == "sound":
        samples = call(["rise", "trill"][shape], rng).samples
        rows = [["time", "amplitude"], *zip((np.arange(len(samples)) / 16_000).tolist(), samples.tolist())]
    elif kind == "stroke":
        rows = [
            ["x", "y"],
            *(
                np.column_stack([time, np.sin((3 + 6 * shape) * time)]) + rng.normal(0, 0.005, (30, 2))
            ).tolist(),
        ]
    elif kind == "clicks":
        rows = [
            ["time"],
            *(
                np.cumsum([[0.2] * 5, [0.4, 0.4, 0.1, 0.1, 0.1]][shape] + rng.normal(0, 0.004, 5))[:, None]
            ).tolist(),
        ]
    else:
        peak = 2 + 4 * (time if shape else 1 - time)
        rows = (np.exp(-((np.arange(8) - peak[:, None]) ** 2)) + 0.02 * rng.random((30, 8))).tolist()
    write_rows(path, rows)


def test_no_word_of_a_label_is_broken_on_a_narrow_page(run, rng):
    labels = "Phylloscopus_trochiloides_viridanus_song", "Acrocephalus_schoenobaenus_alarm_call"
    for take in range(8):
        write_item("stroke", Path("strokes", labels[take % 2], f"{take}.csv"), take // 2 % 2, rng)
    run("evaluate", "strokes", "--kind", "stroke", "--report", "page.html")
    lines = (
        "all => all.map(cell => (r = new Range(), r.selectNode(cell.firstChild), r.getClientRects().length))"
    )
    with chromium() as browser, opened(browser, Path("page.html"), width=800) as tab:
        assert (tab.locator(".labels td:first-child").evaluate_all(lines), fits(tab)) == ([1, 1], True)


def test_every_kind_of_item_is_learnt_and_its_mistakes_shown(run, rng):
    pages = []
    for kind in ("sound", "stroke", "clicks", "curve"):
        for take in range(12):
            write_item(kind, Path(kind, ["plain", "&amp;"][take % 2], f"{take}.csv"), take % 2, rng)
        write_item(kind, f"{kind}.csv", 1, rng)
        run("learn", kind, "-o", "model", "--kind", kind)
        (row,) = classified(run, "model", f"{kind}.csv", "--report", f"{kind}-new.html")
        assert Path(row["nearest_example"]).parent.name == "&amp;"
        shutil.copy(f"{kind}.csv", Path(kind, "plain", "mislabelled.csv"))
        run("evaluate", kind, "--kind", kind, "--report", f"{kind}.html")
        pages.append(kind)
    with chromium() as browser:
        for kind in pages:
            with opened(browser, Path(f"{kind}.html")) as tab:
                mistake = tab.locator(
                    "article", has=tab.locator("figure:first-of-type", has_text="mislabelled.csv")
                )
                assert "plain taken for &amp;" in mistake.locator("h3").inner_text()
                assert "Nearest example of &amp;" in mistake.locator("figcaption").last.inner_text()
                assert mistake.locator(".across").count() == 2 * (kind != "stroke")
                assert ("kHz" in mistake.inner_text()) == (kind == "sound")
                assert "6 of 7" in tab.locator(".labels tr", has_text="plain").first.inner_text()
                assert mistake.locator("audio").count() == 2 * (kind == "sound")
                assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        with opened(browser, Path("sound-new.html")) as tab:
            assert "sound.csv" in tab.text_content("article")
            tab.click("h1")
            tab.evaluate(
                "async () => { for (const each of document.querySelectorAll('audio')) await each.play() }"
            )
            assert tab.locator("audio").evaluate_all("all => all.map(each => each.paused)") == [True, False]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("learn examples -o missing --update", "missing: no such file"),
        ("learn new -o model", "one subfolder for each label"),
        ("learn one -o model", "one: "),
        ("evaluate one", "two labels"),
        ("classify new/rise.wav new", "not an arcwise model"),
    ],
)
def test_what_cannot_be_done_is_one_line(run, clips, words, cause):
    shutil.copytree("examples/007", "one/007")
    (line,) = run(*words.split(), status=2).stderr.splitlines()
    assert cause in line
    assert not Path("model").exists()
