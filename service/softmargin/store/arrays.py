"""Stores named arrays as an npz blob, never as a pickle.

Each large array is a blob of its own, which all that hold the same bytes share. So versions that are trained on the
same rows store them once, and the last to be deleted frees them.
"""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import from_json, to_json
from sqlalchemy import Connection, insert, select, update
from xxhash import xxh3_128

from softmargin.store import array_files, blobs
from softmargin.store.database import postpone_deletions
from softmargin.store.tables import blobs as blob_table
from softmargin.store.tables import new_id, shared_arrays
from softmargin.svm.arrays import NamedArrays

_FEWEST_SHARED_BYTES = 32 << 10
_LISTING = "shared_arrays"  # The entry that gives the blob, the type and the shape of each shared array, as JSON.


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return array.ravel().view(np.uint8).data


def checksum_of(array: NDArray[Any]) -> str:
    """That of an array in a posted file is remembered, so it may be found ahead of storing."""
    mapping = array_files.mapping_behind(content := _bytes_of(array))
    known, part = {} if mapping is None else mapping.checksums, (array_files.address(content), len(content))
    if part not in known:
        known[part] = xxh3_128(content).hexdigest()  # Ten times as fast as SHA-256.
    return known[part]


def write_arrays(connection: Connection, arrays: NamedArrays) -> str:
    own = {name: array for name, array in arrays.items() if array.nbytes < _FEWEST_SHARED_BYTES}
    shared = {name: array for name, array in arrays.items() if name not in own}
    ids = {name: _find_or_write(connection, array) for name, array in shared.items()}
    if shared:
        listing = {name: (ids[name], array.dtype.str, array.shape) for name, array in shared.items()}
        own[_LISTING] = np.frombuffer(to_json(listing), np.uint8)
    np.savez(archive := io.BytesIO(), allow_pickle=False, **own)
    owner = blobs.write(connection, archive.getvalue())
    if shared:
        connection.execute(insert(shared_arrays), [{"owner": owner, "blob": blob} for blob in set(ids.values())])
        size = blob_table.c.size + sum(array.nbytes for array in shared.values())
        connection.execute(update(blob_table).where(blob_table.c.id == owner).values(size=size))
    return owner


def _find_or_write(connection: Connection, array: NDArray[Any]) -> str:
    content, checksum = _bytes_of(array), checksum_of(array)
    if candidates := connection.scalars(select(blob_table.c.id).where(blob_table.c.checksum == checksum)).all():
        postpone_deletions(connection)
    for blob in candidates:
        if _holds(connection, blob, content):
            return str(blob)
    connection.execute(insert(blob_table), {"id": (blob := new_id()), "size": len(content), "checksum": checksum})
    if not (array_files.link(connection, blob, content) or array_files.write(connection, blob, content)):
        blobs.write_parts(connection, blob, [content])
    return blob


def _parts(connection: Connection, blob: str) -> Iterator[bytes]:
    yield from array_files.read(connection, blob, blobs.PART_BYTES)
    yield from blobs.stored_parts(connection, blob, yield_per=1)


def _holds(connection: Connection, blob: str, content: memoryview) -> bool:
    """Compares the bytes themselves, so that a new version never gets a damaged copy, or other rows with that hash."""
    for part in _parts(connection, blob):
        if len(part) > len(content) or not part.startswith(content[: len(part)]):  # Unlike ==, this is a memcmp.
            return False
        content = content[len(part) :]
    return not content


def read_arrays(connection: Connection, blob: str, owner: str) -> NamedArrays:
    """Reads the arrays of a blob. `owner` names what they belong to, for the error if they are damaged."""
    with np.load(io.BytesIO(blobs.read(connection, blob, owner)), allow_pickle=False) as archive:
        arrays = dict(archive)
    if _LISTING in arrays:
        for name, (shared, dtype, shape) in from_json(arrays.pop(_LISTING).tobytes()).items():
            arrays[name] = np.empty(shape, dtype)
            unfilled = _bytes_of(arrays[name])
            for part in blobs.checked(connection, shared, _parts(connection, shared), owner):
                if len(part) <= len(unfilled):  # A damaged blob may be longer.
                    unfilled[: len(part)] = part
                    unfilled = unfilled[len(part) :]
    return arrays
