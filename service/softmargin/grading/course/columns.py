"""Finds the columns of a class's export by their headers, and among them those that hold the answers."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from softmargin.contract.grading import SINGLE_QUESTION, GradeRequest
from softmargin.errors import Fault, InvalidRequest, TooLarge
from softmargin.grading.items.table import answer_names
from softmargin.tables.cells import listed as listed_texts

Row = tuple[int, list[str]]  # A row's line number and its cells.

_MOST_CELLS = 20_000_000
CANVAS_NUMBER = re.compile(r"\d+: ")
# What Microsoft Forms and Google Forms add to a question's title, for its points and its feedback.
_BESIDE_ANSWER = re.compile(r"(points|feedback) [-–] .*|.* \[(score|feedback)\]")
_BRACKETS = re.compile(r"\[ ?([^][]*?) ?\]")
# Other answers may follow from a student's own hyperplane, so these are read even where no item needs them.
OWN_HYPERPLANE = ("w", "b", "hyperplane", "boundary")


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def find_header(headers: Sequence[str], names: Sequence[str], but: Collection[int] = ()) -> int | None:
    """The column of the first of the names that is a header, outside the columns `but`."""
    titles = [None if column in but else plain(header) for column, header in enumerate(headers)]
    return next((titles.index(name) for name in names if name in titles), None)


def padded(rows: Sequence[Row], width: int | None = None) -> list[Row]:
    """Pads or cuts every row to `width` cells, by default to the length of the longest row."""
    width = max((len(cells) for _, cells in rows), default=0) if width is None else width
    if len(rows) * width > _MOST_CELLS:
        raise TooLarge(f"The table has {len(rows):,} rows of {width:,} cells. The most is {_MOST_CELLS:,} cells.")
    return [(line, cells[:width] + [""] * (width - len(cells))) for line, cells in rows]


def lines_in_words(lines: Sequence[int], most: int = 12) -> str:
    rest = f" and {len(lines) - most:,} more" if len(lines) > most else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:most]))}{rest}"


def listed(texts: Sequence[object], most: int = 12) -> str:
    return listed_texts(list(map(str, texts)), most)


def column_error(pointer: str, message: str, headers: Sequence[str], **data: list[str]) -> InvalidRequest:
    return InvalidRequest(message, [Fault(pointer, message)], headers=list(headers), **data)


class Titles:
    """The titles that a row's columns go by. Moodle has two for a column: `Response 1`, and the question's text."""

    def __init__(self, headers: Sequence[str], further: Sequence[tuple[int, str]] = ()) -> None:
        self.headers, self.by_position = headers, {column for column, _ in further}
        self._titles = [(column, plain(title)) for column, title in (*enumerate(headers), *further)]
        self._whole: dict[str, list[int]] = {}
        self._named: dict[str, list[int]] = {}
        for column, title in self._titles:
            whole = {title, title[number.end() :]} if (number := CANVAS_NUMBER.match(title)) else {title}
            for each in whole:
                self._whole.setdefault(each, []).append(column)
            for name in () if _BESIDE_ANSWER.fullmatch(title) else {*whole, *_BRACKETS.findall(title)}:
                self._named.setdefault(name, []).append(column)

    def named(self, name: str) -> list[int]:
        """The columns whose title is the name, or has it in brackets."""
        return self._without_derived(self._named.get(plain(name), []))

    def chosen(self, choice: str | int) -> list[int]:
        """Returns the columns that match a choice: by number, whole title, whole words or any part, in that order."""
        if isinstance(choice, int):
            return [choice - 1] if choice <= len(self.headers) else []
        if columns := self._whole.get(text := plain(choice)):
            return columns
        holding = [each for each in self._titles if text in each[1] and not _BESIDE_ANSWER.fullmatch(each[1])]
        words = re.compile(rf"(?<!\w){re.escape(text)}(?!\w)")
        # "Response 1" is no part of "Response 10".
        inside = [column for column, title in holding if not re.search(rf"{re.escape(text)}(?<=\d)\d", title)]
        return self._without_derived([column for column, title in holding if words.search(title)] or inside)

    def _without_derived(self, columns: list[int]) -> list[int]:
        """Drops the columns of points and feedback, which follow their question as `X - TITLE` or `TITLE [X]`."""
        if not columns:
            return []
        first, *others = sorted(set(columns))
        title = re.escape(plain(self.headers[first]))
        derived = re.compile(rf"\w+( \w+)? [-–] {title}|{title} \[\w+\]")
        return [
            first,
            *(each for each in others if each > first + 2 or not derived.fullmatch(plain(self.headers[each]))),
        ]


class AnswerColumns:
    """Finds the answers of one assignment among titles."""

    def __init__(self, request: GradeRequest) -> None:
        self._choices = request.columns
        self._alias = "" if request.questions else f"{SINGLE_QUESTION}."
        questions = request.asked()
        # For each item, the sets of answers that it can be marked from. One set is enough.
        self._needs = [
            [[asked.prefix + name for name in names] for names in answer_names(item, asked.fields)]
            for asked in questions
            for item in asked.fields.rubric
        ]
        self._needed = dict.fromkeys(name for options in self._needs for names in options for name in names)
        self._names = self._needed | {asked.prefix + name: None for asked in questions for name in OWN_HYPERPLANE}

    def is_named_in(self, texts: list[str]) -> bool:
        """Whether any of the texts is the title of an answer."""
        titles = Titles(texts)
        words = (choice for choice in self._choices.values() if isinstance(choice, str))
        return any(self._named(name, titles) for name in self._names) or any(map(titles.chosen, words))

    def candidates(self, titles: Titles) -> dict[str, list[int]]:
        named = {name: self._named(name, titles) for name in self._names}
        claimed = {columns[0] for columns in named.values() if len(columns) == 1}
        found = {name: each for name in named if (each := self._columns_of(name, titles, named[name], claimed))}
        taken = {columns[0] for columns in found.values() if len(columns) == 1}
        return {name: [each for each in columns if each not in taken] or columns for name, columns in found.items()}

    def find(self, titles: Titles, place: str = "") -> dict[str, int]:
        """Returns each answer's column, or raises InvalidRequest with the headers and the missing answers as data."""
        candidates = self.candidates(titles)
        found = {name: columns[0] for name, columns in candidates.items() if len(columns) == 1}
        doubtful = [name for name in candidates if name not in found and name in self._needed]
        missing = list(dict.fromkeys([*self._missing(found), *doubtful]))
        if not missing:
            return found
        if doubtful:
            numbers = ", ".join(str(column + 1) for column in candidates[doubtful[0]][:12])
            texts = listed([titles.headers[column] for column in candidates[doubtful[0]]])
            message = (
                f"The columns {numbers} could each hold {doubtful[0]!r}{place}: {texts}. "
                "In the assignment's `columns`, give more of the right one's header, or its number."
            )
        else:
            message = (
                f"No column was found for {listed(missing)}{place}. The headers are {listed(titles.headers, 30)}. "
                f"Put [{missing[0]}] in the question's title, or add to the assignment "
                f'"columns": {{"{missing[0]}": "text in its header"}}.'
            )
        raise column_error("/columns", message, titles.headers, missing_answers=missing)

    def _named(self, name: str, titles: Titles) -> list[int]:
        return sorted({*titles.named(name), *titles.named(self._alias + name)})

    def _columns_of(self, name: str, titles: Titles, named: list[int], claimed: set[int]) -> list[int]:
        """Returns the columns that may hold an answer.

        A title that names the answer takes precedence over a chosen position, which may date from an earlier export.
        """
        if not (choice := self._choices.get(name) or self._choices.get(self._alias + name)):
            return named
        chosen = titles.chosen(choice)
        # Moodle's "Response 2" is a position too.
        if isinstance(choice, int) or any(plain(choice) in plain(titles.headers[at]) for at in titles.by_position):
            return [at for at in chosen if at in named] or named or [at for at in chosen if at not in claimed]
        return chosen or named

    def _missing(self, found: dict[str, int]) -> Iterator[str]:
        for options in self._needs:
            if not any(all(name in found for name in names) for names in options):
                yield from (name for name in options[-1] if name not in found)
