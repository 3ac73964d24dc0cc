"""A slow model of L2 and HBM, written from "Transfers to and from GM" in docs/reference/timing.md.

It shares no code with the engine. Where that counts bits and keeps running totals, this keeps every line in a set and
every transfer in a list.
"""

import math
from collections import Counter

LINE = 512


def lines_of(start, end):
    return range(start // LINE, (end - 1) // LINE + 1)


class MemoryModel:
    """`used` counts how often each rule applied, so that a test can tell that its programs reached them all."""

    def __init__(self, chip):
        self.chip = chip
        self.arrivals = []  # the lines in L2, as a set for each transfer that brought some in, the oldest first
        self.lines_filled = 0
        self.dirty = set()  # the lines that HBM lacks
        self.stores = []  # the lines that each store made dirty, after the value of `lines_filled` that it waits for
        self.unpaid = 0  # lines written back that no transfer has paid for yet
        self.free_at = {"L2": 0, "HBM": 0, "shared line": 0}
        self.begun = []  # the first line of each transfer, and when it freed its pipe
        self.used = Counter()

    def take_turn(self, resource, now, cycles):
        self.free_at[resource] = max(self.free_at[resource], now) + cycles
        return self.free_at[resource]

    def bring_in(self, lines, is_store):
        """Puts lines in L2, and gives the number that were not there."""
        capacity = self.chip.l2_bytes // LINE
        absent = lines.difference(*self.arrivals)
        if is_store and lines - self.dirty:
            due = self.lines_filled + len(lines) + round(capacity * self.chip.l2_dirty_share)
            self.stores.append((due, lines - self.dirty))
            self.dirty |= lines
        if absent:
            self.arrivals.append(absent)
            self.lines_filled += len(absent)
            leaving = set()
            while self.stores and self.stores[0][0] < self.lines_filled:
                leaving |= self.stores.pop(0)[1]
            while sum(map(len, self.arrivals)) > capacity:
                leaving |= self.arrivals.pop(0)
                self.used["eviction"] += 1
            self.unpaid += len(leaving & self.dirty)
            self.dirty -= leaving
        return len(absent)

    def transfer(self, now, address, rows, length, gap, *, is_store, bypasses):
        """When a copy that starts now frees its pipe, and when it is complete."""
        chip, size = self.chip, rows * length
        link = chip.links["ub_to_gm" if is_store else "gm_to_ub"]
        on_link = max(math.ceil(size / link.bytes_per_cycle + rows * link.burst_cycles), link.min_cycles)
        starts = [address + row * (length + gap) for row in range(rows)]
        bursts = [(start, start + length) for start in starts] if gap else [(address, address + size)]
        requests = [line for burst in bursts for line in lines_of(*burst)]
        surplus = len(requests) - sum(math.ceil((end - start) / LINE) for start, end in bursts)

        if bypasses:
            absent = misses = len(requests)
            waiting, l2_bytes, hbm_bytes = (
                misses * chip.bypass_cycles,
                size,
                max(size, misses * chip.bypass_least_bytes),
            )
        else:
            absent = self.bring_in(set(requests), is_store)
            misses = 0 if is_store else absent
            paid = min(self.unpaid, absent)
            self.unpaid -= paid
            hbm_bytes = (misses + paid) * LINE
            waiting, l2_bytes = misses * chip.l2_miss_cycles, size + hbm_bytes
            self.used.update({"hit": not absent, "miss": misses, "write-back": paid})
        hbm_bytes += min(surplus, absent) * LINE
        self.used["unaligned"] += min(surplus, absent)

        ends = {"link": now + on_link + waiting}
        ends["L2"] = self.take_turn("L2", now, l2_bytes * (chip.mhz / (chip.l2_gb_per_s * 1000)))
        if hbm_bytes:
            ends["HBM"] = self.take_turn("HBM", now, hbm_bytes * (chip.mhz / (chip.hbm_gb_per_s * 1000)))
        others = sum(line == requests[0] and until > now for line, until in self.begun)
        if others and bypasses:
            ends["shared line, past L2"] = self.take_turn("shared line", now, misses * chip.same_line_bypass_cycles)
        elif others:
            ends["shared line"] = now + others * ((len(requests) - misses) * chip.same_line_cycles + waiting)
        self.used[max(ends, key=ends.get)] += 1

        free = math.floor(max(ends.values()) + 0.5)
        self.begun.append((requests[0], free))
        return free, free + link.latency_cycles + (chip.hbm_latency_cycles if misses else 0)
