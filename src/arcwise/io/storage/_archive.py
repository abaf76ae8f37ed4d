"""Writing the zip, and reading it without trusting its sizes or contents."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import DTypeLike

from arcwise.errors import InputError, attempt, error_context
from arcwise.files import FilePath, is_file, open_binary, real_path
from arcwise.io.storage._packing import POOLED, Packer, Unpacker
from arcwise.outputs import replacing

FORMAT_VERSION = 2
LARGEST_MODEL = 8 << 30  # Bytes, unpacked.
_LARGEST_INDEX = 256 << 20  # Parsed JSON takes many times its size in memory.
_INDEX = "model.json"
_MODELS = ("Recognizer", "Finder", "Monitor")
# What a stranger's bytes can provoke in zipfile, json, numpy and a model's `_restore`.
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, SyntaxError, TokenError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError),
)


def save_model(path: FilePath, kind: str, state: Mapping[str, Any]) -> None:
    """Write a model file, whole or not at all. The same state always gives the same bytes."""
    packer = Packer(Path(path).absolute().parent)
    with error_context(path):
        tree = {"arcwise": FORMAT_VERSION, "kind": kind, "state": packer.pack(dict(state))}
        index = json.dumps(tree, separators=(",", ":")).encode()
        _check_size(len(index), sum(array.nbytes for pool in packer.pools.values() for array in pool))
    keep = "holds examples whose recordings have gone" if _has_last_copies(path, packer.recordings) else None
    with replacing(path, kind, keep=keep) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_INDEX), index, zipfile.ZIP_DEFLATED, 1)
        for name, pool in packer.pools.items():
            header = {
                "descr": POOLED[name].str,
                "fortran_order": False,
                "shape": (sum(a.size for a in pool),),
            }
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                npy.write_array_header_1_0(member, header)
                for array in pool:
                    member.write(np.ascontiguousarray(array, POOLED[name]).reshape(-1).view(np.uint8).data)


def state_digest(state: Any) -> str:
    """Differs between any two states that would be saved differently."""
    packer = Packer(Path(Path.cwd().anchor))
    digest = hashlib.sha256(json.dumps(packer.pack(state)).encode())
    for array in (array for pool in packer.pools.values() for array in pool):
        digest.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def is_model_file(path: FilePath) -> bool:
    """Whether a path is meant as a model, judged by its first bytes, so that a cut one still counts."""
    try:
        with open_binary(path) as file:
            head = file.read(30 + len(_INDEX))
    except InputError:
        return False
    return head.startswith(b"PK") and head.endswith(_INDEX.encode())


def read_model(path: FilePath) -> tuple[str, dict[str, Any]]:
    """The kind and the state that `save_model` was given."""
    with open_binary(path) as file, error_context(path):
        try:
            with zipfile.ZipFile(file) as archive:
                return _read_archive(archive, Path(path).absolute().parent)
        except InputError:
            raise
        except MemoryError:
            raise InputError("the model does not fit in this computer's memory") from None
        except DAMAGE as error:
            raise damaged(error) from error


def stored_array(value: object, dtype: DTypeLike, shape: tuple[int | None, ...]) -> np.ndarray:
    """Check a restored array before a kernel sees it: type, shape (None is any length) and finiteness."""
    if not (
        isinstance(value, np.ndarray)
        and value.dtype == dtype
        and value.ndim == len(shape)
        and all(wanted in (None, found) for wanted, found in zip(shape, value.shape))
        and np.isfinite(value).all()
    ):
        raise InputError(f"the model is damaged: expected finite {np.dtype(dtype)} values of shape {shape}")
    return value


def _has_last_copies(path: FilePath, kept: Iterable[FilePath]) -> bool:
    """Whether the model that is about to be replaced learnt from a recording that only it now has."""
    old = attempt(read_model, path) if is_file(path) else None
    if not isinstance(old, tuple):
        return False
    packer = Packer(Path(path).absolute().parent)
    packer.pack(old[1])
    return not all(map(is_file, set(map(real_path, packer.recordings)) - set(map(real_path, kept))))


def _read_archive(archive: zipfile.ZipFile, folder: Path) -> tuple[str, dict[str, Any]]:
    members = archive.infolist()
    index_size = archive.getinfo(_INDEX).file_size
    _check_size(index_size, sum(member.file_size for member in members) - index_size)
    # zipfile bounds what deflate may expand to in one read, but not the other methods.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise ValueError("unknown compression")
    with archive.open(_INDEX) as member:
        index = json.loads(member.read(index_size))
    if index["arcwise"] > FORMAT_VERSION:
        raise InputError(f"the model is in format {index['arcwise']}, from a later release: upgrade arcwise")
    if index["kind"] not in _MODELS:
        raise ValueError("unknown kind of model")
    pools = {}
    for name, dtype in POOLED.items():
        if f"{name}.npy" in archive.namelist():
            with archive.open(f"{name}.npy") as member:
                pools[name] = _read_pool(member, dtype, archive.getinfo(f"{name}.npy").file_size)
    return index["kind"], {**Unpacker(pools, folder).unpack(index["state"])}


def _read_pool(member: IO[bytes], dtype: np.dtype, size: int) -> np.ndarray:
    """Hold the header to the member's size before numpy allocates what it asks for."""
    npy.read_magic(member)
    shape, _, found = npy.read_array_header_1_0(member)
    if found != dtype or shape != ((size - member.tell()) / dtype.itemsize,):
        raise ValueError("an array does not match its header")
    member.seek(0)
    return npy.read_array(member, allow_pickle=False)


def _check_size(index: int, arrays: int) -> None:
    for what, size, limit in (("", index + arrays, LARGEST_MODEL), ("'s index", index, _LARGEST_INDEX)):
        if size > limit:
            raise InputError(
                f"the model{what} takes {size / 2**30:.3g} GiB unpacked, "
                f"over the limit of {limit / 2**30:g} GiB: learn from fewer or shorter examples"
            )


def damaged(error: Exception) -> InputError:
    return InputError(f"not an arcwise model, or a damaged one ({' '.join(str(error).split())[:120]})")
