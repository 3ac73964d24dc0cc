"""Queues of depth 0, and pools that a kernel writes for itself."""

from ascemu import lang
from ascemu.lang._call import here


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
