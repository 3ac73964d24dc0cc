"""Records with the layout of a C struct, for kernel arguments and for tiling data in GM."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from ascemu.emulator.hardware.architecture import round_up

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

__all__ = ["Field", "FieldArray", "Struct"]

_S = TypeVar("_S", bound="Struct")

REQUIRED: Any = object()
"""The default of a field that every constructor call must give."""


class Field:
    """One member of a `Struct`: a number, another struct, or an array of `length` of either.

    A member without a default starts as zero, as in a value-initialised C++ struct.
    `name` is what C++ source calls the member, where that differs from the attribute.
    """

    def __init__(
        self,
        dtype: DTypeLike | type[Struct],
        default: Any = None,
        name: str | None = None,
        *,
        length: int | None = None,
    ) -> None:
        self.struct_class: type[Struct] | None = None
        if isinstance(dtype, type) and issubclass(dtype, Struct):
            self.struct_class = dtype
            self.item_dtype: np.dtype[Any] = dtype.struct_dtype
            self.alignment = dtype.struct_alignment
        else:
            self.item_dtype = np.dtype(dtype)
            self.alignment = self.item_dtype.alignment
            if self.item_dtype.kind not in "biuf" and self.item_dtype.name != "bfloat16":
                raise TypeError(f"a struct field holds numbers or a Struct, not {self.item_dtype}")
        if length is not None and operator.index(length) < 1:
            raise ValueError(f"an array field needs a length of at least 1, not {length}")
        self.default = default
        self.name = name
        self.length = length
        self.attribute = ""
        self.offset = 0
        self.size_bytes = self.item_dtype.itemsize * (length or 1)

    def __set_name__(self, owner: type, attribute: str) -> None:
        if self.attribute:
            raise TypeError(f"{attribute} reuses the Field of {self.attribute}; give it its own")
        self.attribute = attribute

    def __get__(self, struct: Struct | None, owner: type | None = None) -> Any:
        if struct is None:
            return self
        if self.length is None:
            return self.load(struct._bytes, self.offset)
        return FieldArray(self, struct._bytes)

    def __set__(self, struct: Struct, value: Any) -> None:
        if self.length is None:
            self.store(struct._bytes, self.offset, value)
            return
        if not isinstance(value, Iterable):
            raise TypeError(f"{self.attribute} is an array of {self.length}; {value!r} is not")
        items = list(value)
        if len(items) > self.length:
            raise ValueError(f"{self.attribute} holds {self.length} items, not {len(items)}")
        staged = np.zeros(self.size_bytes, np.uint8)  # so that a bad item changes nothing
        for index, item in enumerate(items):
            self.store(staged, index * self.item_dtype.itemsize, item)
        struct._bytes[self.offset : self.offset + self.size_bytes] = staged

    def load(self, data: NDArray[np.uint8], offset: int) -> Any:
        """The item at `offset`: a Python number, or a struct that shares `data`."""
        item = data[offset : offset + self.item_dtype.itemsize]
        if self.struct_class is not None:
            return self.struct_class._over(item)
        return item.view(self.item_dtype).item()

    def store(self, data: NDArray[np.uint8], offset: int, value: Any) -> None:
        """Write one item at `offset`."""
        item = data[offset : offset + self.item_dtype.itemsize]
        if self.struct_class is None:
            item.view(self.item_dtype)[0] = self.convert(value)
        elif isinstance(value, self.struct_class):
            item[:] = value._bytes[: item.size]
        else:
            raise TypeError(f"{self.attribute} is a {self.struct_class.__name__}; {value!r} is not")

    def convert(self, value: Any) -> Any:
        """The number to store for `value`. Refuses what the field cannot hold."""
        dtype = self.item_dtype
        if dtype.kind not in "iu":
            if isinstance(value, numbers.Real | np.generic) and not isinstance(value, str | bytes):
                return value
            raise TypeError(f"{self.attribute} is a {dtype}; {value!r} is not a number")
        try:
            whole = operator.index(value)
        except TypeError:
            raise TypeError(f"{self.attribute} is a {dtype}; {value!r} is not an integer") from None
        limits = np.iinfo(dtype)
        if not limits.min <= whole <= limits.max:
            raise OverflowError(f"{self.attribute} is a {dtype}, which cannot hold {whole}")
        return whole


class FieldArray(Sequence[Any]):
    """An array member. It reads and writes the bytes of its struct."""

    __slots__ = ("_bytes", "_field", "_offsets")

    def __init__(self, field: Field, data: NDArray[np.uint8]) -> None:
        self._field = field
        self._bytes = data
        self._offsets = range(field.offset, field.offset + field.size_bytes, field.item_dtype.itemsize)

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self._field.load(self._bytes, offset) for offset in self._offsets[index]]
        return self._field.load(self._bytes, self._offset(index))

    def __setitem__(self, index: int, value: Any) -> None:
        self._field.store(self._bytes, self._offset(index), value)

    def _offset(self, index: int) -> int:
        if not -len(self) <= index < len(self):
            raise IndexError(f"{self._field.attribute} has {len(self)} items; there is no {index}")
        return self._offsets[index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self[:] == list(other)

    def __repr__(self) -> str:
        return repr(self[:])


class Struct:
    """Subclass this and list `Field`s in order; `pack=` acts as `#pragma pack`.

    A subclass of a struct puts its own fields after the whole of its base.
    """

    struct_fields: ClassVar[dict[str, Field]] = {}
    struct_dtype: ClassVar[np.dtype[Any]] = np.dtype([])
    struct_alignment: ClassVar[int] = 1
    _bytes: NDArray[np.uint8]

    def __init_subclass__(cls, pack: int = 8, **options: Any) -> None:
        super().__init_subclass__(**options)
        if pack not in (1, 2, 4, 8, 16):
            raise ValueError(f"pack must be 1, 2, 4, 8 or 16, not {pack!r}")
        fields, end, widest = dict(cls.struct_fields), cls.sizeof(), cls.struct_alignment
        for attribute, field in vars(cls).items():
            if not isinstance(field, Field):
                continue
            if attribute in fields or hasattr(Struct, attribute):
                raise TypeError(f"{cls.__name__} already has a member called {attribute}")
            alignment = min(field.alignment, pack)
            field.offset = round_up(end, alignment)
            end, widest = field.offset + field.size_bytes, max(widest, alignment)
            fields[attribute] = field
        cls.struct_fields, cls.struct_alignment = fields, widest
        cls.struct_dtype = np.dtype(
            {
                "names": list(fields),
                "formats": [(f.item_dtype, (f.length,) if f.length else ()) for f in fields.values()],
                "offsets": [f.offset for f in fields.values()],
                "itemsize": round_up(end, widest),
            }
        )

    def __init__(self, **values: Any) -> None:
        if not self.struct_fields:
            raise TypeError(f"{type(self).__name__} has no fields")
        object.__setattr__(self, "_bytes", np.zeros(self.sizeof(), np.uint8))
        for attribute, field in self.struct_fields.items():
            value = values.pop(attribute, field.default)
            if value is REQUIRED:
                raise TypeError(f"{type(self).__name__} needs a value for {attribute}")
            if value is None and field.struct_class is not None:
                blank = field.struct_class()
                value = [blank] * field.length if field.length else blank
            if value is not None:
                field.__set__(self, value)
        if values:
            raise TypeError(f"{type(self).__name__} has no field {', '.join(values)}")

    def __setattr__(self, attribute: str, value: Any) -> None:
        if not attribute.startswith("_") and not hasattr(type(self), attribute):
            raise AttributeError(f"{type(self).__name__} has no field {attribute}")
        object.__setattr__(self, attribute, value)

    @classmethod
    def _over(cls: type[_S], data: NDArray[np.uint8]) -> _S:
        struct = cls.__new__(cls)
        object.__setattr__(struct, "_bytes", data)
        return struct

    @classmethod
    def sizeof(cls) -> int:
        """The size in bytes, padding included."""
        return cls.struct_dtype.itemsize

    @classmethod
    def unpack(cls: type[_S], data: bytes | bytearray | memoryview | NDArray[Any]) -> _S:
        """A struct copied from the start of `data`."""
        raw = data.tobytes() if isinstance(data, np.ndarray | memoryview) else data
        if len(raw) < cls.sizeof():
            raise ValueError(f"{cls.__name__} is {cls.sizeof()} bytes; {len(raw)} were given")
        return cls._over(np.frombuffer(raw, np.uint8, cls.sizeof()).copy())

    def pack(self) -> bytes:
        """The bytes that a C compiler would give this struct, with padding zeroed."""
        return self._bytes.tobytes()

    def __bytes__(self) -> bytes:
        return self.pack()

    def __copy__(self: _S) -> _S:
        return self._over(self._bytes.copy())

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(getattr(self, n) == getattr(other, n) for n in self.struct_fields)

    def __repr__(self) -> str:
        members = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.struct_fields)
        return f"{type(self).__name__}({members})"
