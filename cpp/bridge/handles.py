"""The Python objects that one thread of C++ refers to by number."""

from typing import Any

from ascemu.emulator.diagnostics.errors import UsageError


class HandleTable(dict[int, Any]):
    """C++ chooses the positive handles, so that it need not wait for one. Python lends the negative ones."""

    def __init__(self) -> None:
        self._lent: dict[int, int] = {}

    def __missing__(self, handle: int) -> Any:
        raise UsageError(
            "this uses a tensor, queue or other object that was not made on this core: "
            "make it inside the kernel, not as a global, a static or an argument"
        )

    def handle_of(self, item: object) -> int:
        """A handle by which C++ can refer to a Python object: the one that it has, if any."""
        if id(item) not in self._lent:
            for handle, held in self.items():
                if held is item:
                    return handle
            self._lent[id(item)] = -len(self._lent) - 1
            self[self._lent[id(item)]] = item
        return self._lent[id(item)]
