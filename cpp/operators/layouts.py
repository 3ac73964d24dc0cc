"""Where the numbers of a plain tiling struct lie, and how two such layouts differ."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

_KINDS = {"i": "int", "u": "uint", "f": "float", "b": "bfloat", "?": "bool"}


class Number(NamedTuple):
    """One field, as `ascemu/fields.h` sends it. `code` holds a letter for its kind, above its width in bits."""

    name: str
    offset: int
    code: int

    @property
    def place(self) -> tuple[int, int, str]:
        """What the two sides must agree on. Whole numbers of one width pass for each other."""
        kind = chr(self.code >> 8)
        return self.offset, self.code & 0xFF, kind if kind in "fb" else "i"

    def __str__(self) -> str:
        kind = _KINDS[chr(self.code >> 8)]
        return f"{self.name} as {kind}{'' if kind == 'bool' else self.code & 0xFF} at byte {self.offset}"


def disagreement(read: Sequence[Number], written: Sequence[Number]) -> tuple[Number, Number] | None:
    """The first field that differs from its namesake or, if it has none, from what is written where it starts."""
    counts = Counter(field.name for field in read), Counter(field.name for field in written)
    namesakes = {field.name: field for field in written if counts[0][field.name] == counts[1][field.name] == 1}
    starting: dict[int, list[Number]] = {}  # A union has several.
    for field in written:
        starting.setdefault(field.offset, []).append(field)
    for field in read:
        partners = [namesakes[field.name]] if field.name in namesakes else starting.get(field.offset, [])
        if partners and all(partner.place != field.place for partner in partners):
            return field, partners[0]
    return None
