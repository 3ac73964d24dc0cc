"""Deleting each sync of each shipped kernel in turn gives a race exactly when the oracle says so.

A kernel's trace is replayed as a straight-line program, so that a queue's flags can be deleted one by one too.
"""

import numpy as np
import pytest

import oracle
from ascemu import host
from ascemu.emulator import trace
from ascemu.emulator.diagnostics import sites
from ascemu.emulator.hardware.architecture import ALL, GM, PIPE_NAMES, UB, S, V, flag_parts
from ascemu.emulator.hardware.dtypes import DataType, uint8
from ascemu.emulator.isa.instruction import Flow, Instruction
from ascemu.emulator.memory.tensor import MemoryRange, Tensor
from ascemu.emulator.state.registers import Atomic
from ascemu.emulator.sync.cross_core import Message
from ascemu.emulator.timing.pipes import Signal
from ascemu.host import settings
from programs import byte_range
from shipped import SMALL_RUNS
from support import kinds


def byte_set(operand, address):
    return sum(byte_range(address + int(start), int(end - start)) for start, end in zip(*operand.runs, strict=True))


class Recording:
    """A launch as the oracle's steps, and what is needed to issue each of them again."""

    def __init__(self, launch):
        self.launch = launch
        log = launch.run.log
        self.gm = {(e["block"], e["seq"]): e for e in log.entries}
        sizes = [allocation.size_bytes for allocation in log.allocations.values()]
        self.offsets = dict(zip(log.allocations, np.cumsum([0, *sizes]).tolist(), strict=False))
        self.gm_bytes = sum(sizes)
        self.places = {(b.index, int(seq)): (b.index, i) for b in launch.trace for i, seq in enumerate(b.rows["seq"])}
        self.joins = {(block, seq): sources for sources, block, seq in launch.trace.joins}
        self.plans = {}
        self.blocks = [[self.step(block, i, row) for i, row in enumerate(block.rows)] for block in launch.trace]

    def step(self, block, index, row):
        operation = self.launch.trace.operations[row["code"]]
        pipe, kind = PIPE_NAMES[operation.pipe], operation.kind
        self.plans[block.index, index] = operation, None
        if kind == trace.WAIT:
            return oracle.Step("wait", pipe, (self.places[block.index, row["extra"]],))
        if kind == trace.CROSS_WAIT:
            return oracle.Step("receive", pipe, tuple(map(self.places.get, self.joins[block.index, row["seq"]])))
        if kind != trace.WORK:
            name = {trace.SET: "set", trace.CROSS_SET: "send", trace.BARRIER: "barrier"}[kind]
            return oracle.Step(name, PIPE_NAMES[operation.flag] if kind == trace.BARRIER else pipe)
        if operation.size_bytes:
            touched = {UB: byte_range(int(row["extra"]), operation.size_bytes)}
            self.plans[block.index, index] = operation, int(row["extra"])
            return oracle.Step("work", "S", (), *(({}, touched) if operation.name == "SetValue" else (touched, {})))
        if operation.pipe == S:  # scalar time, and reads of a tiling that nothing writes
            return oracle.Step("work", "S")
        plan, addresses, reads, writes, atomic = operation.instruction, list(operation.addresses), {}, {}, False
        if plan.gm >= 0:
            entry = self.gm[block.index, row["seq"]]
            start = self.launch.run.log.allocations[entry["allocation"]].start
            addresses[plan.gm], atomic = (
                int(entry["address"]) - start + self.offsets[entry["allocation"]],
                entry["kind"] == 2,
            )
        for operand, address in zip(plan.operands, addresses, strict=True):
            side, memory = writes if operand.writes else reads, operand.space or "GM"
            side[memory] = side.get(memory, 0) | byte_set(operand, address)
        ordered = plan.ordered or (plan.pipe == V and self.launch.trace.auto_sync)
        bare = Instruction(plan.name, plan.pipe, plan.operands, print, plan.cost, Flow.ANY, ordered=ordered)
        self.plans[block.index, index] = bare, addresses
        return oracle.Step("work", pipe, (), reads, writes, ordered, atomic)

    def syncs(self):
        """The waits and barriers of each kind of core's first block."""
        firsts = {block.kind: block.index for block in reversed(self.launch.trace.blocks)}.values()
        return [
            (b, i)
            for b in firsts
            for i, step in enumerate(self.blocks[b])
            if step.kind in ("wait", "barrier", "receive")
        ]

    def without(self, place):
        blocks = [list(steps) for steps in self.blocks]
        if place:
            blocks[place[0]][place[1]] = oracle.Step("work", "S")
        return blocks

    def races(self, blocks):
        """Whether the engine finds a race in these steps."""
        device = host.Device(collect=True, timing_only=True)
        memory = device.machine.gm.allocate(self.gm_bytes + 4096, 0)
        site, sent, posted = sites.caller(), {}, {}

        def tensor(space, address, dtype=uint8):
            buffer = memory if space == GM else MemoryRange(space, 0, device.chip.capacity(space), site)
            made = Tensor()
            made.bind(buffer, dtype, buffer.start + address, buffer.end, site, site)
            return made

        def post(place):
            return posted.setdefault(place, device.machine.env.event())

        def kernel(block):
            for index, step in enumerate(blocks[block.index]):
                plan, addresses = self.plans[block.index, index]
                if step.kind == "set":
                    block.raise_signal(
                        sent.setdefault((block.index, index), Signal()), plan.pipe, trace.SET_CODES + plan.flag, site
                    )
                elif step.kind == "wait":
                    signal = sent.setdefault(step.link[0], Signal())
                    block.await_signal(signal, flag_parts(plan.flag)[1], trace.WAIT_CODES + plan.flag, site)
                elif step.kind == "barrier":
                    block.barrier(ALL if step.pipe == "ALL" else plan.pipe, site)
                elif step.kind == "send":
                    post((block.index, index)).succeed(Message(block, plan.pipe, "send", site))
                elif step.kind == "receive":
                    for source in step.link:
                        block.catch_up()
                        with block.waiting_row("receive", 0, site):
                            block.sleep(post(source), str, site)
                        post(source).value.receive(block, "receive", site)
                elif step.pipe != "S":
                    block.registers.atomic = Atomic(np.add, uint8) if step.atomic else None
                    block.issue(
                        plan, site, [tensor(o.space, at) for o, at in zip(plan.operands, addresses, strict=True)]
                    )
                elif step.reads or step.writes:
                    element = tensor(UB, addresses, DataType(f"int{8 * plan.size_bytes}"))
                    block.scalar.write(element, 0, 0, site) if step.writes else block.scalar.read(element, 0, site)

        run = self.launch.run
        host.Launch(
            device.default_stream, "replay", kernel, run.block_dim, kernel_type=run.kernel_type, auto_sync=False
        )
        device.synchronize()
        assert "deadlock" not in kinds(device)
        return bool({"race", "cross-core-race"} & set(kinds(device)))


@pytest.mark.parametrize("name", SMALL_RUNS)
def test_each_sync_is_needed_exactly_when_the_oracle_says(name):
    with settings.applied(settings.Settings()), host.Device() as device:
        SMALL_RUNS[name]()
    needed = 0
    for launch in device.launches:
        recording = Recording(launch)
        pairs = oracle.conflicts(recording.blocks)
        for place in [None, *recording.syncs()]:
            blocks = recording.without(place)
            expected = bool(oracle.races(blocks, pairs))
            assert recording.races(blocks) == expected, place
            assert place or not expected
            needed += expected
    assert needed > 0
