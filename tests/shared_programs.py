"""Random programs in which blocks and streams share GM, with loops of reads, polling and atomics of several kinds."""

import random
from typing import NamedTuple

import numpy as np

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.diagnostics import sites
from ascemu.lang.calling.origin import here
from support import E, fence

I32 = asc.int32
FLAGS, FLAG_WORDS = 6, 256
ATOMICS = {"add": (asc.set_atomic_add, I32), "max": (asc.set_atomic_max, I32), "add16": (asc.set_atomic_add, asc.int16)}
#: A loop of exactly 13 reads passes for a poll, as the manual says, and so can a multiple of it.
LOOP_LENGTHS = [1, 1, 2, 2, 3, 4, 8, 12, 14, 16, 30]


class Op(NamedTuple):
    """`at` and `size` count words: of the data, or of the launch's flags for `signal` and `poll`.

    write: `how` is dma, bypass, cached or an atomic. read: `how` is dma, bypass or cached, `count` times over.
    signal: as write, of the value `count`. poll: until a flag is at least `count`, which takes the `signals` listed,
    as (block, index); `how` is as for read, or wide (every flag is loaded) or summed (the vector pipe reads it).
    barrier: `how` is the pipe. meet: SyncAll. idle: `count` vector instructions, which only shift the schedule.
    """

    kind: str
    how: str = ""
    at: int = 0
    size: int = 1
    count: int = 1
    signals: tuple = ()


class Job(NamedTuple):
    """A launch: its stream, the earlier jobs whose events that stream waits for first, and each block's program."""

    stream: int
    awaits: tuple
    blocks: list


def _access(rng, words):
    kind = rng.choice(["write", "read"])
    how = rng.choice(["dma", "dma", "bypass", "cached", *(ATOMICS if kind == "write" else ())])
    size = 1 if how in ("bypass", "cached") else rng.choice([1, 3, 8])
    return Op(kind, how, rng.randrange(words), size, rng.choice(LOOP_LENGTHS) if kind == "read" else 1)


def _random_blocks(rng, count, words, length):
    """Signals are listed before their polls, so no program hangs."""
    blocks = [[] for _ in range(count)]
    unused, flags = rng.sample(range(FLAGS), FLAGS), []

    def signal(block, op):
        if rng.random() < 0.7:
            blocks[block].append(Op("barrier", "ALL"))
        blocks[block].append(op)
        return block, len(blocks[block]) - 1

    def hand_over(writer):
        at, how = unused.pop() * FLAG_WORDS, rng.choice(["dma", "dma", "bypass", "cached", "add"])
        size = rng.choice([1, 8, 40, FLAG_WORDS]) if how in ("dma", "add") else 1
        writers = rng.sample(range(count), rng.randint(1, count)) if how == "add" else [writer]
        sent = tuple(signal(block, Op("signal", how, at, size)) for block in writers)
        flags.append((at, size, len(sent), sent))
        if how != "add" and rng.random() < 0.4:  # a second value, which vouches for more
            blocks[writer] += [_access(rng, words), Op("barrier", "MTE3")]
            flags.append((at, size, 2, (signal(writer, Op("signal", how, at, size, 2)),)))

    def poll(reader, at, size, value, sent):
        how = rng.choice(["dma", "bypass", "cached", "wide", "summed"])
        if any(block == reader for block, _ in sent):
            blocks[reader].append(Op("barrier", "ALL"))
        blocks[reader].append(Op("poll", how, at, size if how in ("dma", "summed") else 1, value, sent))

    for _ in range(length):
        block, draw = rng.randrange(count), rng.random()
        if draw < 0.3 and unused and count > 1:  # data, a flag, and another block that waits for it and uses the data
            reader, first = rng.choice([other for other in range(count) if other != block]), _access(rng, words)
            blocks[block].append(first)
            hand_over(block)
            poll(reader, *rng.choice(flags[-2:]))
            blocks[reader].append(_access(rng, words)._replace(at=first.at))
        elif draw < 0.4 and flags:
            poll(block, *rng.choice(flags))
        elif draw < 0.45:
            for ops in blocks:
                ops.append(Op("meet"))
        elif draw < 0.55:
            blocks[block].append(Op("barrier", rng.choice(["MTE2", "MTE3", "ALL"])))
        elif draw < 0.7:
            blocks[block].append(Op("idle", count=rng.choice([2, 30])))
        else:
            blocks[block].append(_access(rng, words))
    return blocks


