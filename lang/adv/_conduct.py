"""What one of the vendor's functions does on dav-2201 besides its arithmetic. `_edges.py` acts on it."""

from typing import Final, Literal, NamedTuple


class Conduct(NamedTuple):
    """Operands are named by their place in a call: `dst`, `out1`, ... are written, and `src`, `in1`, ... are read.

    `tmp` is the scratch. A function does some of its work before its first barrier and after its last, and that work
    can race with the caller's. Where the operands that it touches vary with the shape, a row lists only those that
    it always touches.
    """

    first: str = ""  # the operands that it touches before its first barrier
    last: str = ""  # the operands that it touches after its last barrier
    in_place: str = ""  # the pairs that may be one tensor, such as "dst=src", or "any"
    documented: bool = False  # whether the vendor's reference allows those pairs; if not, they draw a warning
    waits: bool = False  # the scalar unit waits for the vector pipe during the call
    scalar: str = ""  # the operands that the scalar unit reads without such a wait
    mask: Literal["reset", "kept", "partial"] = "reset"  # what becomes of the mask register
    normal_mode: bool = False  # it must not be called in counter mode
    compares: bool = False  # it overwrites the compare register
    scratch: bool = True  # it touches the scratch that its calculator asks for
    spoils: str = ""  # the sources that it leaves undefined


#: Values of `in_place`: the destination may be the first source, or either of two.
SAME: Final = "dst=src"
EITHER: Final = "dst=src dst=in1"

#: The source goes to the scratch first, and a barrier ends the call. That makes it work in place.
STAGED: Final = Conduct("src tmp", "", SAME)
#: The same, where the vendor's reference also allows it to work in place.
ALLOWED: Final = STAGED._replace(documented=True)
#: The same, for a function that cannot work in place.
APART: Final = Conduct("src tmp")
#: It works from the source to the destination with no scratch, and a barrier ends the call.
DIRECT: Final = Conduct("dst src", "", SAME, scratch=False)
#: It has no barrier at all.
ONE_INSTRUCTION: Final = Conduct("dst src", "dst src", SAME, scratch=False)
#: It begins and ends with a barrier.
FENCED: Final = Conduct("", "", SAME)
#: The same, and the vendor's reference lets any destination be a source.
FREE: Final = Conduct("", "", "any", documented=True)
