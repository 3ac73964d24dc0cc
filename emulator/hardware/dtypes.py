"""Element types, with pyasc's interface."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascemu.emulator.diagnostics.errors import UsageError

Array = NDArray[Any]

_BITS = {"void": None, "int1": 1, "int4": 4, "bfloat16": 16} | {
    f"{kind}{bits}": bits
    for kind in ("int", "uint", "float")
    for bits in (8, 16, 32, 64)
    if (kind, bits) != ("float", 8)
}


class DataType:
    """There is one object for each type, so `is` compares them."""

    name: str
    bitwidth: int | None
    bits: int

    def __new__(cls, name: str) -> "DataType":
        if name not in _TYPES:
            if name not in _BITS:
                raise UsageError(f"the device has no type {name}; it has {', '.join(_BITS)}")
            new = _TYPES[name] = super().__new__(cls)
            new.name, new.bitwidth, new.bits = name, _BITS[name], _BITS[name] or 8
        return _TYPES[name]

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return DataType, (self.name,)

    def __repr__(self) -> str:
        return self.name

    @cached_property
    def numpy(self) -> np.dtype[Any]:
        """The NumPy type that holds it. Types narrower than a byte are held as packed bytes."""
        if self.name == "bfloat16":
            import ml_dtypes

            held: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
            return held
        return np.dtype(np.uint8 if self.bits < 8 or self.is_void() else self.name)

    def sizeof(self) -> int:
        if self.bitwidth is None or self.bits < 8:
            raise UsageError(f"{self.name} is not a whole number of bytes")
        return self.bits >> 3

    def is_signed(self) -> bool:
        return self.name.startswith("int")

    def is_unsigned(self) -> bool:
        return self.name.startswith("uint")

    def is_int(self) -> bool:
        return "int" in self.name

    def is_float(self) -> bool:
        return "float" in self.name

    def is_numeric(self) -> bool:
        return not self.is_void()

    def is_void(self) -> bool:
        return self.bitwidth is None

    def convert(self, value: Any) -> Any:
        """`value` as a NumPy scalar of this type, converted as C would: integers truncate and wrap."""
        if "int" not in self.name:
            return self.numpy.type(value)
        whole = int(value) & ((1 << self.bits) - 1)
        return self.numpy.type(whole - (whole >> (self.bits - 1) << self.bits) if self.numpy.kind == "i" else whole)


_TYPES: dict[str, DataType] = {}


def data_type(dtype: Any) -> DataType:
    """The device's type for one of its own or one of NumPy's."""
    if isinstance(dtype, DataType):
        return dtype
    name = np.dtype(dtype).name
    return int8 if name == "bool" else DataType(name)


void = DataType("void")
int1 = DataType("int1")
int4 = DataType("int4")
int8 = DataType("int8")
int16 = DataType("int16")
int32 = DataType("int32")
int64 = DataType("int64")
uint8 = DataType("uint8")
uint16 = DataType("uint16")
uint32 = DataType("uint32")
uint64 = DataType("uint64")
float16 = DataType("float16")
bfloat16 = DataType("bfloat16")
float32 = DataType("float32")
float64 = DataType("float64")
