"""What positions mean on the device."""

from functools import cache
from typing import Final

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware import architecture as arch
from ascemu.emulator.hardware.architecture import BT, FB, GM, L0A, L0B, L0C, L1, UB
from ascemu.lang.enums import TPosition as P

_SPACES: Final = {
    P.GM: GM, P.CO2: GM, P.A1: L1, P.B1: L1, P.C1: L1, P.TSCM: L1, P.A2: L0A, P.B2: L0B, P.C2: BT, P.CO1: L0C,
    P.VECIN: UB, P.VECOUT: UB, P.VECCALC: UB, P.C2PIPE2GM: FB,
}  # fmt: skip

#: Where a TQue's data comes from and goes to.
ROUTES: Final = {
    P.VECIN: (P.GM, P.VECIN), P.VECOUT: (P.VECOUT, P.GM), P.VECCALC: (P.VECIN, P.VECOUT),
    P.A1: (P.GM, P.A1), P.B1: (P.GM, P.B1), P.C1: (P.GM, P.C1), P.TSCM: (P.GM, P.TSCM),
    P.A2: (P.A1, P.A2), P.B2: (P.B1, P.B2), P.C2: (P.C1, P.C2), P.C2PIPE2GM: (P.C1, P.C2PIPE2GM), P.CO1: (P.CO1, P.GM),
}  # fmt: skip

# The pipes that fill and empty a queue's buffers, and the memory that they lie in.
_PIPES: Final = {
    (GM, UB): (arch.MTE2, arch.V, UB), (UB, GM): (arch.V, arch.MTE3, UB), (UB, UB): (arch.MTE2, arch.MTE3, UB),
    (GM, L1): (arch.MTE2, arch.MTE1, L1), (UB, L1): (arch.MTE3, arch.MTE1, L1),
    (GM, L0A): (arch.MTE2, arch.M, L0A), (GM, L0B): (arch.MTE2, arch.M, L0B),
    (L1, L0A): (arch.MTE1, arch.M, L0A), (L1, L0B): (arch.MTE1, arch.M, L0B), (L1, BT): (arch.MTE1, arch.M, BT),
    (L1, FB): (arch.MTE1, arch.FIX, FB), (L0C, GM): (arch.M, arch.FIX, L0C),
}  # fmt: skip


def space_of(position: int) -> int:
    if position not in _SPACES:
        raise Fault("bad-argument", f"{position!r} is not a position of this chip")
    return _SPACES[position]  # type: ignore[index]


def local_space(position: int) -> int:
    if space_of(position) == GM:
        raise Fault("bad-argument", f"{P(position).name} is in GM, and this needs a position in a local memory")
    return space_of(position)


@cache
def queue_events(src: int, dst: int) -> tuple[int, int, int]:
    """The memory of a queue between two positions, its event from EnQue to DeQue, and the one back."""
    route = _PIPES.get((space_of(src), space_of(dst)))
    if route is None:
        raise Fault("bad-argument", f"no queue leads from {P(src).name} to {P(dst).name} on this chip")
    producer, consumer, space = route
    return space, arch.flag_key(producer, consumer), arch.flag_key(consumer, producer)
