"""ASCENDC_CUBE_ONLY: a cube core runs its own Matmul calls, and a vector core's do nothing.

A launch sets this before the kernel starts, and the Matmul object reads it when it is registered.
"""

from ascemu.lang.calling.origin import here


class CubeOnly:
    """Whether a block runs in this mode."""

    is_set = False


def set_cube_only() -> None:
    here()[0].state(CubeOnly).is_set = True
