"""The chip as a tiling sees it."""

from __future__ import annotations

import attrs

from ascemu.emulator.chip import Chip, load_chip
from ascemu.host import settings
from ascemu.host.device import current_device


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
        return cls(**{name: getattr(chip, name) for name in attrs.fields_dict(cls)} | sizes)


class PlatformAscendCManager:
    """Gives platforms by name."""

    @staticmethod
    def get_instance(soc_version: str | None = None) -> PlatformAscendC:
        """The platform of the named chip, or of the current device. A run that is given a chip overrules the name."""
        if soc_version is None:
            return get_ascendc_platform()
        return PlatformAscendC.of(load_chip(settings.active().chip or load_chip(soc_version)))


def get_ascendc_platform() -> PlatformAscendC:
    """The platform of the current device."""
    return PlatformAscendC.of(current_device().chip)
