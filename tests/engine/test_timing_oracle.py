"""The engine computes most times directly. This model has a SimPy process for each pipe and an event for each flag."""

from collections import defaultdict

import numpy as np
import pytest
import simpy

import programs
from ascemu import host
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.timing.memory_system import MemorySystem
from support import kinds

PIPE_ORDER = {"V": 1, "MTE2": 4, "MTE3": 5}


class Model:
    """`work(line)` gives an instruction's cost and, for a transfer, its request to the memory system."""

    def __init__(self, chip, start, work):
        self.env, self.chip, self.work = simpy.Environment(start), chip, work
        self.memory = MemorySystem(chip)
        self.times = {}
        self.ends = []

    def turn(self, core, pipe):
        """Transfers that start in the same cycle are served last in it, in core and pipe order."""
        event = self.env.event()
        event._ok, event._value = True, None
        self.env.schedule(event, 2 + 8 * core + PIPE_ORDER[pipe])
        return event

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
                timing, request = self.work(line)
                free, end = start + timing.occupancy, start + timing.occupancy + timing.latency
                if request:
                    yield self.turn(core, name)
                    free, end, _ = self.memory.transfer(start, timing, *request)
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


def compare(blocks, chip):
    device = host.Device(chip, collect=True)
    result, _ = programs.run(blocks, device, auto_sync=False)
    trace, log = result.trace, result.run.log
    rows = {sites.location(row["site"]).line: row for block in trace for row in block.rows}
    addresses = {sites.location(entry["site"]).line: int(entry["address"]) for entry in log.entries}
    hangs = "deadlock" in kinds(result)

    def work(line):
        code = int(rows[line]["code"])
        operation = trace.operations[code]
        timing = operation.instruction.cost.timing(device.chip, operation.instruction, operation.addresses)
        return timing, line in addresses and (log.operand(code), addresses[line], True)

    model = Model(device.chip, trace.start, work)
    for core, ops in enumerate(blocks):
        model.env.process(model.scalar(core, ops))
    model.env.run()
    assert hangs == (len(model.ends) < len(blocks))
    assert model.times == {line: (rows[line]["start"], rows[line]["end"]) for line in model.times}
    if not hangs:
        assert len(model.times) == len(rows)
        assert model.ends == sorted(block.end for block in trace)
    return not hangs


@pytest.mark.parametrize("queue_depth", [2, 32])
def test_times_equal_the_event_per_flag_model(queue_depth, tmp_path):
    chip = tmp_path / "slow.toml"
    chip.write_text(f'format = 1\nbase = "Ascend910B1"\nqueue_depth = {queue_depth}\nhbm_gb_per_s = 5\n')
    chip = host.Device(chip).chip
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


def test_times_hold_over_programs_longer_than_the_run_ahead():
    assert all(
        compare(programs.random_programs(seed, length=300, early_waits=False), "Ascend910B1") for seed in range(4)
    )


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
