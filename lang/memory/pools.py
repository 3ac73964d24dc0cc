"""TPipe and TBufPool, which give queues and buffers their memory."""

from collections.abc import Sequence

from ascemu.emulator.block import Block
from ascemu.emulator.checks.narrowing import UINT8, narrow
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.diagnostics.findings import ERROR, WARNING, Detail
from ascemu.emulator.hardware.architecture import SPACE_NAMES, UB, round_up
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.library import queues
from ascemu.emulator.memory.tensor import MemoryRange
from ascemu.lang.calling.events import flag_of
from ascemu.lang.calling.expect import expect, member, whole
from ascemu.lang.calling.origin import here
from ascemu.lang.calling.positions import local_space
from ascemu.lang.enums import HardEvent, TPosition
from ascemu.lang.memory.queues import TBuf, TQueBind
from ascemu.lang.memory.spill import Spilling
from ascemu.lang.memory.tensor import LocalTensor, tensor_in

__all__ = ["TBufPool", "TPipe", "get_tpipe_ptr", "pop_stack_buffer"]

Ranges = list[tuple[int, int]]
_MESSAGE_BYTES = 128  # for one message to the cube core


class _Allocator:
    _pool: queues.Pool | None = None

    def init_buffer(
        self,
        que: TQueBind | TBuf | None = None,
        num: int | None = None,
        len: int | None = None,
        *,
        buf: TBuf | None = None,
    ) -> bool:
        """Gives a queue `num` buffers of `len` bytes, or a TBuf its one length."""
        block, site = here()
        target = que or buf
        if isinstance(target, TBuf) and (num is None) != (len is None):
            num, len = 1, len if num is None else num
        elif not isinstance(target, TQueBind):
            num = None
        if target is None or num is None or len is None:
            raise Fault(
                "bad-argument", "init_buffer takes a queue, a buffer count and a length, or a TBuf and a length"
            )
        num = narrow(block, site, "InitBuffer", "num", whole("init_buffer", "num", num), UINT8)
        target._open(
            block, self._opened(), self._carve(block, target, num, whole("init_buffer", "len", len), site), site
        )
        return True

    def _carve(self, block: Block, target: TQueBind | TBuf, count: int, size_bytes: int, site: int) -> Ranges:
        raise NotImplementedError

    def init_buffer_at(self, que: TQueBind | TBuf, ranges: Sequence[tuple[int, int]]) -> bool:
        """Gives a queue or a TBuf a buffer at each (address, length in bytes) of the caller's choice."""
        block, site = here()
        bounds = [(int(address), int(address) + round_up(int(length))) for address, length in ranges]
        for start, end in bounds:
            if not 0 <= start <= end <= block.chip.capacity(que.space):
                raise Fault("capacity", f"bytes [{start}, {end}) lie outside {SPACE_NAMES[que.space]}")
        que._open(block, self._opened(), bounds, site)
        return True

    def init_buf_pool(self, buf_pool: "TBufPool", len: int = 0, share_buf: "TBufPool | None" = None) -> bool:
        """Gives a pool `len` bytes of its own, or the same bytes as `share_buf`."""
        (block, site), space = here(), expect("init_buf_pool", "buf_pool", buf_pool, TBufPool)._space
        size_bytes, parent = round_up(whole("init_buf_pool", "len", len)), self._opened()
        if share_buf is None:
            start = parent.reserve(block, space, size_bytes)
            end = start + size_bytes
        else:
            start, end = expect("init_buf_pool", "share_buf", share_buf, TBufPool)._opened().ranges.get(space, (0, 0))
            if size_bytes > end - start:
                raise Fault("capacity", f"a pool of {size_bytes} bytes cannot share one of {end - start}")
        buf_pool._place(block, start, end, size_bytes, site)
        return True

    def reset(self) -> None:
        """Takes back every buffer. It waits for their free events, but is no barrier."""
        self._opened().reset(*here())

    def _opened(self) -> queues.Pool:
        if self._pool is None:
            raise Fault("queue-misuse", "this TBufPool has no memory", "call InitBufPool on it first")
        return self._pool


