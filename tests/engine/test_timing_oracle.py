"""The engine computes most times directly. This model has a SimPy process for each pipe and an event for each flag.

Copies are timed by `memory_model.py`. Only the time of an Add, which the tests of bank conflicts hold, is the engine's.
"""

import random
from collections import Counter, defaultdict

import attrs
import numpy as np
import pytest
import simpy

import programs
from ascemu import host
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.hardware.chip import load_chip
from memory_model import MemoryModel
from support import kinds

GM_BYTES = 16384
#: Shared resources so slow, and an L2 so small, that a few short copies meet every rule.
CRAMPED = attrs.evolve(
    load_chip(), hbm_gb_per_s=20, l2_gb_per_s=9, l2_bytes=4096, l2_dirty_share=0.25, same_line_cycles=30,
    same_line_bypass_cycles=40, l2_miss_cycles=150,
)  # fmt: skip
PIPE_ORDER = {"V": 1, "MTE2": 4, "MTE3": 5}


def turn(env, core, pipe):
    """Transfers that start in the same cycle are served last in it, in core and pipe order."""
    yield (event := env.timeout(0))
    event.callbacks = []  # only an event that has happened can be scheduled again with a priority
    env.schedule(event, 2 + 8 * core + PIPE_ORDER[pipe])
    yield event


class Model:
    """`add_timing(line)` gives the cost of an Add, `gm` is the argument's address, and some blocks bypass L2."""

    def __init__(self, chip, start, add_timing, gm, bypassing):
        self.env, self.chip = simpy.Environment(start), chip
        self.add_timing, self.gm, self.bypassing = add_timing, gm, bypassing
        self.memory = MemoryModel(chip)
        self.times = {}
        self.ends = []

    def signal(self, after, flag, line):
        yield self.env.all_of(after)
        self.times[line] = (self.env.now, self.env.now)
        yield self.env.timeout(self.chip.flag_cycles)
        yield flag.put(None)

    def pipe(self, core, name, queue, slots, flags, in_flight):
        env = self.env
        while True:
            line, op, passed = yield queue.get()
            start = env.now
            if op.kind == "set":
                env.process(self.signal(list(in_flight), flags[op.args], line))
            elif op.kind in ("wait", "barrier"):
                yield flags[op.args].get() if op.kind == "wait" else env.all_of(in_flight)
                self.times[line] = (start, env.now)
            slots.put(1)
            if op.kind in programs.PIPES:
                if op.kind == "add":
                    timing = self.add_timing(line)
                    free, end = start + timing.occupancy, start + timing.occupancy + timing.latency
                else:
                    yield from turn(env, core, name)
                    _, offset, rows, length, _, gap = op.args
                    way = {"is_store": op.kind == "store", "bypasses": core in self.bypassing}
                    free, end = self.memory.transfer(start, self.gm + offset, rows, length, gap, **way)
                self.times[line] = (start, end)
                in_flight[:] = [*(event for event in in_flight if not event.processed), env.timeout(end - start)]
                yield env.timeout(free - start)
            passed.succeed()

    def scalar(self, core, ops):
        env, chip = self.env, self.chip
        flags = defaultdict(lambda: simpy.Store(env))
        queues = {name: simpy.Store(env) for name in PIPE_ORDER}
        slots = {name: simpy.Container(env, init=chip.queue_depth) for name in PIPE_ORDER}
        in_flight = {name: [] for name in PIPE_ORDER}
        issued = []
        for name in PIPE_ORDER:
            env.process(self.pipe(core, name, queues[name], slots[name], flags, in_flight[name]))

        def drain():
            yield env.all_of(issued)
            yield env.all_of([event for events in in_flight.values() for event in events])

        for index, op in enumerate(ops):
            line, start = programs.line_of(core, index), env.now
            if op.kind in ("get", "put"):
                read = chip.scalar_read_cycles
                if index and ops[index - 1].kind == "get":
                    read = chip.scalar_overlapped_read_cycles
                yield env.timeout(read if op.kind == "get" else chip.scalar_write_cycles)
                self.times[line] = (start, env.now)
                continue
            if op.pipe != "S":
                yield slots[op.pipe].get(1)
            yield env.timeout(chip.issue_cycles)
            start = env.now
            if op.pipe != "S":
                issued.append(env.event())
                queues[op.pipe].put((line, op, issued[-1]))
            elif op.kind == "set":
                env.process(self.signal([], flags[op.args], line))
            else:
                yield flags[op.args].get() if op.kind == "wait" else env.process(drain())
                if op.kind != "wait":
                    yield env.timeout(chip.barrier_all_cycles)
                self.times[line] = (start, env.now)
        yield from drain()
        self.ends.append(env.now)


