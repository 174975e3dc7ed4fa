"""A matrix on its way to a ``.npy`` file.

It grows in ``NAME.partial`` and takes its own name only when whole. Until then, the place of NumPy's header
holds a record of whose matrix it is and how many steps are safely on disk, so nothing can load it by mistake.
Entries go through plain reads and writes: a memory map would count as resident memory, and would turn a
full disk into a crash.
"""

import errno
import io
import os
import shutil
import struct
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from structkern.arrays import Array
from structkern.engine.memory import readable_size
from structkern.errors import InputError

#: The mark, the fingerprint of the work, and the steps done. It lies within one sector, so it changes at once.
_RECORD = struct.Struct("<24s40sQ")
_MARK = b"structkern partial Gram\n"
_CHECKPOINT_SECONDS = 0.1
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class PartialFile:
    """Read and written like an array, by pairs of slices, from any thread. The first ``done`` steps are written."""

    def __init__(self, file: Any, shape: tuple[int, int], dtype: np.dtype[Any], fingerprint: str) -> None:
        self.file, self.shape, self.dtype, self.fingerprint = file, shape, dtype, fingerprint.encode()
        header = io.BytesIO()
        np.lib.format.write_array_header_1_0(header, {"descr": dtype.str, "fortran_order": False, "shape": shape})
        self.header = header.getvalue()
        self.size = self._offset(shape[0], 0)
        self.done = 0
        self._ahead: set[int] = set()
        self._due = 0.0
        self._lock, self._syncing = threading.Lock(), threading.Lock()

    def _offset(self, row: int, column: int) -> int:
        return len(self.header) + (row * self.shape[1] + column) * self.dtype.itemsize

    def _write(self, offset: int, content: Any) -> None:
        with self._lock:
            self.file.seek(offset)
            self.file.write(content)
            self.file.flush()

    def __setitem__(self, place: tuple[slice, slice], tile: Array) -> None:
        rows, columns = place
        tile = np.ascontiguousarray(tile, self.dtype)
        for row, values in enumerate([tile] if tile.shape[1] == self.shape[1] else tile, rows.start):
            self._write(self._offset(row, columns.start), values)

    def __getitem__(self, place: tuple[slice, slice]) -> Array:
        rows, columns = place
        tile = np.empty((rows.stop - rows.start, columns.stop - columns.start), self.dtype)
        with self._lock:
            for row, values in enumerate(tile, rows.start):
                self.file.seek(self._offset(row, columns.start))
                self.file.readinto(values)
        return tile

    def note(self, step: int) -> None:
        """Count a step as written. Steps end in any order; only an unbroken run from the first is recorded."""
        with self._lock:
            self._ahead.add(step)
            while self.done in self._ahead:
                self._ahead.remove(self.done)
                self.done += 1
        if time.monotonic() >= self._due:
            # Threads wait here for a slow disk, or they would run far ahead of what a kill leaves recorded.
            with self._syncing:
                if time.monotonic() >= self._due:
                    self.checkpoint()

    def checkpoint(self) -> None:
        """Entries reach the disk before the record that vouches for them, in case the power fails."""
        done, self._due = self.done, time.monotonic() + _CHECKPOINT_SECONDS
        os.fsync(self.file.fileno())
        self._write(0, _RECORD.pack(_MARK, self.fingerprint, done))

    def resume(self) -> None:
        """Take up the recorded work, or start afresh if there is none."""
        mark, fingerprint, done = _RECORD.unpack(self.file.read(_RECORD.size).ljust(_RECORD.size, b"\0"))
        if mark == _MARK and done and fingerprint != self.fingerprint:
            raise InputError(
                f"{self.file.name} is an unfinished Gram of another kernel, other data or other settings (dtype, "
                "scheduler or version of structkern). Repeat that run to finish it, or delete it to start this one."
            )
        if mark == _MARK and os.fstat(self.file.fileno()).st_size == self.size:
            self.done = done
        if self.done == 0:
            self.file.truncate(0)

    def reserve(self) -> None:
        """Give the file its full length, unless the disk is seen to lack the room."""
        if self.size - 512 * os.fstat(self.file.fileno()).st_blocks > shutil.disk_usage(self.file.name).free:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        self.file.truncate(self.size)

    def finish(self, path: Path) -> None:
        """Become the ``.npy`` file ``path``, after a last checkpoint."""
        self._write(0, self.header)
        os.fsync(self.file.fileno())
        os.replace(self.file.name, path)

    def discard(self) -> None:
        os.unlink(self.file.name)


@contextmanager
def open_partial(path: Path, shape: tuple[int, int], dtype: np.dtype[Any], fingerprint: str) -> Iterator[PartialFile]:
    """The partial file of ``path``, new or resumed, and locked. The block ends by finishing or discarding it."""
    name = path.with_name(path.name + ".partial")
    try:
        with open(name, "r+b", opener=lambda name, flags: os.open(name, flags | os.O_CREAT, 0o666)) as file:
            partial = PartialFile(file, shape, dtype, fingerprint)
            _claim(file, path)
            partial.resume()
            try:
                partial.reserve()
                yield partial
            except BaseException:
                if partial.done == 0:
                    name.unlink(missing_ok=True)
                raise
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise OSError(
            error.errno,
            f"{error.strerror}: the {shape[0]:,} × {shape[1]:,} Gram {path} needs "
            f"{readable_size(shape[0] * shape[1] * dtype.itemsize)} of disk space, and "
            f"{readable_size(shutil.disk_usage(path.parent).free)} is free. Make room and run again, which keeps "
            "any work done, or write to another disk.",
        ) from None


def _claim(file: Any, path: Path) -> None:
    """Lock out other writers. The system lifts the lock when this process ends, however it ends."""
    import fcntl  # Windows has none, and can still compute in memory.

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # Another writer may have finished, and renamed the file, since it was opened here.
        claimed = os.path.samestat(os.fstat(file.fileno()), os.stat(file.name))
    except (BlockingIOError, FileNotFoundError):
        claimed = False
    if not claimed:
        raise InputError(f"Another run is writing {path}. Wait until it ends, or choose another path.")