class TBufPool(_Allocator):
    """Part of a memory, from which up to `buf_id_size` buffers are made and taken back together."""

    def __init__(self, pos: TPosition = TPosition.VECCALC, buf_id_size: int = 4) -> None:
        self._space = local_space(member("TBufPool", "pos", pos, TPosition))
        self._max_buffers = whole("TBufPool", "buf_id_size", buf_id_size)
        self._promised = 0  # where it was said to end. One that shares another's bytes really has all of them
        self._moved_at = 0  # the Reset that moved it

    def _place(self, block: Block, start: int, end: int, size_bytes: int, site: int) -> None:
        pool = self._pool = queues.Pool("this TBufPool", {self._space: (start, end)}, self._max_buffers)
        self._promised, self._moved_at = start + size_bytes, 0
        queues.RootPool.of(block).pools.append(pool)
        block.at_exit.append(lambda: pool.reset(block, site))

    def _carve(self, block: Block, target: TQueBind | TBuf, count: int, size_bytes: int, site: int) -> Ranges:
        if isinstance(target, TQueBind) and not target._queue.depth:
            raise Fault("queue-misuse", "a TBufPool gives a queue of depth 0 no event ids", "take it from the TPipe")
        ranges = self._opened().carve(block, target.space, count, size_bytes)
        if self._moved_at:
            message = f"Reset leaves a TBufPool at address 0, so this buffer lands at {ranges[0][0]}, outside the pool"
            repair = "give the pool its place again with InitBufPool, sharing a pool that is never reset"
            block.report("queue-misuse", ERROR, (site, self._moved_at), Detail(message, repair))
        elif ranges[-1][1] > self._promised:
            message = f"this TBufPool is {ranges[-1][1] - self._promised} bytes over its length, in the one it shares"
            block.report("capacity", WARNING, (site,), Detail(message, "give InitBufPool the greater length"))
        return ranges

    def reset(self) -> None:
        """Takes back every buffer, after waiting for their free events. The pool forgets where it started."""
        block, site = here()
        super().reset()
        start, end = self._opened().ranges[self._space]
        if start:
            self._place(block, 0, end - start, end - start, site)
            self._moved_at = site

    def _end(self) -> None:
        """C++'s destructor."""
        if self._pool is not None:
            self._pool.drain(*here())


class _Handles:
    def __init__(self) -> None:
        self.of: dict[queues.RootPool, TPipe] = {}


class TPipe(_Allocator, Spilling):
    """Owns a core's local memories and event ids until it is destroyed, at the latest when the kernel ends."""

    _pool: queues.RootPool

    def __init__(self) -> None:
        block, site = here()
        self._pool = queues.RootPool(block, site)
        block.state(_Handles).of[self._pool] = self

    def _carve(self, block: Block, target: TQueBind | TBuf, count: int, size_bytes: int, site: int) -> Ranges:
        return self._pool.carve(block, target.space, count, size_bytes, isinstance(target, TQueBind) and target.in_tscm)

    def init(self) -> None:
        """Starts afresh after `destroy`. It waits for nothing, and leaves the mask and the atomic mode."""
        self._pool.init(*here())

    def destroy(self) -> None:
        """Waits for the queues' free events and then for every pipe. Tensors stay usable."""
        self._pool.destroy(*here())

    def destroy_without_pipe_all(self) -> None:
        """As `destroy`, without the barrier."""
        self._pool.destroy(*here(), barrier=False)

    def _end(self) -> None:
        """C++'s destructor."""
        self._pool.end(*here())

    def alloc_event_id(self, event: HardEvent = HardEvent.V_S) -> int:
        (block, site), key = here(), flag_of("alloc_event_id", event, 0)
        self._pool.check_presets(block, key, site)
        return self._pool.take_id(block, key) & 7

    def fetch_event_id(self, event: HardEvent = HardEvent.V_S) -> int:
        """The id that `alloc_event_id` would give, without taking it."""
        return self._pool.peek_id(here()[0], flag_of("fetch_event_id", event, 0)) & 7

    def release_event_id(self, id: int, event: HardEvent = HardEvent.V_S) -> None:
        self._pool.release_id(flag_of("release_event_id", event, id))

    def get_base_addr(self, logic_pos: TPosition = TPosition.VECIN) -> int:
        """Where a position's memory starts, in the addresses of `get_phy_addr`."""
        return self._pool.ranges[local_space(logic_pos)][0]


def get_tpipe_ptr() -> TPipe:
    block = here()[0]
    return block.state(_Handles).of[queues.RootPool.of(block)]


def pop_stack_buffer(dtype: DataType, position: TPosition = TPosition.VECCALC) -> LocalTensor:
    """A tensor over all of a memory that the TPipe has not given out, less what the library keeps at the top of UB."""
    block, site = here()
    expect("pop_stack_buffer", "dtype", dtype, DataType)
    space, pipe = local_space(position), queues.RootPool.of(block)
    start, end = pipe.next[space], pipe.ranges[space][1] - (_MESSAGE_BYTES if space == UB else 0)
    return tensor_in(MemoryRange(space, start, max(start, end), site, position=position), dtype, site)
