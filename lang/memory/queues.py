"""Queues and plain buffers."""

from collections.abc import Sequence
from typing import Annotated, Any

import attrs

from ascemu.emulator.block import Block
from ascemu.emulator.diagnostics.errors import Fault, NotEmulated
from ascemu.emulator.diagnostics.findings import WARNING, Detail
from ascemu.emulator.hardware.architecture import GM, UB, round_up
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.hardware.widths import U32, CType
from ascemu.emulator.library.queues import Pool, Queue
from ascemu.emulator.memory.tensor import FREED, MemoryRange, Tensor
from ascemu.lang.calling.expect import expect, member, whole
from ascemu.lang.calling.mistakes import mismatch
from ascemu.lang.calling.origin import here
from ascemu.lang.calling.positions import ROUTES, local_space, queue_events, space_of
from ascemu.lang.enums import TPosition
from ascemu.lang.memory.tensor import LocalTensor, tensor_in, tensor_within

__all__ = ["TBuf", "TQue", "TQueBind", "TQueConfig"]


@attrs.frozen
class TQueConfig:
    """What a queue is told at compile time. A length or a number other than 0 is a promise about `init_buffer`."""

    nd2nz: bool = False
    nz2nd: bool = False
    scm_block_group: bool = False
    buffer_len: U32 = 0
    buffer_number: U32 = 0
    consumer_size: U32 = 0
    consumer: Annotated[Sequence[TPosition], CType("TPosition", length=8)] = ()
    enable_static_evt_id: bool = False
    enable_loop_queue: bool = False


_CONFIGS = [TQueConfig(bool(mask & 1), bool(mask & 2), bool(mask & 4)) for mask in range(8)]


class TQueBind:
    """Buffers that pass from the pipe that fills them at `src` to the one that empties them at `dst`.

    `depth` bounds how many are enqueued at once. `mask` is a TQueConfig, or its first three fields as bits.
    """

    def __init__(
        self,
        src: TPosition = TPosition.VECIN,
        dst: TPosition = TPosition.VECIN,
        depth: int = 0,
        mask: int | TQueConfig = 0,
    ) -> None:
        src, dst = member("TQueBind", "src", src, TPosition), member("TQueBind", "dst", dst, TPosition)
        depth = whole(type(self).__name__, "depth", depth)
        if depth < 0:
            raise Fault("bad-argument", f"a queue's depth is 0 or more, not {depth}")
        if not isinstance(mask, TQueConfig):
            mask = whole(type(self).__name__, "mask", mask)
            mask = _CONFIGS[mask & 7]
        if mask.enable_loop_queue:
            raise NotEmulated("TQueConfig.enableLoopQueue", "it is reserved; free a tensor to the queue that gave it")
        space, filled, freed = queue_events(src, dst)
        self.space = space
        self.config = mask
        self.in_tscm = dst is TPosition.TSCM
        self._queue = Queue(dst if space_of(dst) == space else src, space, filled, freed, depth)

    def _open(self, block: Block, pool: Pool, ranges: Sequence[tuple[int, int]], site: int) -> None:
        config, count, length = self.config, len(ranges), ranges[0][1] - ranges[0][0]
        if config.nd2nz or config.nz2nd:
            message = "this chip ignores a queue's nd2nz and nz2nd: no format is converted"
            block.report("bad-argument", WARNING, (site,), Detail(message, "give DataCopy an Nd2NzParams instead"))
        if config.buffer_number not in (0, count) or round_up(config.buffer_len) not in (0, length):
            message = (
                f"InitBuffer makes {count} buffers of {length} bytes, where the TQueConfig has bufferNumber "
                f"{config.buffer_number} and bufferLen {config.buffer_len}. With a bufferNumber of 1 only one is used"
            )
            block.report("bad-argument", WARNING, (site,), Detail(message, "make them agree, or leave the fields 0"))
        self._queue.open(block, pool, ranges[:1] if config.buffer_number == 1 else ranges, site)

    def alloc_tensor(self, dtype: DataType | LocalTensor | None = None, *, tensor: LocalTensor | None = None) -> Any:
        """A tensor in a free buffer. A queue of depth 0 is given the tensor to point there instead."""
        block, site = here()
        if isinstance(dtype, DataType) and self._queue.depth:
            return tensor_in(self._queue.alloc(block, site), dtype, site)
        tensor = self._in_place("AllocTensor", tensor or dtype)
        slot = self._queue.alloc(block, site)
        tensor.point(slot, tensor.dtype, slot.start, slot.end, site, tensor.root)
        return None

    def enque(
        self, tensor: LocalTensor, src_user_pos: TPosition | None = None, dst_user_pos: TPosition | None = None
    ) -> bool:
        """With two positions, the event is that of a queue between them."""
        block, site = here()
        if not isinstance(tensor, Tensor):
            raise mismatch("enque", "tensor", LocalTensor, tensor)
        event = -1 if src_user_pos is None else _user_event(src_user_pos, dst_user_pos)
        self._queue.enque(block, tensor.buffer, site, event)
        return True

    def deque(
        self,
        dtype: DataType | LocalTensor | None = None,
        src_user_pos: TPosition | None = None,
        dst_user_pos: TPosition | None = None,
        *,
        tensor: LocalTensor | None = None,
    ) -> Any:
        block, site = here()
        if isinstance(dtype, DataType) and self._queue.depth:
            event = -1 if src_user_pos is None else _user_event(src_user_pos, dst_user_pos)
            return tensor_in(self._queue.deque(block, site, event), dtype, site)
        self._queue.deque_in_place(block, self._in_place("DeQue", tensor or dtype).buffer, site)
        return None

    def free_tensor(self, tensor: LocalTensor) -> None:
        block, site = here()
        if not isinstance(tensor, Tensor):
            raise mismatch("free_tensor", "tensor", LocalTensor, tensor)
        self._queue.free(block, tensor.buffer, site)

    def free_all_event(self) -> None:
        block, site = here()
        self._queue.free_all_events(block, site)

    def get_tensor_count_in_que(self) -> int:
        return len(self._queue.queued)

    def has_tensor_in_que(self) -> bool:
        return bool(self._queue.queued)

    def vacant_in_que(self) -> bool:
        return len(self._queue.queued) < self._queue.depth

    def has_idle_buffer(self) -> bool:
        return any(slot.state == FREED for slot in self._queue.slots)

    def init_buf_handle(self, *args: object, **kwargs: object) -> None:
        raise NotEmulated("TQueBind.init_buf_handle", "use TBufPool, or TPipe.init_buffer_at for addresses of your own")

    def init_start_buf_handle(self, *args: object, **kwargs: object) -> None:
        raise NotEmulated("TQueBind.init_start_buf_handle", "use TBufPool or TPipe.init_buffer_at")

    def _in_place(self, call: str, tensor: object) -> LocalTensor:
        if self._queue.depth and not isinstance(tensor, LocalTensor):
            raise mismatch(call, "dtype", DataType, tensor)
        if self._queue.depth or not isinstance(tensor, LocalTensor):
            needs = "an element type" if self._queue.depth else "the tensor itself"
            raise Fault("queue-misuse", f"{call} on a queue of depth {self._queue.depth} takes {needs}")
        return tensor


