"""The container of a model file: an uncompressed zip of ``model.json`` and ``0.npy``, ``1.npy``, ...

The zip's comment, which is the last 64 bytes of the file, is the SHA-256 of all bytes before it, in hexadecimal.
Every later format will keep ``model.json`` and its key ``"format"``, so that this release can say what it is.
"""

import hashlib
import io
import json
import math
import zipfile
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from structkern import __version__
from structkern.arrays import Array
from structkern.errors import InputError

FORMAT = 1
#: Booleans, numbers, fixed-width text and times: the arrays whose bytes are all there is to them.
ARRAY_KINDS = "biufSUMm"

_DOCUMENT = "model.json"
_DIGEST_LENGTH = 64
#: Room for a basis of no rows and many columns.
_EMPTY_CELLS = 2**18


class NewerFormatError(InputError):
    """The file may be sound, but a later release wrote it."""


def write_archive(file: BinaryIO, document: dict[str, Any], arrays: Sequence[Array]) -> None:
    document = {"format": FORMAT, "structkern": __version__, **document}
    text = json.dumps(document, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    # A bare ZipInfo has a fixed date, so that equal models give equal bytes.
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), text.encode("utf-8", "surrogatepass"))
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w", force_zip64=array.nbytes >= 2**30) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)
        archive.comment = bytes(_DIGEST_LENGTH)
    file.write(_digest(file))


def _digest(file: BinaryIO) -> bytes:
    """What the file must end with. Leaves it positioned there."""
    length, digest = file.seek(0, io.SEEK_END) - _DIGEST_LENGTH, hashlib.sha256()
    file.seek(0)
    for start in range(0, length, 2**20):
        digest.update(file.read(min(2**20, length - start)))
    return digest.hexdigest().encode()


def read_archive(file: BinaryIO) -> tuple[dict[str, Any], dict[int, Array]]:
    """The document and the arrays by number, which together take no more bytes than the file has."""
    if file.read(2) != b"PK":
        raise InputError("it was not written by structkern, or is empty")
    if not zipfile.is_zipfile(file):
        raise InputError("it is truncated")
    size = file.seek(0, io.SEEK_END)
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        if _DOCUMENT not in archive.namelist():
            raise InputError(f"it is a zip file without {_DOCUMENT}")
        if any(m.compress_type != zipfile.ZIP_STORED for m in members) or sum(m.file_size for m in members) > size:
            raise InputError("it was edited and zipped again, or a newer structkern compressed it")
        document = json.loads(archive.read(_DOCUMENT).decode("utf-8", "surrogatepass"))
        if document["format"] > FORMAT:
            raise NewerFormatError(
                f"it has format {document['format']}, from a newer structkern, and structkern {__version__} reads "
                f"format {FORMAT}"
            )
        if _digest(file) != file.read() or document["format"] != FORMAT:
            raise InputError("its checksum does not match, so it was edited, truncated or damaged after it was saved")
        arrays = {number: _read_array(archive.read(f"{number}.npy")) for number in range(len(members) - 1)}
    # An array of shape (10**12, 0) holds no bytes, yet a loop over its rows never ends.
    if sum(math.prod(max(side, 1) for side in array.shape) for array in arrays.values()) > size + _EMPTY_CELLS:
        raise InputError("it holds large arrays without their values")
    return document, arrays


def _read_array(content: bytes) -> Array:
    """NumPy's own reader would allocate whatever the header asks for."""
    stream = io.BytesIO(content)
    npy.read_magic(stream)
    shape, fortran, dtype = npy.read_array_header_1_0(stream)
    if dtype.kind not in ARRAY_KINDS:
        raise InputError(f"it holds an array of {dtype}")
    flat = np.frombuffer(content, dtype, offset=stream.tell()).astype(dtype.newbyteorder("="))
    return flat.reshape(shape, order="F" if fortran else "C")
