"""File names on pages and plots, which are sent to others and so hold no folder above the user's own."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from arcwise.files import FilePath
from arcwise.ledger import folder_id

# The folders of a path that starts at the top, or by going up. One may hold spaces, but ends in none.
_FOLDERS = re.compile(r"""(?<![^\s('"])(?:[A-Za-z]:|\\|\.\.)?[\\/](?:[^\\/:\n]*[^\s\\/:][\\/])+""")


class SentPath(NamedTuple):
    """A path from some folder, and the name by which this computer alone can find that folder again."""

    path: str
    folder_id: str | None


def sent_paths(paths: Iterable[FilePath]) -> dict[str, SentPath]:
    """From the working folder, or else from the one folder that holds a disk's recordings."""
    here, by_disk = Path.cwd(), defaultdict(list)
    roots: dict[str, Path] = {}
    for path in dict.fromkeys(map(str, paths)):
        whole = _whole(path)
        if _is_inside(whole, here):
            roots[path] = here
        else:
            by_disk[whole.is_relative_to(_home()), *whole.parent.parts[:2]].append(path)
    for own in by_disk.values():
        folders = {_whole(path).parent for path in own}
        shared = Path(os.path.commonpath(folders))
        roots |= dict.fromkeys(own, _root_above(shared) if shared in folders else shared)
    ids = {root: folder_id(root) for root in set(roots.values())}
    return {
        path: SentPath(Path(os.path.relpath(path, root)).as_posix(), ids[root])
        for path, root in roots.items()
    }


def without_folders(text: object) -> str:
    """A name or a message, with each path cut to what lies in the working folder, or else in its own."""

    def shortened(found: re.Match[str]) -> str:
        folder, here = _whole(found[0]), Path.cwd()
        if not (Path(found[0]).is_absolute() or Path(found[0]).parts[0] == ".."):  # Another system's.
            return re.split(r"[\\/]", found[0])[-2] + found[0][-1]
        root = here if _is_inside(folder, here) else _root_above(folder)
        return "".join(part + found[0][-1] for part in folder.relative_to(root).parts)

    return _FOLDERS.sub(shortened, str(text))


def tail(name: str, longest: int = 44) -> str:
    """A path that fits, cut at the front because its end is what tells it apart."""
    return name if len(name) <= longest else "…" + name[1 - longest :]


def _root_above(folder: Path) -> Path:
    """A folder's name is shown, unless it is the user's name, as that of a home folder is."""
    return folder if folder.name == _home().name else folder.parent


def _is_inside(path: Path, folder: Path) -> bool:
    """Whether a path lies in a folder of the user's own, as against the top of a disk or of all the homes."""
    is_above_home = folder in _home().parents and path.is_relative_to(_home())
    return path.is_relative_to(folder) and folder != folder.parent and not is_above_home


def _whole(path: str) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100


def _home() -> Path:
    return Path(os.path.expanduser("~"))  # noqa: PTH111  `Path.home` raises where there is none.
