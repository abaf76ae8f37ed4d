"""Which file each row of a table names. `Locator` then looks for it."""

import os
from dataclasses import replace
from pathlib import Path

from arcwise.errors import InputError
from arcwise.files import AUDIO_SUFFIXES, is_file, suffix
from arcwise.io.sheets import ROLE_OF, Sheet
from arcwise.io.tables._formats import format_of
from arcwise.ledger import folder_with_id


def with_named_recordings(sheet: Sheet) -> Sheet:
    """Under any heading, a column of the names of audio files is the path."""
    columns = [at for at, cells in enumerate(sheet.cells) if cells and suffix(cells[0]) in AUDIO_SUFFIXES]
    columns = [at for at in columns if sheet.names[at] not in ROLE_OF or at in sheet.columns("group")]
    if columns[1:]:
        raise sheet.ambiguity("path", *columns[:2])
    return replace(sheet, settled={**sheet.settled, "path": columns}) if columns else sheet


def written_paths(sheet: Sheet) -> list[str]:
    """Each row's file as the table gives it; all empty if it names none."""
    written = sheet.text(sheet.find("path"))
    if any(written) and not all(written):
        raise InputError(f"{sheet.where(written.index(''))}: names no file, though other rows do")
    if folders := [sheet.text(at) for at in sheet.named(format_of(sheet).folders)]:
        return ["/".join(part for part in parts if part not in ("", ".")) for parts in zip(*folders, written)]
    if (column := sheet.find("folder id")) is not None:
        return _in_their_folders(written, sheet.text(column))
    if (column := next(iter(sheet.named("folder directory dir")), None)) is not None:
        return _under_folders(written, sheet.text(column), Path(sheet.path).parent)
    return written


def _under_folders(written: list[str], folders: list[str], home: Path) -> list[str]:
    """Such a column may also be a mere note, so a file is joined to its folder only if it is there."""
    joined = {}
    for path, folder in set(zip(written, folders)):
        is_there = path and folder and (is_file(home / folder / path) or is_file(Path(folder, path)))
        joined[path, folder] = f"{folder}/{path}" if is_there and Path(path).name == path else path
    return [joined[pair] for pair in zip(written, folders)]


def _in_their_folders(written: list[str], ids: list[str]) -> list[str]:
    """A page names its recordings from a folder that only the computer which wrote it knows."""
    folders, whole = {name: folder_with_id(name) for name in set(ids)}, {}
    for path, name in set(zip(written, ids)):
        folder = folders[name]
        whole[path, name] = os.path.normpath(folder / path) if folder and is_file(folder / path) else path
    return [whole[pair] for pair in zip(written, ids)]
