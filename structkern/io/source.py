"""The bytes of a file, or of the files in a folder or zip, within limits on size."""

import gzip
import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from structkern.engine.memory import readable_size
from structkern.errors import InputError, TooLargeError
from structkern.io.sheet import option_name

MAX_BYTES = 10**9
#: Real data shrinks about tenfold, and a bomb a thousandfold. Small files may shrink as they like.
MAX_EXPANSION = 200
ALWAYS_ALLOWED = 2 * 10**7

_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, OverflowError)


@dataclass(frozen=True)
class Source:
    """One file. ``name`` is its path within the folder or zip, if it is in one."""

    name: PurePosixPath
    data: bytes
    encoding: str | None

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()

    def text(self) -> str:
        """Without a byte-order mark, and with every line end as a line feed."""
        encoding = self.encoding or "utf-8"
        try:
            return io.TextIOWrapper(io.BytesIO(self.data), encoding).read().removeprefix("\ufeff")
        except LookupError:
            raise InputError(f"{encoding!r} is not a text encoding; try utf-8, cp1252, latin-1 or utf-16.") from None
        except UnicodeError as error:
            line = self.data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"Line {line} is not {encoding} text. Name the file's encoding with {option_name('encoding')}: "
                'cp1252 or latin-1 for most Western files, utf-16 for a spreadsheet\'s "Unicode text".'
            ) from None

    def lines(self) -> dict[int, str]:
        """The lines that are not blank, by number."""
        return {number: line for number, line in enumerate(self.text().split("\n"), 1) if line.strip()}


def open_file(path: Path, encoding: str | None) -> Source:
    with path.open("rb") as file:
        data = file.read(_checked(path.stat().st_size, MAX_BYTES) or MAX_BYTES + 1)  # A pipe has no size.
    _checked(len(data), MAX_BYTES)
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data)
    return Source(PurePosixPath(path.stem if path.suffix.lower() == ".gz" else path.name), data, encoding)


def _gunzip(data: bytes) -> bytes:
    limit = _unpacked_limit(data)
    try:
        unpacked = gzip.GzipFile(fileobj=io.BytesIO(data)).read(limit + 1)
    except _DAMAGED as error:
        raise InputError(f"The gzip file is damaged ({error}); download or compress it again.") from None
    _checked(len(unpacked), limit)
    return unpacked


def open_folder(folder: Path, encoding: str | None) -> list[Source]:
    names = {PurePosixPath(path.relative_to(folder).as_posix()): path for path in folder.rglob("*") if path.is_file()}
    names = {name: path for name, path in sorted(names.items()) if not _is_hidden(name)}
    _checked(sum(path.stat().st_size for path in names.values()), MAX_BYTES)
    return [Source(name, path.read_bytes(), encoding) for name, path in names.items()]


def open_zip(source: Source) -> list[Source]:
    """The members, read in memory: their names never reach the file system."""
    try:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            entries = [entry for entry in archive.infolist() if not entry.filename.endswith("/")]
            _checked(sum(entry.file_size for entry in entries), _unpacked_limit(source.data))
            # Only deflate can be stopped at the size that an entry declares.
            if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
                raise ValueError("it is not compressed with deflate")
            members = {PurePosixPath(entry.filename): archive.open(entry).read(entry.file_size) for entry in entries}
    except TooLargeError:
        raise
    except _DAMAGED as error:
        raise InputError(f"The zip file cannot be read ({error}); download it again, or unpack it.") from None
    return [Source(name, members[name], source.encoding) for name in sorted(members) if not _is_hidden(name)]


def _is_hidden(name: PurePosixPath) -> bool:
    return any(part.startswith(".") or part.lower() in ("__macosx", "thumbs.db", "desktop.ini") for part in name.parts)


def _unpacked_limit(packed: bytes) -> int:
    return min(MAX_BYTES, max(ALWAYS_ALLOWED, MAX_EXPANSION * len(packed)))


def _checked(size: int, limit: int) -> int:
    if size > limit:
        cure = "Split the data" if limit == MAX_BYTES else "If you trust the archive, unpack it first"
        raise TooLargeError(f"The data is over the limit of {readable_size(limit)} for this file. {cure}.")
    return size
