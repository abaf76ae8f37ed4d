"""The folder and the page of ``arcwise survey``."""

from pathlib import Path
from typing import Any

from arcwise.files import FilePath
from arcwise.outputs import is_untouched, refuse_overwriting, replacing_together
from arcwise.progress import progress
from arcwise.report.figures import save_figure
from arcwise.report.names import sent_paths
from arcwise.report.page import data_uri, write_page
from arcwise.report.survey_figures import FIGURES, by_site
from arcwise.study.methods import methods
from arcwise.study.survey import Survey
from arcwise.study.survey_tables import WRITER, file_names, write_tables

_MOST_LISTED = 200  # Undated recordings on the page.


def write_survey(folder: FilePath, survey: Survey) -> None:
    """Write the tables, each figure as SVG, and ``report.html``: all of them, or none."""
    with replacing_together(folder := Path(folder), WRITER, survey.tables) as scratch:
        write_tables(scratch, survey, folder)
        _write_page(scratch, survey)
        written = {path.name for path in scratch.iterdir()}
        optional = "undated.csv", "to_judge.csv", "recall.csv", "sun.csv"
        patterns = ["history_*.csv", *optional, *(f"{kind}_*.svg" for kind in FIGURES)]
        earlier = [path for pattern in patterns for path in folder.glob(pattern) if path.name not in written]
        stale = [path for path in earlier if is_untouched(path, WRITER)]  # One that was edited stays.
        refuse_overwriting(stale, survey.tables)
    for path in stale:
        path.unlink()


def _write_page(folder: Path, survey: Survey) -> None:
    sections: list[dict[str, Any]] = []
    with progress("Drawing", len(survey.labels)) as advance:
        for label, name in file_names(survey).items():
            figures, own = _saved_figures(survey, label, folder, name), survey.labels[label]
            sections.append(
                {"label": label, "tally": own, "figures": figures, "sites": by_site(survey, label)}
                | {"caution": survey.caution(label)}
            )
            advance()
    write_page(
        folder / "report.html",
        "survey.html",
        title="Survey",
        problems=survey.problems,
        choices=[*survey.notes, *map(str, survey.agreement)],
        facts={
            "Sites": f"{len(survey.sites):,}",
            "Nights" if survey.night else "Days": f"{survey.days_searched:,}",
            "Recordings": f"{len(survey.recordings):,}",
            "Sound searched": survey.length,
        },
        period="night" if survey.night else "day",
        methods=methods(survey),
        sections=sections,
        undated=[each.path for each in sent_paths(survey.undated[:_MOST_LISTED]).values()],
        n_undated=len(survey.undated),
    )


def _saved_figures(survey: Survey, label: str, folder: Path, name: str) -> dict[str, dict[str, str]]:
    figures = {}
    for kind, draw in FIGURES.items():
        if figure := draw(survey, label):
            path = folder / f"{kind}_{name}.svg"
            save_figure(figure, path, WRITER)
            figures[kind] = {"file": path.name, "uri": data_uri("image/svg+xml", path.read_bytes())}
    return figures
