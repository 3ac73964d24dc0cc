"""Reading a struct from GM, as Ascend C's `GET_TILING_DATA` does."""

import math
from typing import TypeVar

import numpy as np

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.host.structs import Struct
from ascemu.lang.calling.origin import library
from ascemu.lang.memory.tensor import GlobalAddress, GlobalTensor
from ascemu.lang.values.structs import kernel_copy

__all__ = ["get_tiling_data"]

_S = TypeVar("_S", bound=Struct)


@library
def get_tiling_data(struct_cls: type[_S], address: GlobalAddress) -> _S:
    """The block's own copy of the struct at `address`. The scalar unit loads all of it, in words of up to 8 bytes."""
    if not (isinstance(struct_cls, type) and issubclass(struct_cls, Struct) and isinstance(address, GlobalAddress)):
        raise Fault("bad-argument", "get_tiling_data takes a subclass of Struct and a pointer into GM")
    word_bytes = math.gcd(8, struct_cls.sizeof(), address.address)
    word = DataType(f"uint{8 * word_bytes}")
    words = GlobalTensor()
    words.set_global_buffer(address.cast(word))
    values = [words.get_value(index) for index in range(struct_cls.sizeof() // word_bytes)]
    return kernel_copy(struct_cls.unpack(np.array(values, word.numpy)))
