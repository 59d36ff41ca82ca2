"""A path, a file object or a data frame as the request that uploads it."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Protocol, TypeAlias

from softmargin.client import _requests
from softmargin.client._connection import Request
from softmargin.errors import InvalidRequest


class DataFrame(Protocol):
    """Of pandas, Polars or Arrow."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Uploadable: TypeAlias = str | os.PathLike[str] | IO[bytes] | IO[str] | DataFrame


def _write_parquet(frame: Any, copy: IO[bytes]) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    try:
        if hasattr(frame, "iloc"):  # pandas has an index, which is no column, and columns of mixed objects.
            mixed = frame.columns[frame.dtypes == "object"]
            frame = frame.astype(dict.fromkeys(mixed, "string")).rename(columns=str)
            frame = pa.Table.from_pandas(frame, preserve_index=False)
        pyarrow.parquet.write_table(pa.table(frame), copy)
    except (pa.ArrowException, ValueError, TypeError) as error:
        raise InvalidRequest(f"The frame cannot be uploaded: {error}") from None


@contextmanager
def uploading(file: Any, options: Mapping[str, Any]) -> Iterator[Request]:
    """What is not a plain file is copied to one, which httpx can rewind for each try."""
    form = dict(options)
    if isinstance(types := form.get("column_types"), Mapping):
        form["column_types"] = [f"{column}:{kind}" for column, kind in types.items()]
    path = Path(file) if isinstance(file, str | os.PathLike) else None
    if path and path.exists() and not path.is_file():
        raise InvalidRequest(f"{path} is not a plain file, which a retry could read again. Save the rows to one.")
    with path.open("rb") if path else tempfile.TemporaryFile() as stream:
        name = path or getattr(file, "name", None)
        if hasattr(file, "__arrow_c_stream__"):
            _write_parquet(file, stream)
            name = None
        elif hasattr(file, "read") and isinstance(file.read(0), str):
            shutil.copyfileobj(file, text := io.TextIOWrapper(stream, "utf-8", newline=""))
            text.detach()
            form["encoding"] = "utf-8"
        elif hasattr(file, "read"):
            shutil.copyfileobj(file, stream)
        elif path is None:
            raise InvalidRequest(f"`upload` takes a path, a file object or a data frame, not {type(file).__name__}.")
        stream.flush()  # httpx takes its size from the disk.
        filename = Path(name).name if isinstance(name, str | Path) else ""
        yield _requests.upload(_requests.path("datasets"), filename, stream, form)
