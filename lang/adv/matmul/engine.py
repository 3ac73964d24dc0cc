"""Multiplies tiles on one cube core. Every Matmul object that the core serves shares its memories."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import BT, FIX, L0A, L0B, L0C, L1, MTE1, MTE2, M, round_up
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.isa.costs import matmul_step_cycles
from ascemu.emulator.isa.instruction import Instruction
from ascemu.emulator.memory.tensor import Tensor
from ascemu.host.matmul_tiling.problem import ACCUMULATOR_BYTES, FRACTAL, QUANT_FACTOR_BYTES, WIDEST_FRACTAL, ceil_div
from ascemu.lang import cube
from ascemu.lang.adv.matmul.declarations import accumulator
from ascemu.lang.adv.matmul.enums import CubeFormat
from ascemu.lang.adv.matmul.inputs import Input
from ascemu.lang.adv.matmul.job import Job, ResultTile, Target
from ascemu.lang.adv.matmul.memories import Memories, view
from ascemu.lang.adv.matmul.outputs import store_tile
from ascemu.lang.memory.copy import DataCopyParams, data_copy
from ascemu.lang.memory.tensor import BaseTensor, LocalTensor

BIAS_UNIT_BYTES = 64
SELF_ORDERED_FRACTALS = 10
"""An Mmad of fewer fractals than this has not finished when the next one starts."""


class Engine:
    """The state of one cube core's Matmul work: what each buffer holds, and which flags are up."""

    def __init__(self, memories: Memories) -> None:
        self.memories = memories
        self.filled = memories.handoff(MTE2, MTE1, 4)
        self.loaded = memories.handoff(MTE1, M, 2)
        self.summed = memories.handoff(M, FIX, 2)
        self.factors_filled = memories.handoff(MTE2, FIX, 1)
        self.a, self.b = Input(memories, L0A, self.filled), Input(memories, L0B, self.filled)
        self.l0_guards = [memories.guard(M, MTE1) for _ in range(2)]
        self.l0c_guards = [memories.guard(FIX, M) for _ in range(2)]
        self.bias_guard, self.table_guard = memories.guard(MTE1, MTE2), memories.guard(M, MTE1)
        self.factors_guard, self.tscm_guard = memories.guard(FIX, MTE2), memories.guard(MTE1, MTE2)
        self.layout: Hashable = None
        self.bias_address = self.factors_address = self.l1_end = 0
        self.bias_key: Hashable = None
        self.steps = self.l0c_buffer = 0
        self.owner: object = None
        #: Whether L0C holds a tile of `owner` that has not been taken out.
        self.holding = False

    def _arrange(self, job: Job) -> None:
        """Divides L1 for `job`, once everything that uses the last division has finished."""
        plan = job.plan
        in_l1 = [isinstance(source.data, BaseTensor) and source.data.space == L1 for source in (job.a, job.b)]
        layout = (plan, *in_l1)
        if layout == self.layout:
            return
        self.a.forget()
        self.b.forget()
        for guard in (*self.l0_guards, *self.l0c_guards, self.bias_guard, self.factors_guard):
            guard.acquire()
        a, b = (
            0 if held else side.panels * side.panel_bytes for side, held in zip((plan.a, plan.b), in_l1, strict=True)
        )
        columns = round_up(plan.b.base, WIDEST_FRACTAL)
        region = self.memories.reserve(L1, a + b, columns * (ACCUMULATOR_BYTES + QUANT_FACTOR_BYTES))
        self.a.address, self.b.address, self.l1_end = region.start, region.start + a, region.end
        self.bias_address = region.start + a + b
        self.factors_address = self.bias_address + columns * ACCUMULATOR_BYTES
        self.layout, self.bias_key = layout, None
        self.l0c_buffer %= plan.l0c_buffers

    def _check_room(self, what: str, address: int, size_bytes: int) -> None:
        if address + size_bytes > self.l1_end:
            message = f"the panels of A and B leave no room in L1 for {size_bytes} bytes of {what}"
            raise Fault("capacity", message, "make depthA1 or depthB1 smaller")

    def _l0c(self, job: Job) -> LocalTensor:
        size = job.plan.tile_bytes
        start = self.memories.reserve(L0C, job.plan.l0c_buffers * size).start
        return self.memories.at(L0C, start + self.l0c_buffer * size, accumulator(job.dtype))

    def multiply(
        self,
        owner: object,
        job: Job,
        tile: ResultTile,
        accumulate: bool = False,
        into: LocalTensor | None = None,
        unit_flag: int = 0,
    ) -> None:
        """Sums `tile` in L0C, or in the user's L0C tensor `into`. `unit_flag` is that of the last Mmad."""
        if accumulate and into is None:
            self._check_owner(owner, "add to")
        self._arrange(job)
        if into is None:
            if not accumulate:
                self.l0c_buffer = (self.l0c_buffer + 1) % job.plan.l0c_buffers
            guard = self.l0c_guards[self.l0c_buffer]
            if unit_flag:  # that orders it after a Fixpipe that had the flag too
                guard.lower()
            else:
                guard.acquire()
            into, self.owner, self.holding = self._l0c(job), owner, True
        if job.skips(tile):
            return

        m, n = job.size(tile)
        mmad_m = 2 if m == 1 and job.a.format != CubeFormat.VECTOR else m
        mmad_n = _mmad_columns(job, n)
        small = (m // FRACTAL) * (n // FRACTAL) < SELF_ORDERED_FRACTALS
        turn = job.first_k * job.plan.a.step_k * job.plan.b.step_k % round_up(len(tile.depth), job.plan.a.step_k)
        steps = [*tile.depth[turn:], *tile.depth[:turn]]
        block = self.memories.block
        block.backlog.bookkeeping += block.chip.matmul_tile_cycles
        step_cycles = matmul_step_cycles(block.chip, job.whole_panels, job.constant_tiling)
        for step in steps:
            block.backlog.bookkeeping += step_cycles
            k = min(job.plan.base_k, job.k - step * job.plan.base_k)
            first = step == steps[0] and not accumulate
            bias = None
            if first and job.bias is not None and tile.depth[0] == 0:
                bias = self._load_bias(job, job.bias, tile.column, n, mmad_n)
            self._load_blocks(job, tile, step, (m, round_up(n, job.n_multiple), k))
            params = cube.MmadParams(
                m=mmad_m,
                n=mmad_n,
                k=k,
                unit_flag=unit_flag and (unit_flag if step == steps[-1] else 2),
                cmatrix_source=bias is not None,
                cmatrix_init_val=first and bias is None,
                k_direction_align=job.dtype is dtypes.float32 and not job.a.k_inner,
            )
            operands = (into, self.a.l0_tensor(job), self.b.l0_tensor(job))
            if job.b.sparse_index is not None:
                cube.mmad_with_sparse(*operands, params)
            else:
                cube.mmad(*operands, params)
            if small:
                self.memories.barrier(M)
            self.l0_guards[self.steps & 1].release(used=True)
            if bias is not None:
                self.table_guard.release(used=True)

    def _load_blocks(self, job: Job, tile: ResultTile, step: int, size: tuple[int, int, int]) -> None:
        """Brings the blocks of one Mmad into L0A and L0B. A block that is still there stays."""
        self.steps += 1
        self.l0_guards[self.steps & 1].acquire()
        wanted = (
            (self.a, job.a, job.plan.a, tile.row, size[0]),
            (self.b, job.b, job.plan.b, tile.column, size[1]),
        )
        for operand, source, side, outer, extent in wanted:
            if operand.l0_key != (key := (source.key, outer, step)):
                block = operand.fetch(job, outer, step)
                if side.l0_buffers == 1:
                    self.l0_guards[~self.steps & 1].acquire()
                operand.load(job, block, extent, size[2])
                operand.l0_key = key
        self.loaded.send()

    def _load_bias(self, job: Job, bias: BaseTensor, column: int, n: int, padded: int) -> BaseTensor:
        size, dtype = bias.dtype.sizeof(), accumulator(job.dtype)
        table = self.memories.at(BT, 0, dtype)
        key = (job.b.key, bias.address, column)
        if key != self.bias_key:
            address, room = self.bias_address, round_up(padded, FRACTAL) * ACCUMULATOR_BYTES
            if padded * ACCUMULATOR_BYTES > (capacity := self.memories.chip.bt_bytes):
                message = f"a bias of {padded} columns does not fit the {capacity} bytes of the bias table"
                raise Fault("capacity", message, "make baseN smaller")
            self._check_room("the bias", address, room)
            self.bias_guard.acquire()
            if padded > n:
                self.memories.fill(address, room)
            staged = self._copy_row(address, view(bias, bias.dtype, column * job.plan.b.base * size), bias.dtype, n)
            self.filled.send()
            self.table_guard.acquire()
            data_copy(table, staged, DataCopyParams(1, ceil_div(padded * size, BIAS_UNIT_BYTES), 0, 0))
            self.bias_guard.release(used=True)
            self.bias_key = key
        return table

    def _copy_row(self, address: int, row: BaseTensor, dtype: DataType, count: int) -> BaseTensor:
        """Copies exactly `count` elements to L1: the ND to NZ form reads nothing past them."""
        staged = self.memories.at(L1, address, dtype)
        data_copy(staged, row, cube.Nd2NzParams(1, 1, count, 0, count, 1, 1, 0))
        return staged

    def _check_owner(self, owner: object, verb: str) -> None:
        if self.owner is not owner:
            raise Fault(
                "bad-argument",
                f"L0C holds no tile of this Matmul object to {verb}"
                + ("" if self.owner is None else ": another product has taken its place"),
                "call iterate first, and take each tile out before another Matmul object runs",
            )

    def store(self, owner: object, job: Job, tile: ResultTile, target: Target, unit_flag: int = 0) -> None:
        """Takes the tile that `multiply` left in L0C to `target`."""
        self._check_owner(owner, "take out")
        self.holding = False
        if job.skips(tile):
            return
        factors = None
        if isinstance(target.quant, BaseTensor):
            base, n = job.plan.b.base, job.size(tile)[1]
            address, room = self.factors_address, round_up(n, max(FRACTAL, job.n_multiple)) * QUANT_FACTOR_BYTES
            self._check_room("quantisation factors", address, room)
            self.factors_guard.acquire()
            if n % FRACTAL or n % job.n_multiple:
                self.memories.fill(address, room)
            row = view(target.quant, dtypes.int32, tile.column * base * QUANT_FACTOR_BYTES)
            self._copy_row(address, row, dtypes.int32, 2 * n)
            self.factors_filled.send()
            factors = self.memories.at(L1, address, dtypes.uint64)
        if not unit_flag:
            self.summed.send()
        store_tile(job, tile, target, self._l0c(job), factors, unit_flag)
        guard = self.l0c_guards[self.l0c_buffer]
        guard.used = True
        if not unit_flag:
            guard.release()
        if factors is not None:
            self.factors_guard.release(used=True)

    def product(
        self, owner: object, jobs: list[Job], target: Target, unit_flag: bool, accumulate: bool = False
    ) -> None:
        """Stores the sum of `jobs`, which have one shape, tile by tile."""
        job = jobs[0]
        for index, tile in enumerate(job.tiles()):
            n = job.size(tile)[1]
            # The flags of columns that Mmad writes and Fixpipe leaves would stay up.
            same = ceil_div(_mmad_columns(job, n), FRACTAL) == ceil_div(round_up(n, job.n_multiple), FRACTAL)
            flagged = unit_flag and same and target.copy_out is None
            for term in jobs:
                last = flagged * (3 if term is jobs[-1] else 2)
                self.multiply(owner, term, tile, accumulate or term is not job, unit_flag=last)
            self.store(owner, job, tile, target if target.pitch else target.after(job, index), 3 * flagged)

    def fill_l1(self, copy: Instruction, tensors: Sequence[Tensor], arguments: Sequence[Any]) -> None:
        """Runs a vector core's copy into L1, after every earlier access to L1 and before every later one."""
        block = self.memories.block
        self.tscm_guard.used = True
        self.tscm_guard.acquire()
        self.memories.barrier(MTE2)
        block.issue(copy, block.site, tensors, *arguments)
        self.filled.send()

    def release(self, owner: object) -> None:
        """Gives up the tile that `owner` left in L0C."""
        self.holding = self.holding and self.owner is not owner

    def settle(self) -> None:
        """Puts what FIX does next behind every Mmad so far, and so behind every read of A and B."""
        self.summed.send()


def _mmad_columns(job: Job, n: int) -> int:
    """A narrow B that is transposed on its way to L0B arrives in whole squares, and Mmad must count them all."""
    squares = 256 // job.dtype.bits if job.dtype.bits < 16 and not job.b.k_inner else 1
    return round_up(round_up(n, job.n_multiple), squares)
