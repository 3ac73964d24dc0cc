"""The C types of parameters and of records' fields, as annotations: `block_count: U16 = 1`."""

from typing import Annotated, NamedTuple


class CType(NamedTuple):
    """How C++ declares a field. `name` is its name there, where that is not its Python name in camel case."""

    type: str = ""
    name: str = ""
    length: int = 0  # of an array


U8 = Annotated[int, CType("uint8_t")]
U16 = Annotated[int, CType("uint16_t")]
U32 = Annotated[int, CType("uint32_t")]
U64 = Annotated[int, CType("uint64_t")]
I8 = Annotated[int, CType("int8_t")]
I16 = Annotated[int, CType("int16_t")]
I32 = Annotated[int, CType("int32_t")]
I64 = Annotated[int, CType("int64_t")]
