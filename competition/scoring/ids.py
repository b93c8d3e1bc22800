"""The ids of a test set, and how programs misspell them."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sharedtask.errors import Faults, quoted

Places = NDArray[np.int64]
NUMBER = re.compile(r"[+-]?[0-9]{1,30}(?:\.[0-9]{0,30})?(?:[eE][+-]?[0-9]{1,2})?")
LARGEST = 10**18


class InexactId(ValueError):
    pass


def whole_number(text: str) -> int:
    """`12`, `12.0` or `1e+05`; but not `1.23E+05`, whose last digits may have been rounded away."""
    if not NUMBER.fullmatch(text):
        raise InexactId("which is not a number")
    number = Decimal(text)
    if number != int(number) or abs(number) >= LARGEST:
        raise InexactId("which is not a whole number")
    if int(number.as_tuple().exponent) > 0 and len(number.as_tuple().digits) > 1:
        raise InexactId("which was rounded when it was written. Write ids in full")
    return int(number)


def plain_numbers(text: str) -> Places | None:
    """The usual case at NumPy's speed: nothing but digits and spaces."""
    if not text.isascii() or text.encode().translate(None, b"0123456789 "):
        return None
    numbers = np.fromstring(text, dtype=np.int64, sep=" ") if text.strip() else np.zeros(0, np.int64)
    return numbers if numbers.max(initial=0) < LARGEST else None


class Ids:
    def __init__(self, texts: Sequence[str]) -> None:
        self.count = len(texts)
        self.numbers = _as_numbers(texts)
        self.texts = [text.strip() for text in texts] if self.numbers is None else []
        self.consecutive = self.numbers is not None and bool((np.diff(self.numbers) == 1).all())

    @property
    def most_given(self) -> int:
        """How many ids a file may give, repeats included, before it is plainly some other file."""
        return 2 * self.count + 1000

    def name(self, place: int) -> str:
        return self.texts[place] if self.numbers is None else str(self.numbers[place])

    @cached_property
    def places(self) -> dict[str | int, int]:
        keys: Sequence[str | int] = self.texts if self.numbers is None else self.numbers.tolist()
        return {key: place for place, key in enumerate(keys)}

    def repeated(self) -> list[int]:
        if self.consecutive:
            return []
        last = set(self.places.values())
        return [place for place in range(self.count) if place not in last]

    def locate(
        self, cells: str | Sequence[str], where: Callable[[int], str], faults: Faults, notes: list[str]
    ) -> Places:
        """The row of each id, or -1 and a fault. `cells` is a list of ids, or one string of them."""
        numbers = None if self.numbers is None else plain_numbers(cells if isinstance(cells, str) else " ".join(cells))
        if numbers is not None and (
            isinstance(cells, str) or (len(numbers) == len(cells) and all(map(str.strip, cells)))
        ):
            places = self.places_of(numbers)
            for index in np.flatnonzero(places < 0):
                faults.add(self._unknown(where(int(index)), int(numbers[index])))
            return places
        texts = cells.split() if isinstance(cells, str) else cells
        found = [self._locate_one(text.strip(), where(index), faults, notes) for index, text in enumerate(texts)]
        return np.array(found, dtype=np.int64)

    def places_of(self, numbers: Places) -> Places:
        """The row of each id, or -1."""
        if self.numbers is not None and self.consecutive:
            places = numbers - self.numbers[0]
            return np.where((places >= 0) & (places < self.count), places, -1)
        return np.array([self.places.get(number, -1) for number in numbers.tolist()], dtype=np.int64)

    def _locate_one(self, text: str, where: str, faults: Faults, notes: list[str]) -> int:
        if self.numbers is None:
            if text not in self.places:
                faults.add(f"{where} has id {quoted(text)}, which is not in the test set.")
            return self.places.get(text, -1)
        try:
            number = whole_number(text)
        except InexactId as error:
            faults.add(f"{where} has id {quoted(text)}, {error}." if text else f"{where} has no id.")
            return -1
        if not text.isdigit() and not any(note.startswith("Ids such as") for note in notes):
            notes.append(f"Ids such as {text} were read as whole numbers ({number}).")
        if number not in self.places:
            faults.add(self._unknown(where, number))
        return self.places.get(number, -1)

    @cached_property
    def range(self) -> tuple[int, int]:
        assert self.numbers is not None
        return int(self.numbers.min()), int(self.numbers.max())

    def _unknown(self, where: str, number: int) -> str:
        low, high = self.range
        if low <= number <= high:
            return f"{where} has id {number}, which is not in the test set."
        hint = " Did you count from zero?" if number == 0 else ""
        return f"{where} has id {number}, but ids run from {low:,} to {high:,}.{hint}"


def _as_numbers(texts: Sequence[str]) -> Places | None:
    numbers = plain_numbers(" ".join(texts))
    if numbers is not None and len(numbers) == len(texts):
        return numbers
    try:
        return np.array([whole_number(text.strip()) for text in texts], dtype=np.int64)
    except InexactId:
        return None
