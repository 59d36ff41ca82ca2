"""Checksummed bytes of any size, and named arrays as such bytes (npz, never a pickle)."""

import hashlib
import io
from collections.abc import Iterable

import numpy as np
from sqlalchemy import Connection, delete, exc, insert, select

from softmargin.errors import CorruptVersion
from softmargin.store.database import is_damage
from softmargin.store.tables import blob_parts, blobs, new_id
from softmargin.svm.arrays import NamedArrays

_PART_BYTES = 4 << 20  # Both databases refuse one value past a gigabyte.
_PAGE_BYTES = 8 << 20


def pack(arrays: NamedArrays) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpack(content: bytes) -> NamedArrays:
    with np.load(io.BytesIO(content), allow_pickle=False) as archive:
        return dict(archive)


def write(connection: Connection, content: bytes) -> str:
    blob = new_id()
    connection.execute(insert(blobs).values(id=blob, size=len(content), sha256=hashlib.sha256(content).hexdigest()))
    for part, start in enumerate(range(0, len(content), _PART_BYTES)):
        piece = content[start : start + _PART_BYTES]
        connection.execute(insert(blob_parts), {"blob": blob, "part": part, "content": piece})
    return blob


def read(connection: Connection, blob: str, owner: str) -> bytes:
    """`owner` names what the bytes belong to, for the error if they are damaged."""
    parts = select(blob_parts.c.content).where(blob_parts.c.blob == blob).order_by(blob_parts.c.part)
    try:
        content = b"".join(connection.scalars(parts))
    except exc.DatabaseError as error:
        if not is_damage(error):
            raise
        raise CorruptVersion(f"The stored data of {owner} cannot be read. Run `softmargin verify`.") from error
    if hashlib.sha256(content).hexdigest() != connection.scalar(select(blobs.c.sha256).where(blobs.c.id == blob)):
        raise CorruptVersion(f"The stored data of {owner} fails its checksum. Restore a backup, or delete it.")
    return content


def remove(connection: Connection, ids: Iterable[str | None]) -> None:
    for blob in filter(None, ids):
        connection.execute(delete(blobs).where(blobs.c.id == blob))


def page_length(connection: Connection, ids: list[str | None], limit: int) -> int:
    """How many of these documents go on one page: at most `limit`, and fewer where they are large."""
    sizes = dict(connection.execute(select(blobs.c.id, blobs.c.size).where(blobs.c.id.in_(ids))).all())
    totals = np.cumsum([sizes.get(blob, 0) for blob in ids[:limit]])
    return max(1, int(np.searchsorted(totals, _PAGE_BYTES, side="right")))
