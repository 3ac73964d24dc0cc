"""pyasc's vector calls that dav-2201 does not have."""

from typing import Any, NoReturn

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.lang.calling.origin import here
from ascemu.lang.vector._forms import Form

__all__ = ["mrg_sort4", "proposal_concat", "proposal_extract", "rp_sort16", "scatter"]


def _absent(name: str, repair: str) -> Form:
    def function(*args: Any, **kwargs: Any) -> NoReturn:
        raise Fault("bad-argument", f"{here()[0].chip.name} has no {name} instruction", repair)

    return function


scatter = _absent("Scatter", "invert the offsets and use Gather, or store with SetValue")
mrg_sort4 = _absent("MrgSort4", "use MrgSort")
rp_sort16 = _absent("RpSort16", "use Sort32")
proposal_concat = _absent("ProposalConcat", "Sort32 takes scores and indices as they are")
proposal_extract = _absent("ProposalExtract", "split sorted records with GatherMask")
