"""Which lines of GM are in L2, and which of those HBM does not have yet."""

from collections import deque
from typing import Final

from ascemu.emulator.hardware.architecture import L2_LINE_BYTES

LINE_BYTES: Final = L2_LINE_BYTES
LINE_BITS: Final = LINE_BYTES.bit_length() - 1
PAGE_BITS: Final = 10  # of a line's number
PAGE_LINES: Final = 1 << PAGE_BITS
_WITHIN_PAGE: Final = PAGE_LINES - 1
_WHOLE_PAGE: Final = (1 << PAGE_LINES) - 1


class Page:
    """Consecutive lines as the bits of an integer, so that a transfer costs a few operations however long it is."""

    __slots__ = ("dirty", "present")

    def __init__(self, present: int, dirty: int) -> None:
        self.present = present
        self.dirty = dirty


class L2:
    """A fully associative cache that evicts its oldest lines first. All counts are in lines.

    A dirty line falls due for write-back when `dirty_age` more lines have come in, or when it is evicted. `owed`
    counts those that have fallen due, and whoever charges HBM for them lowers it.
    """

    __slots__ = ("_capacity", "_dirty_age", "_filled", "_fills", "_pages", "_stores", "owed", "used")

    def __init__(self, capacity: int, dirty_age: int) -> None:
        self.used = 0
        self.owed = 0
        self._capacity = capacity
        self._dirty_age = dirty_age
        self._filled = 0  # all the lines that ever came in, which is the clock that lines age by
        self._pages: dict[int, Page] = {}
        self._fills: deque[tuple[Page, int, int]] = deque()  # lines and their count, the oldest first
        self._stores: deque[tuple[int, Page, int]] = deque()  # with when they fall due

    def touch(self, first: int, lines: int, count: int, writes: bool) -> int:
        """Brings in line `first + n` for each of the `count` bits n of `lines`. Returns how many were absent."""
        number = first >> PAGE_BITS
        lines <<= first & _WITHIN_PAGE
        absent = 0
        while lines > _WHOLE_PAGE:
            part = lines & _WHOLE_PAGE
            if part:
                share = part.bit_count()
                absent += self._touch_page(number, part, share, writes)
                count -= share
            lines >>= PAGE_LINES
            number += 1
        return absent + self._touch_page(number, lines, count, writes)

    def _touch_page(self, number: int, lines: int, count: int, writes: bool) -> int:
        page = self._pages.get(number)
        if page is None:
            page = self._pages[number] = Page(0, 0)
        if writes:
            dirty = page.dirty | lines
            if dirty != page.dirty:
                self._stores.append((self._filled + count + self._dirty_age, page, dirty ^ page.dirty))
                page.dirty = dirty
        held = page.present & lines
        if held:
            if held == lines:
                return 0
            lines ^= held
            count = lines.bit_count()
        page.present |= lines
        self._fills.append((page, lines, count))
        self._filled += count
        self.used += count
        while self._stores and self._stores[0][0] < self._filled:
            _, page, lines = self._stores.popleft()
            self._clean(page, lines)
        while self.used > self._capacity:
            page, lines, count_held = self._fills.popleft()
            if page.present:
                page.present ^= lines
                self.used -= count_held
                if page.dirty:
                    self._clean(page, lines)
        return count

    def _clean(self, page: Page, lines: int) -> None:
        lines &= page.dirty
        page.dirty ^= lines
        self.owed += lines.bit_count()

    def drop(self, first: int, end: int) -> None:
        """Forgets a range of lines without writing them back."""
        for number in range(first >> PAGE_BITS, (end - 1 >> PAGE_BITS) + 1):
            page = self._pages.get(number)
            if page is None:
                continue
            base = number << PAGE_BITS
            gone = page.present & (1 << min(end - base, PAGE_LINES)) - (1 << max(first - base, 0))
            if not gone:
                continue
            # The queues still name the old page. Emptying it voids those entries, and what is left starts afresh.
            rest = self._pages[number] = Page(page.present ^ gone, page.dirty & ~gone)
            page.present = page.dirty = 0
            self.used -= gone.bit_count()
            if rest.present:
                self._fills.append((rest, rest.present, rest.present.bit_count()))
            if rest.dirty:
                self._stores.append((self._filled + self._dirty_age, rest, rest.dirty))
        if len(self._fills) > 2 * self.used + PAGE_LINES:
            self._fills = deque([fill for fill in self._fills if fill[0].present])