def random_jobs(seed, streams):
    rng = random.Random(seed)
    words = rng.choice([8, 24, 100] if streams == 1 else [4, 20, 40])
    if streams == 1:
        return [Job(0, (), _random_blocks(rng, rng.randint(2, 4), words, rng.randrange(2, 9)))]
    return [
        Job(
            rng.randrange(streams),
            tuple(earlier for earlier in range(number) if rng.random() < 0.3),
            _random_blocks(rng, rng.randint(1, 2), words, rng.randrange(1, 5)),
        )
        for number in range(rng.randint(2, 4))
    ]


def line_of(job, block, index):
    return 10000 * job + 1000 * block + index + 1


def _flush(tensor):
    asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, tensor)


def _write(op, gm, source):
    if op.how == "bypass":
        asc.write_gm_by_pass_dcache(gm.get_phy_addr(op.at), op.count)
    elif op.how == "cached":
        gm.set_value(op.at, op.count)
        _flush(gm[op.at])
    else:
        if op.how in ATOMICS:
            ATOMICS[op.how][0](ATOMICS[op.how][1])
        asc.data_copy_pad(gm[op.at], source, asc.DataCopyExtParams(1, 4 * op.size))
        asc.set_atomic_none()


def _read(op, gm, ub):
    if op.how == "bypass":
        return asc.read_gm_by_pass_dcache(gm.get_phy_addr(op.at))
    if op.how == "cached":
        value = gm.get_value(op.at)
        _flush(gm[op.at])
        return value
    at, size = (0, FLAGS * FLAG_WORDS) if op.how == "wide" else (op.at, op.size)
    asc.data_copy_pad(ub, gm[at], asc.DataCopyExtParams(1, 4 * size), asc.DataCopyPadExtParams(I32))
    if op.how == "summed":
        fence(E.MTE2_V)
        asc.adds(ub[FLAG_WORDS], ub, 0, size)
        fence(E.V_S)
        return ub.get_value(FLAG_WORDS + size - 1)
    fence(E.MTE2_S)
    return ub.get_value(op.at - at + op.size - 1)


def _kernel(number, job, *buffers):
    def kernel(block):
        data, flags = asc.GlobalTensor(), asc.GlobalTensor()
        for tensor, buffer in zip((data, flags), buffers, strict=True):
            tensor.set_global_buffer(asc.GlobalAddress(buffer.allocation, buffer.allocation.start, I32))
        *values, spare, landing = (asc.LocalTensor(I32, asc.TPosition.VECIN, 8192 * n, 2048) for n in range(4))
        for value, tensor in enumerate(values, 1):
            asc.duplicate(tensor, value, FLAG_WORDS)
        fence()
        for index, op in enumerate(job.blocks[block.block_idx]):
            here()[0].site = sites.site_of("<program>", line_of(number, block.block_idx, index))
            if op.kind in ("write", "signal"):
                _write(op, data if op.kind == "write" else flags, values[op.count - 1])
            elif op.kind == "read":
                for _ in range(op.count):
                    _read(op, data, landing)
            elif op.kind == "poll":
                while _read(op, flags, landing) < op.count:
                    pass
            elif op.kind == "barrier":
                asc.pipe_barrier(asc.PipeID[f"PIPE_{op.how}"])
            elif op.kind == "meet":
                asc.sync_all()
            else:
                for _ in range(op.count):
                    asc.duplicate(spare, 0, 2048)
                    asc.pipe_barrier(asc.PipeID.PIPE_V)
                fence(E.V_S)

    return kernel


def run(jobs):
    """Runs them without automatic sync. An operation's site is its `line_of` in the file "<program>"."""
    device = host.Device(collect=True, auto_sync=False)
    data = device.to_device(np.zeros(256, np.int32))
    flags = [device.to_device(np.zeros(FLAGS * FLAG_WORDS, np.int32)) for _ in jobs]
    streams = {job.stream: device.create_stream() for job in jobs}
    device.synchronize()
    events = []
    for number, job in enumerate(jobs):
        stream = streams[job.stream]
        for earlier in job.awaits:
            stream.wait(events[earlier])
        host.Launch(stream, f"job {number}", _kernel(number, job, data, flags[number]), len(job.blocks))
        events.append(device.create_event())
        stream.record(events[-1])
    device.synchronize()
    return device
