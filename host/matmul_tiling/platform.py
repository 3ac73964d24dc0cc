"""The chip as a tiling sees it."""

from __future__ import annotations

import attrs

from ascemu.emulator.hardware.chip import Chip, load_chip
from ascemu.host import settings
from ascemu.host.device import current_device

RESERVED_BYTES = 256
"""What the libraries keep for themselves at the end of UB, and of L1."""


def usable_bytes(chip: Chip, memory: str) -> int:
    """The size that a tiling is told for a memory, such as `ub` or `l0c`."""
    return int(getattr(chip, f"{memory}_bytes")) - RESERVED_BYTES * (memory in ("ub", "l1"))


def chip_named(soc_version: str) -> Chip:
    """The chip of that name, unless the run was given one."""
    return load_chip(settings.active().chip or load_chip(soc_version))


@attrs.frozen
class PlatformAscendC:
    """The core counts and memory sizes that a tiling must respect."""

    cube_cores: int
    vector_cores: int
    l1_bytes: int
    l0a_bytes: int
    l0b_bytes: int
    l0c_bytes: int
    ub_bytes: int
    bt_bytes: int

    @classmethod
    def of(cls, chip: Chip, **sizes: int) -> PlatformAscendC:
        """The platform of `chip`, with `sizes` in place of its own."""
        own = {f"{memory}_bytes": usable_bytes(chip, memory) for memory in ("l1", "l0a", "l0b", "l0c", "ub", "bt")}
        return cls(chip.cube_cores, chip.vector_cores, **own | sizes)


class PlatformAscendCManager:
    """Gives platforms by name."""

    @staticmethod
    def get_instance(soc_version: str | None = None) -> PlatformAscendC:
        """The platform of the named chip, or of the current device. A run that is given a chip overrules the name."""
        if soc_version is None:
            return get_ascendc_platform()
        return PlatformAscendC.of(chip_named(soc_version))


def get_ascendc_platform() -> PlatformAscendC:
    """The platform of the current device."""
    return PlatformAscendC.of(current_device().chip)
