"""Values that are known when a kernel is compiled."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar

_T = TypeVar("_T")


class Constant(Generic[_T]):
    """As an annotation, `ConstExpr` or `ConstExpr[T]` passes an argument as the Python object it is.

    Such an argument keeps Python's arithmetic. `ConstExpr(value)` wraps a value, which a kernel
    sees unwrapped.
    """

    def __init__(self, value: _T | Constant[_T]) -> None:
        self.value: _T = self.unwrap(value)

    @staticmethod
    def unwrap(obj: Any) -> Any:
        """The value inside a `ConstExpr`, or any other object as it is."""
        return obj.value if isinstance(obj, Constant) else obj

    def __str__(self) -> str:
        return str(self.value)

    def __repr__(self) -> str:
        return f"ConstExpr({self.value!r})"

    def __format__(self, spec: str) -> str:
        return format(self.value, spec)


if TYPE_CHECKING:  # inside the kernel, a parameter annotated ConstExpr[int] is an int
    ConstExpr = Annotated[_T, "compile time"]
else:
    ConstExpr = Constant
    ConstExpr.__name__ = ConstExpr.__qualname__ = "ConstExpr"
