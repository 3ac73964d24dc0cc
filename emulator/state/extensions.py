"""Where code above the engine keeps its own objects, since the engine cannot know their classes."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


class Extensions:
    """At most one object of each class. A block, a launch and the host's device each have these as their `state`.

    So `block.state(Switches)` is that block's `Switches`, made when it is first asked for. The engine keeps nothing
    here: what the hardware holds is in `registers.py`, and each check has its own attributes.
    """

    __slots__ = ("_objects",)

    def __init__(self) -> None:
        self._objects: dict[Callable[[], Any], Any] = {}

    def __call__(self, kind: Callable[[], T]) -> T:
        if kind not in self._objects:
            self._objects[kind] = kind()
        instance: T = self._objects[kind]
        return instance

    def put(self, instance: object) -> None:
        """Keeps an object that its class cannot make without arguments."""
        self._objects[type(instance)] = instance

    def clear(self) -> None:
        self._objects.clear()
