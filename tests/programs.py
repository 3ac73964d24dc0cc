"""Random straight-line programs, which the tests run on the engine and on their own slow models."""

import random
from typing import NamedTuple

import numpy as np

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.diagnostics import sites
from ascemu.lang.calling.origin import here
from support import launch

GM_BYTES = 2048
UB_BLOCKS = 24
PIPES = {"load": "MTE2", "store": "MTE3", "add": "V", "get": "S", "put": "S"}


class Op(NamedTuple):
    """`args` are, by kind: load and store (ub, gm, rows, length, ub_gap, gm_gap); add (dst, a, b, count);
    get and put (address); set and wait (source, target, id); barrier (pipe); meet, a barrier across all blocks."""

    kind: str
    args: tuple = ()

    @property
    def pipe(self):
        if self.kind in ("set", "wait"):
            return self.args[self.kind == "wait"]
        return PIPES.get(self.kind) or ("S" if self.kind == "meet" or self.args[0] == "ALL" else self.args[0])


def _work(rng, scalars):
    def block():
        return 32 * rng.randrange(UB_BLOCKS)

    kind = rng.choice(["load", "store", "add"] * 2 + ["get", "put"] * scalars)
    if kind == "add":
        count = rng.choice([3, 8, 16, 21])
        dst = block()
        apart = [32 * n for n in range(UB_BLOCKS) if 32 * n == dst or abs(32 * n - dst) >= 96]
        return Op(kind, (dst, rng.choice(apart), rng.choice(apart), count))
    if kind in ("get", "put"):
        return Op(kind, (block() + 4 * rng.randrange(8),))
    rows, length = rng.choice([1, 1, 2, 3]), rng.choice([4, 20, 32, 32, 64])
    return Op(kind, (block(), 4 * rng.randrange(256), rows, length, rng.randrange(3), rng.choice([0, 4, 32, 100])))


def random_program(rng, length, *, scalars=True, early_waits=True, meetings=0):
    """Every wait has a set, though it may be issued after it, so some programs hang."""
    ops = [_work(rng, scalars) for _ in range(length)]
    pipes = ["MTE2", "V", "MTE3"] + ["S"] * scalars
    for _ in range(rng.randrange(2 * length)):
        source, target = rng.sample(pipes, 2)
        flag = (source, target, rng.randrange(3))
        at = rng.randrange(len(ops) + 1)
        ops.insert(at, Op("set", flag))
        early = early_waits and target != "S" and rng.random() < 0.15
        ops.insert(max(at - rng.randrange(3), 0) if early else at + 1 + rng.randrange(4), Op("wait", flag))
    for pipe in rng.choices(["MTE2", "V", "MTE3", "ALL"], [3, 3, 3, 1], k=rng.randrange(length // 3 + 1)):
        ops.insert(rng.randrange(len(ops) + 1), Op("barrier", (pipe,)))
    for _ in range(meetings):
        ops.insert(rng.randrange(len(ops) + 1), Op("meet"))
    return ops


def random_programs(seed, max_blocks=3, **options):
    rng = random.Random(seed)
    length = options.pop("length", None) or rng.randrange(2, 14)
    return [random_program(rng, length, **options) for _ in range(rng.randint(1, max_blocks))]


def line_of(block, index):
    return 10000 * block + index + 1


def run(programs, device=None, gm_bytes=GM_BYTES, bypassing=(), **options):
    """Runs one program on each block. An operation's site is the line `line_of(block, index)` of the file "<program>".

    The copies of the blocks in `bypassing` go past L2.
    """
    device = device or host.Device(collect=True)

    def kernel(gm):
        ub = asc.LocalTensor(asc.int32, asc.TPosition.VECIN, 0, 1024)
        block = here()[0]
        if block.block_idx in bypassing:
            gm.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        for index, (kind, args) in enumerate(programs[block.block_idx]):
            block.site = sites.site_of("<program>", line_of(block.block_idx, index))
            if kind == "load":
                params = asc.DataCopyExtParams(args[2], args[3], args[5], args[4])
                asc.data_copy_pad(ub[args[0] // 4], gm[args[1] // 4], params, asc.DataCopyPadExtParams(asc.int32))
            elif kind == "store":
                asc.data_copy_pad(gm[args[1] // 4], ub[args[0] // 4], asc.DataCopyExtParams(*args[2:]))
            elif kind == "add":
                asc.add(*(ub[address // 4] for address in args[:3]), args[3])
            elif kind == "get":
                ub.get_value(args[0] // 4)
            elif kind == "put":
                ub.set_value(args[0] // 4, index)
            elif kind == "barrier":
                asc.pipe_barrier(asc.PipeID[f"PIPE_{args[0]}"])
            elif kind == "meet":
                asc.sync_all()
            else:
                (asc.set_flag if kind == "set" else asc.wait_flag)(asc.HardEvent[f"{args[0]}_{args[1]}"], args[2])

    gm = np.arange(gm_bytes // 4, dtype=np.int32)
    return launch(kernel, gm, blocks=len(programs), device=device, **options), gm


def byte_range(start, length):
    """A set of bytes, as the bits of an integer."""
    return ((1 << length) - 1) << start


def touched(op):
    """The bytes that an operation reads and writes, each as {memory: set of bytes}."""
    kind, args = op
    if kind in ("load", "store"):
        ub, gm, rows, length, ub_gap, gm_gap = args
        padded = -(-length // 32) * 32
        in_ub = sum(
            byte_range(ub + r * (padded + 32 * ub_gap), padded if kind == "load" else length) for r in range(rows)
        )
        in_gm = sum(byte_range(gm + r * (length + gm_gap), length) for r in range(rows))
        return ({"GM": in_gm}, {"UB": in_ub}) if kind == "load" else ({"UB": in_ub}, {"GM": in_gm})
    if kind == "add":
        dst, a, b = (byte_range(address, 4 * args[3]) for address in args[:3])
        return {"UB": a | b}, {"UB": dst}
    return ({"UB": byte_range(args[0], 4)}, {}) if kind == "get" else ({}, {"UB": byte_range(args[0], 4)})
