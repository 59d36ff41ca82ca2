"""Rows of cells, whether they come from delimited text or from a sheet."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from softmargin.readers.numbers import Cell
from softmargin.schemas.datasets import DecimalMark, Reading
from softmargin.svm.arrays import Floats

Converters = dict[int | str, Callable[[str], float]]  # By column, as NumPy takes them.


def usual(counts: Iterable[int]) -> int:
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count], count), default=0)


class Row(NamedTuple):
    line: int  # From 1, as an editor or a spreadsheet shows it.
    cells: list[Cell]

    @property
    def n_filled(self) -> int:
        return len(self.cells) - self.cells.count("")


class Block(ABC):
    """Consecutive rows."""

    @abstractmethod
    def rows(self) -> Iterator[Row]: ...

    def may_hold(self, marks: str) -> bool:
        """False if no number in it has one of these marks, or if they can only be decimal points."""
        return True

    def at_once(self, converters: Converters, decimal: DecimalMark) -> tuple[Floats, int] | None:
        """A clean block as a matrix, and how many empty rows it had. None if it must be read cell by cell."""
        return None


class Grid(ABC):
    reading: Reading
    n_rows: int  # An estimate, which counts titles too.

    @abstractmethod
    def blocks(self, skip_lines: int) -> Iterator[Block]:
        """A new pass over the rows below that many lines."""
