"""What a launch costs besides its blocks."""

from ascemu.emulator.hardware.architecture import KernelType
from ascemu.emulator.hardware.chip import Chip


def overhead_us(chip: Chip, kernel_type: KernelType, block_dim: int) -> float:
    """What a kernel that has run before takes to launch, which grows with the share of the chip that is used."""
    cores = chip.cube_cores if kernel_type.cube_cores else chip.vector_cores
    share = (min(block_dim, cores) - 1) / max(cores - 1, 1)
    mixing = chip.launch_mixed_us if kernel_type.cube_cores and kernel_type.vector_cores else 0
    return chip.launch_one_core_us + share * (chip.launch_all_cores_us + mixing - chip.launch_one_core_us)
