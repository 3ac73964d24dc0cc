"""Kernels with planted faults, and cases that misbehave."""

import os
import signal
import time

import numpy as np

import ascemu.lang as asc
from ascemu import host
from ascemu.tools.sweep import Skip

TILE = 8
E = asc.HardEvent


def inputs(n):
    return np.arange(1, n + 1, dtype=np.float32)


def doubled(x):
    return 2 * x


@asc.jit
def double(x, z, n, fault: asc.ConstExpr[str], tile: asc.ConstExpr[int]):
    x_gm, z_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    z_gm.set_global_buffer(z)
    share = (n + asc.get_block_num() - 1) // asc.get_block_num()
    first = asc.get_block_idx() * share
    count = min(share, n - first)
    if fault == "ragged" and n >= 2 * asc.get_block_num():
        share = n // asc.get_block_num()
        first, count = asc.get_block_idx() * share, share
    slots = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 2 * tile)
    for done in range(0, count, tile):
        slot = slots[done // tile % 2 * tile :]
        row = asc.DataCopyExtParams(1, 4 * min(tile, count - done))
        asc.data_copy_pad(slot, x_gm[first + done :], row, asc.DataCopyPadExtParams(x.dtype))
        asc.set_flag(E.MTE2_V), asc.wait_flag(E.MTE2_V)
        asc.muls(slot, slot, 3 if fault == "large tiles" and tile > 16 else 2, tile)
        asc.set_flag(E.V_MTE3), asc.wait_flag(E.V_MTE3)
        asc.data_copy_pad(z_gm[first + done :], slot, row)
        if fault != "reuse":
            asc.set_flag(E.MTE3_MTE2), asc.wait_flag(E.MTE3_MTE2)


def run(x, fault="", block_dim=1, tile=TILE):
    z = np.zeros_like(x)
    double[block_dim](x, z, x.size, fault, tile)
    return z


def leans_on_zeros(n):
    assert not host.current_device().pinned(n, np.int8).numpy().any()


def values_and_counts(off):
    return np.array([100 + off / 10]), np.array([2**63 - 2, 1000 + off], np.int64)


def exact_values_and_counts():
    return values_and_counts(0)


def noted(n, marker, word="", scale=1):
    with open(marker, "a") as file:
        file.write(f"{n} ")
    assert n != 2, "two\nlines"


def misbehave(how):
    if how == "skip":
        raise Skip("not this one")
    actions = {
        "segfault": lambda: os.kill(os.getpid(), signal.SIGSEGV),
        "exit": lambda: os._exit(7),
        "hang": lambda: time.sleep(600),
        "raise": lambda: 1 / 0,
        "refuse": lambda: asc.inline("x"),
    }
    actions.get(how, list)()


def slowly(x, fault, marker):
    """Leaves a sign that cases are under way, and takes long enough to be disturbed."""
    with open(marker, "a") as file:
        file.write(".")
    time.sleep(0.05)
    return run(x, fault)
