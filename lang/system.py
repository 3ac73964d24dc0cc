"""System variables."""

from ascemu.lang._call import here

__all__ = ["get_block_idx", "get_block_num"]


def get_block_idx() -> int:
    return here()[0].block_idx


def get_block_num() -> int:
    return here()[0].run.block_dim
