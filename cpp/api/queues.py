"""Queues of depth 0, the handles of buffers, and pools that a kernel writes for itself."""

from ascemu import lang
from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.memory.tensor import MemoryRange
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.tensor import tensor_in


class _Handmade:
    """For each queue that a user's own pool is furnishing: how many buffers it wants, and those that it has."""

    def __init__(self) -> None:
        self.wanted: dict[object, tuple[int, dict[int, tuple[int, int]]]] = {}


def expect_buffers(target: lang.TQueBind | lang.TBuf, count: int) -> None:
    here()[0].state(_Handmade).wanted[target] = (count, {})


def place_buffer(target: lang.TQueBind | lang.TBuf, pool: lang.TBufPool, index: int, address: int, length: int) -> None:
    count, placed = here()[0].state(_Handmade).wanted.get(target, (1, {}))
    placed[index] = (address, length)
    if len(placed) == count:
        pool.init_buffer_at(target, [placed[index] for index in sorted(placed)])


def start_of(pool: lang.TBufPool) -> int:
    return min(pool._opened().ranges.values())[0]


def alloc_in_place(queue: lang.TQueBind, dtype: lang.DataType) -> lang.LocalTensor:
    tensor = lang.LocalTensor(dtype)
    queue.alloc_tensor(tensor)
    return tensor


class _BufferHandles:
    """The buffers whose handles a block has asked for. A handle is a place in this list, counted from 1."""

    def __init__(self) -> None:
        self.buffers: list[MemoryRange] = []


def handle_of(tensor: lang.LocalTensor) -> int:
    buffers = here()[0].state(_BufferHandles).buffers
    if tensor.buffer not in buffers:
        buffers.append(tensor.buffer)
    return buffers.index(tensor.buffer) + 1


def tensor_of(handle: int) -> lang.LocalTensor:
    block, site = here()
    buffers = block.state(_BufferHandles).buffers
    if not 0 < handle <= len(buffers):
        raise Fault(
            "queue-misuse", f"{handle:#x} is not the handle of a buffer", "take it from GetBufferHandle or DeQue"
        )
    return tensor_in(buffers[handle - 1], lang.uint8, site)
