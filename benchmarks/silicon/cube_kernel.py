"""The matrix product that the `mmbasic` and `mmlib` cases run with different settings."""

import itertools
from collections.abc import Sequence
from typing import Literal

import attrs

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.isa.costs import matmul_step_cycles
from ascemu.lang.calling.origin import here
from silicon.workload import Workload

E = asc.HardEvent
HALF = asc.float16
STEP = 64  # of K for each Mmad


class Stage:
    """One operand's slots in L1. A slot holds a chunk of `steps` steps of K, and has a flag each way."""

    def __init__(self, gm: asc.GlobalTensor, side: int, steps: int, slots: int, address: int, first_id: int) -> None:
        self.gm, self.side, self.steps = gm, side, steps
        self.slots = [asc.LocalTensor(HALF, asc.TPosition.A1, address + n * 0x20000, 0x10000) for n in range(slots)]
        self.ids = range(first_id, first_id + slots)
        self.first = self.height = 0

    def fetch(self, chunk: int) -> None:
        depth, slot = self.steps * STEP, chunk % len(self.slots)
        if chunk * depth < self.side:
            rows = asc.Nd2NzParams(1, self.height, depth, 0, self.side, -(-self.height // 16) * 16, 1, 0)
            asc.wait_flag(E.MTE1_MTE2, self.ids[slot])
            asc.data_copy(self.slots[slot], self.gm[self.first * self.side + chunk * depth :], rows)
            asc.set_flag(E.MTE2_MTE1, self.ids[slot])

    def open(self, step: int) -> tuple[asc.LocalTensor, int]:
        """The slot that holds a step, and how far along K the step lies in it."""
        chunk, within = divmod(step, self.steps)
        if not within:
            asc.wait_flag(E.MTE2_MTE1, self.ids[chunk % len(self.slots)])
        return self.slots[chunk % len(self.slots)], within * STEP

    def close(self, step: int) -> None:
        if (step + 1) % self.steps == 0:
            asc.set_flag(E.MTE1_MTE2, self.ids[step // self.steps % len(self.slots)])

    def refill(self, step: int) -> None:
        if step == 0 and len(self.slots) > 1:
            self.fetch(1)
        if (step + 1) % self.steps == 0:
            self.fetch(step // self.steps + len(self.slots))


@attrs.frozen(kw_only=True)
class Matmul(Workload):
    """C = A B, with B stored transposed. In each pass a core takes one rectangle of `part` rows and columns of C.

    With a `template` the scalar unit is charged the bookkeeping of a Matmul object, as `asc.adv.Matmul` charges it.
    """

    part: tuple[int, int] = (2048, 1536)
    passes: int = 1
    tile: tuple[int, int] = (128, 256)
    steps: tuple[int, int] = (8, 4)  # in a chunk of A, and of B
    slots: int = 2
    unit_flag: bool = True
    template: Literal["", "norm", "mdl", "constant"] = ""
    cores: int = 24
    side: int = 8192

    kernel_type = host.KernelType.AIC_ONLY

    def buffers(self) -> Sequence[tuple[int, DataType]]:
        return [(self.side**2, HALF)] * 3

    def tiles(self) -> list[tuple[int, int, int]]:
        """This core's tiles as row, column and width. Rows are the inner loop. A share has some of each width."""
        (height, width), pass_rows = self.part, self.side // self.passes
        across, down = divmod(asc.get_block_idx(), pass_rows // height)
        columns = range(self.side)[across * width : (across + 1) * width]
        tiles = [
            (top + down * height + row, column, min(self.tile[1], columns.stop - column))
            for top in range(0, self.side, pass_rows)
            for column in columns[:: self.tile[1]]
            for row in range(0, height, self.tile[0])
        ]
        by_width = [list(alike) for _, alike in itertools.groupby(tiles, lambda tile: tile[2])]
        return [tile for alike in by_width for tile in alike[: self.portion(len(alike))]]

    def kernel(self, a: asc.GlobalTensor, b: asc.GlobalTensor, c: asc.GlobalTensor) -> None:
        left = Stage(a, self.side, self.steps[0], self.slots, 0, 0)
        right = Stage(b, self.side, self.steps[1], self.slots, 0x40000, 2)
        result = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, 0x8000)
        free = [(E.M_MTE1, 0), (E.M_MTE1, 1), *itertools.product([E.MTE1_MTE2], [*left.ids, *right.ids])]
        free += [] if self.unit_flag else [(E.FIX_M, 0)]
        for flag in free:
            asc.set_flag(*flag)
        for row, column, width in self.tiles():
            left.first, left.height, right.first, right.height = row, self.tile[0], column, width
            left.fetch(0)
            right.fetch(0)
            if not self.unit_flag:
                asc.wait_flag(E.FIX_M, 0)
            self._multiply(result, left, right)
            if not self.unit_flag:
                asc.set_flag(E.M_FIX, 0)
                asc.wait_flag(E.M_FIX, 0)
            store = asc.FixpipeParamsV220(width, left.height, left.height, self.side, asc.QuantModes.F322F16)
            store.unit_flag = 3 * self.unit_flag
            asc.fixpipe(c[row * self.side + column :], result, store)
            if not self.unit_flag:
                asc.set_flag(E.FIX_M, 0)
        for flag in free:
            asc.wait_flag(*flag)

    def _multiply(self, result: asc.LocalTensor, left: Stage, right: Stage) -> None:
        m, n, steps = left.height, -(-right.height // 16) * 16, self.side // STEP
        l0a = [asc.LocalTensor(HALF, asc.TPosition.A2, slot * 0x8000, 0x4000) for slot in range(2)]
        l0b = [asc.LocalTensor(HALF, asc.TPosition.B2, slot * 0x8000, 0x4000) for slot in range(2)]
        stripes = [[slot[k * n :] for k in range(0, STEP, 16)] for slot in l0b]
        window = asc.LoadData3DParamsV2(l1_w=m, channel_size=left.steps * STEP, m_extension=m, k_extension=STEP)
        stripe, product = asc.LoadData2DParams(0, n // 16, 1), asc.MmadParams(m, n, STEP)
        block, step_cycles = here()[0], 0
        if self.template:
            block.backlog.bookkeeping += block.chip.matmul_tile_cycles
            step_cycles = matmul_step_cycles(block.chip, self.template != "norm", self.template == "constant")
        for step in range(steps):
            block.backlog.bookkeeping += step_cycles
            slot = step % 2
            asc.wait_flag(E.M_MTE1, slot)
            (a, window.k_start_pt), (b, k) = left.open(step), right.open(step)
            asc.load_data(l0a[slot], a, window)
            for index, target in enumerate(stripes[slot]):
                asc.load_data(target, b[(k + 16 * index) * n :], stripe)
            left.close(step)
            right.close(step)
            asc.set_flag(E.MTE1_M, slot)
            asc.wait_flag(E.MTE1_M, slot)
            product.cmatrix_init_val = step == 0
            product.unit_flag = (2 + (step == steps - 1)) * self.unit_flag
            asc.mmad(result, l0a[slot], l0b[slot], product)
            asc.set_flag(E.M_MTE1, slot)
            right.refill(step)
            left.refill(step)
