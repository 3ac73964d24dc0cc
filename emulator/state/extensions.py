"""Where the layers above the engine keep their own objects. What the hardware holds is in `registers.py`."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


class State(dict[Callable[[], Any], Any]):
    """A block, a launch and a device each have one: `owner.state(Kind)` is that owner's one instance of a class."""

    def __call__(self, kind: Callable[[], T]) -> T:
        if kind not in self:
            self[kind] = kind()
        instance: T = self[kind]
        return instance
