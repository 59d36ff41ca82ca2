"""The two values of a label column, and which of them is +1."""

import numpy as np

from softmargin.readers.names import plain
from softmargin.readers.numbers import Cell, as_text, parse_number, unquoted
from softmargin.readers.upload import listed, quoted, refusal
from softmargin.schemas.datasets import DecimalMark, Reading
from softmargin.svm.arrays import Floats


class Classes:
    """Gives each label the code 0 or 1, in order of appearance. 1, +1 and 1.0 are one label."""

    def __init__(self, decimal: DecimalMark, advice: str = "") -> None:
        self.known: dict[Cell, int] = {}  # By spelling.
        self._decimal: DecimalMark = decimal
        self._advice = advice  # For labels that may not be labels at all.
        self._values: list[Cell] = []
        self._places: list[str] = []

    def learn(self, cell: Cell, place: str) -> int:
        """The code of a spelling that is not known yet."""
        value = self._value(cell)
        if value == "":
            raise refusal(f"{place}: the label is empty. Fill it in, or remove the row.{self._advice}")
        if value not in self._values:
            if len(self._values) == 2:
                raise refusal(
                    f"{place}: {quoted(as_text(cell))} is a third label, after {self._seen()}. "
                    f"A model tells two classes apart, so mend or remove such rows.{self._advice}",
                    "label_column",
                )
            self._values.append(value)
            self._places.append(place)
        self.known[cell] = self._values.index(value)
        return self.known[cell]

    def signs(self, codes: bytearray, positive_label: str | None, reading: Reading) -> Floats:
        """±1 for each code. Notes in `reading` which label became which."""
        positive = self._positive(positive_label)
        for value in self._values:
            setattr(reading, "positive_label" if value == positive else "negative_label", as_text(value))
        return np.array([1.0 if value == positive else -1.0 for value in self._values])[np.frombuffer(codes, np.uint8)]

    def _positive(self, positive_label: str | None) -> Cell:
        odd = [code for code, value in enumerate(self._values) if value not in (1, -1)]
        if positive_label is None:
            if not odd:
                return 1.0
            raise refusal(
                f"{self._places[odd[0]]}: the label {quoted(as_text(self._values[odd[0]]))} is not 1 or -1. "
                f"The labels are {self._seen()}: name the positive one with `positive_label`.{self._advice}",
                "positive_label",
            )
        wanted = self._value(positive_label)
        if not odd and wanted in (1, -1):
            return wanted
        if len(self._values) == 1:
            raise refusal(
                f"Every label is {self._seen()}, and `positive_label` chooses between exactly two. "
                "Add rows of the other class, or write the labels as 1 or -1.",
                "positive_label",
            )
        if wanted in self._values:
            return wanted
        alike = [value for value in self._values if plain(as_text(value)) == plain(as_text(wanted))]
        if len(alike) != 1:
            message = f"No label is {quoted(positive_label)}. Set `positive_label` to one of {self._seen()}."
            raise refusal(message, "positive_label")
        return alike[0]

    def _value(self, cell: Cell) -> Cell:
        cell = unquoted(cell) if isinstance(cell, str) else cell
        number = parse_number(cell, self._decimal)
        return cell if number is None else number

    def _seen(self) -> str:
        return listed([as_text(value) for value in self._values])