def compare(blocks, chip, bypassing=(), used=None, engines_chip=None):
    """Whether the programs finish. The rules of the memory system that they met are added to `used`."""
    device = host.Device(engines_chip or chip, collect=True)
    result, _ = programs.run(blocks, device, GM_BYTES, bypassing, auto_sync=False)
    trace, (gm,) = result.trace, result.run.names
    rows = {sites.location(row["site"]).line: row for block in trace for row in block.rows}
    hangs = "deadlock" in kinds(result)

    def add_timing(line):
        operation = trace.operations[int(rows[line]["code"])]
        return operation.instruction.cost.timing(chip, operation.instruction, operation.addresses)

    model = Model(chip, trace.start, add_timing, gm.start, bypassing)
    for core, ops in enumerate(blocks):
        model.env.process(model.scalar(core, ops))
    model.env.run()
    assert hangs == (len(model.ends) < len(blocks))
    assert model.times == {line: (rows[line]["start"], rows[line]["end"]) for line in model.times}
    if not hangs:
        assert len(model.times) == len(rows)
        assert model.ends == sorted(block.end for block in trace)
    if used is not None:
        used += model.memory.used
    return not hangs


def spread_out(seed):
    """Random programs whose copies range over more of GM than the cramped L2 holds."""
    rng = random.Random(seed)

    def moved(op):
        if op.kind not in ("load", "store"):
            return op
        ub, _, rows, length, ub_gap, gm_gap = op.args
        gm = 512 * rng.choice([0, rng.randrange(24)]) + rng.choice([0, 64, 496])
        return op._replace(args=(ub, gm, rows, length, ub_gap, rng.choice([gm_gap, 600])))

    return [list(map(moved, ops)) for ops in programs.random_programs(seed, max_blocks=4, early_waits=False)]


@pytest.mark.parametrize("queue_depth", [2, 32])
def test_times_equal_the_event_per_flag_model(queue_depth):
    chip = attrs.evolve(load_chip(), queue_depth=queue_depth, hbm_gb_per_s=5)
    finished = early = 0
    for seed in range(150):
        blocks = programs.random_programs(seed)
        if compare(blocks, chip):
            finished += 1
            early += any(
                op.kind == "wait" and programs.Op("set", op.args) not in ops[:i]
                for ops in blocks
                for i, op in enumerate(ops)
            )
    assert finished > 80 and early > 20


def test_times_hold_under_every_rule_of_the_memory_system():
    used = Counter()
    for seed in range(80):
        assert compare(spread_out(seed), CRAMPED, bypassing=(1, 2) if seed % 2 else (), used=used)
    limits = {"link", "L2", "HBM", "shared line", "shared line, past L2"}
    assert {rule for rule, count in used.items() if count > 10} == {
        *limits, "hit", "miss", "eviction", "write-back", "unaligned"
    }  # fmt: skip


@pytest.mark.parametrize(
    "fault",
    [
        {"l2_bytes": 8192, "l2_dirty_share": 0.125},  # it evicts too late
        {"l2_dirty_share": 0.5},  # it writes back too late
        {"l2_gb_per_s": 10},
        {"hbm_gb_per_s": 21},
        {"l2_miss_cycles": 149},
        {"hbm_latency_cycles": 154},
        {"same_line_cycles": 0},
        {"bypass_cycles": 0},
        {"bypass_least_bytes": 1},
        {"same_line_bypass_cycles": 0},
    ],
    ids=lambda fault: next(iter(fault)),
)
def test_a_fault_in_the_engines_memory_system_is_caught(fault):
    with pytest.raises(AssertionError):
        for seed in range(80):
            compare(spread_out(seed), CRAMPED, (1, 2) if seed % 2 else (), None, attrs.evolve(CRAMPED, **fault))


def test_times_hold_over_programs_longer_than_the_run_ahead():
    assert all(compare(programs.random_programs(seed, length=300, early_waits=False), load_chip()) for seed in range(4))


def test_a_wait_before_its_set_defers_the_effect():
    flag = ("MTE2", "V", 0)
    ops = [
        programs.Op("wait", flag),
        programs.Op("add", (64, 0, 0, 8)),
        programs.Op("load", (0, 0, 1, 32, 0, 0)),
        programs.Op("set", flag),
        programs.Op("barrier", ("ALL",)),
        programs.Op("store", (64, 32, 1, 32, 0, 0)),
    ]
    result, gm = programs.run([ops])
    assert kinds(result) == []
    assert np.array_equal(gm[8:16], 2 * np.arange(8))
