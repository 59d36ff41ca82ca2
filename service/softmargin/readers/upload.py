"""What every reader is given and what it gives back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from softmargin.errors import Fault, InvalidRequest, TooLarge
from softmargin.readers.names import are_comparable
from softmargin.schemas.datasets import Reading, UploadOptions
from softmargin.schemas.fit import Notice
from softmargin.settings import Settings
from softmargin.svm.arrays import Floats, Points
from softmargin.svm.budget import Budget

NO_ROWS = "The file holds no rows. Check the export that made it."
SPARE_COLUMNS = 1000  # Beside the features: the label, and columns that are empty or ignored.
_COPIES = 3  # Of the arrays, at the peak of storing or loading them.


@dataclass
class Upload:
    path: Path
    options: UploadOptions
    settings: Settings
    model_width: int | None = None  # With `model_names`: the features of the model that a test file is read for.
    model_names: list[str] | None = None
    warnings: list[Notice] = field(default_factory=list)

    def warn(self, code: str, message: str) -> None:
        self.warnings.append(Notice(code=code, message=message))

    def matches_by_name(self, names: list[str] | None) -> bool:
        return are_comparable(self.model_names, names)

    def check_size(self, *, rows: int = 0, features: int = 0, array_bytes: int = 0) -> None:
        for count, things in ((rows, "rows"), (features, "features")):
            if count > (limit := getattr(self.settings, f"max_{things}")):
                raise TooLarge(
                    f"The file has at least {count:,} {things}, and the limit is {limit:,}. "
                    f"Send fewer, or raise SOFTMARGIN_MAX_{things.upper()}."
                )
        self.reserve(_COPIES * array_bytes)

    def reserve(self, n_bytes: int) -> None:
        Budget(memory=self.settings.max_memory).reserve(n_bytes, "Reading this file")


class Contents(NamedTuple):
    points: Points
    labels: Floats | None
    feature_names: list[str] | None
    reading: Reading


def refusal(message: str, option: str = "file") -> InvalidRequest:
    """`option` is the form field that would mend it."""
    return InvalidRequest(message, [Fault(f"/{option}", message)])


def quoted(text: str) -> str:
    """A piece of the file, short and with its control characters spelt out."""
    return repr(text if len(text) <= 60 else text[:60] + "…")


def listed(texts: list[str], most: int = 8) -> str:
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + rest
