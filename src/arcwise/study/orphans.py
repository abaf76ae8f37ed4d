"""Report the verdicts of a review that was left behind when its source was renamed."""

from contextlib import suppress
from pathlib import Path, PureWindowsPath

from arcwise.errors import InputError, warn
from arcwise.files import FilePath, split_path
from arcwise.io.sheets import read_sheet
from arcwise.study.folder import ENDING, VERDICTS_NAME, review_folder
from arcwise.study.study import Study


def report_orphans(source: FilePath, study: Study) -> None:
    """Those beside ``source`` that name any of the study's recordings, unless it has their verdicts."""
    own = review_folder(source)
    for folder in _orphans_in(Path(source).absolute().parent):
        table = f"{folder.name}/{VERDICTS_NAME}"
        if folder == own or any(table in (action.source or "") for action in study.store.log.actions):
            continue
        names = {split_path(study.recordings.path(number))[1] for number in study.given}
        if not names.isdisjoint(_recordings_in(folder)):
            warn(
                f"{folder.name}: its verdicts are not used. If {folder.stem} was renamed, rename this folder "
                f"to {own.name}, or give {table} with --verdicts"
            )


def _orphans_in(parent: Path) -> list[Path]:
    reviews = sorted(table.parent for table in parent.glob(f"*{ENDING}/{VERDICTS_NAME}"))
    others = [path for path in parent.iterdir() if path.suffix != ENDING] if reviews else []
    sources = {name for path in others for name in (path.name, path.stem)}
    return [folder for folder in reviews if folder.stem not in sources]


def _recordings_in(folder: Path) -> set[str]:
    with suppress(InputError):
        sheet = read_sheet(folder / VERDICTS_NAME, None)
        return {PureWindowsPath(path).name for path in dict(zip(sheet.header, sheet.cells)).get("path", ())}
    return set()