def _user_event(src: TPosition, dst: TPosition | None) -> int:
    if dst is None or {space_of(src), space_of(dst)} - {GM, UB}:
        raise Fault("bad-argument", "EnQue and DeQue take two positions out of GM, VECIN, VECOUT and VECCALC")
    return queue_events(src, dst)[1]


class TQue(TQueBind):
    """A queue whose events follow from its position, whatever it is really used for."""

    def __init__(self, pos: TPosition = TPosition.VECIN, depth: int = 1, mask: int | TQueConfig = 0) -> None:
        pos = member("TQue", "pos", pos, TPosition)
        if pos not in ROUTES:
            raise Fault("bad-argument", f"this chip has no queue at {pos.name}")
        super().__init__(*ROUTES[pos], depth, mask)
        self._queue.position = pos


class TBuf:
    """One buffer, with no events."""

    def __init__(self, pos: TPosition = TPosition.VECCALC) -> None:
        self.space = local_space(member("TBuf", "pos", pos, TPosition))
        self._position = pos
        self._buffer: MemoryRange | None = None

    def _open(self, block: Block, pool: Pool, ranges: Sequence[tuple[int, int]], site: int) -> None:
        ((start, end),) = ranges
        self._buffer = MemoryRange(self.space, start, end, site, position=self._position)
        pool.adopt(block, [self._buffer])

    def get(self, dtype: DataType, len: int | None = None, shape: Sequence[int] | None = None) -> LocalTensor:
        """A tensor over the buffer, or over its first `len` elements."""
        block, site = here()
        if isinstance(len, Sequence):
            len, shape = None, len
        buffer = self._opened()
        if not isinstance(dtype, DataType):
            raise mismatch("get", "dtype", DataType, dtype)
        if len is None:
            tensor = tensor_in(buffer, dtype, site)
        else:
            tensor = tensor_within(block, buffer, dtype, 0, whole("get", "len", len), site)
        if shape is not None:
            tensor.shape = tuple(shape)
        return tensor

    def get_with_offset(self, size: int, buf_offset: int, dtype: DataType) -> LocalTensor:
        """A tensor of `size` elements, `buf_offset` bytes into the buffer."""
        block, site = here()
        size, offset = whole("get_with_offset", "size", size), whole("get_with_offset", "buf_offset", buf_offset)
        dtype = expect("get_with_offset", "dtype", dtype, DataType)
        return tensor_within(block, self._opened(), dtype, offset, size, site)

    def alloc_tensor(self, dtype: DataType) -> LocalTensor:
        """The same as `get`: the buffer is always there."""
        return self.get(dtype)

    def deque(self, dtype: DataType) -> LocalTensor:
        """The same as `get`: it waits for nothing."""
        return self.get(dtype)

    def enque(self, tensor: LocalTensor) -> None:
        """With no events there is nothing to signal, so this only checks whose tensor it is."""
        self._check_own("EnQue", tensor)

    def free_tensor(self, tensor: LocalTensor) -> None:
        """Likewise."""
        self._check_own("FreeTensor", tensor)

    def _check_own(self, call: str, tensor: LocalTensor) -> None:
        block, site = here()
        if expect(call, "tensor", tensor, LocalTensor).buffer is not self._opened():
            message = f"{call} on a TBuf does nothing, and is given a tensor that is not from this TBuf"
            block.report("queue-misuse", WARNING, (site, tensor.root), Detail(message, "call it on the tensor's owner"))

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and hasattr(TQueBind, name):
            raise NotEmulated(f"TBuf.{name}", "a TBuf has no events; use a TQue")
        raise AttributeError(f"TBuf has no attribute {name!r}")

    def _opened(self) -> MemoryRange:
        if self._buffer is None:
            raise Fault("queue-misuse", "this TBuf has no memory", "call InitBuffer on it first")
        return self._buffer
