"""The Matmul object: the calls that compute, and their registration with the cube core."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NoReturn

import attrs

from ascemu.emulator.architecture import GM, L0C, L1, UB
from ascemu.emulator.errors import Fault, NotEmulated, UsageError
from ascemu.emulator.launch import EndOfBlock
from ascemu.emulator.tensor import Tensor
from ascemu.host.matmul_tiling import TCubeTiling
from ascemu.host.matmul_tiling.problem import FRACTAL
from ascemu.host.structs import align_up
from ascemu.lang.adv.matmul.batches import Layout, pairs
from ascemu.lang.adv.matmul.declarations import MatrixOffset, accumulator
from ascemu.lang.adv.matmul.engine import Engine
from ascemu.lang.adv.matmul.enums import CubeFormat, IterateMode, LayoutMode, ScheduleType
from ascemu.lang.adv.matmul.job import Job, Source, Target, Tile
from ascemu.lang.adv.matmul.memories import view
from ascemu.lang.adv.matmul.outputs import tile_offset
from ascemu.lang.adv.matmul.service import Link, Ticket, Work, link_for
from ascemu.lang.adv.matmul.settings import Settings, check_tensor
from ascemu.lang.tensor import GlobalAddress

MOST_OBJECTS = 4


class MatmulIterator:
    """What `iterate` returns. `with` in a `jit` function, or `for`, runs its body for each tile, counting from 0."""

    is_loop = True

    def __init__(self, advance: Callable[[], bool]) -> None:
        self.advance = advance

    def __iter__(self) -> Iterator[int]:
        count = 0
        while self.advance():
            yield count
            count += 1

    def __enter__(self) -> NoReturn:
        raise UsageError("`with matmul.iterate()` is a loop only in a jit function that has source: use `for`")

    def __exit__(self, *_: object) -> None:
        pass


class Matmul(Settings):
    """C = A x B + bias on the cube core.

    On a vector core of a mixed kernel, each call is a request to that AI Core's cube core.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._tiles: list[Tile] = []
        self._products = 0
        self._awaited: dict[str, deque[Ticket]] = {"wait_iterate_all": deque(), "wait_iterate_batch": deque()}
        #: What asynchronous calls leave in the workspace: each result's ticket, place and elements.
        self._results: deque[tuple[Ticket, Tensor, int]] = deque()

    def _start(self, mode: IterateMode, call: str) -> bool:
        """Whether this core has anything to do for `call`."""
        if not self._config.iterate_mode & mode:
            raise Fault(
                "bad-argument", f"{call} is compiled out of this Matmul object", "widen iterate_mode in its config"
            )
        both_share = self._a_type.ib_share and self._b_type.ib_share and self._link.remote
        if mode != IterateMode.ITERATE_MODE_ALL and (self._config.enable_mix_dual_master or both_share):
            raise Fault("bad-argument", f"with enable_mix_dual_master, or ib_share on A and B, there is no {call}")
        return self._link.active

    def _buffer(self, call: str) -> Tensor:
        if self._workspace is None:
            raise Fault("bad-argument", f"{call} has nowhere to put its results", "call set_workspace first")
        return view(self._workspace, self._c_type.dtype)

    def iterate(
        self, en_partial_sum: bool = False, sync: bool = True, local_c_matrix: Tensor | None = None
    ) -> MatmulIterator:
        """Computes C tile by tile; take each out with `get_tensor_c`.

        `en_partial_sum` adds to the tile that L0C holds. `local_c_matrix` is the user's own L0C for the tile.
        Without `sync` the cube core runs ahead, into the workspace.
        """
        return MatmulIterator(partial(self._advance, bool(en_partial_sum), bool(sync), local_c_matrix))

    def _advance(self, accumulate: bool, sync: bool, into: Tensor | None) -> bool:
        if not self._start(IterateMode.ITERATE_MODE_NORMAL, "iterate"):
            return False
        if self._config.schedule_type == ScheduleType.OUTER_PRODUCT:
            raise NotEmulated("iterate with ScheduleType.OUTER_PRODUCT", "iterate_all is")
        if into is not None:
            check_tensor("local_c_matrix", into, accumulator(self._a_type.dtype), L0C)
        job = self._job = self._job or self._make_job()
        if self._position < 0:
            self._tiles = job.tiles()
            if accumulate and into is None and len(self._tiles) > 1 and not job.partial_output:
                raise _not_one_tile(job)
        self._position += 1
        if self._position >= len(self._tiles):
            return False
        tile = self._tiles[self._position]
        if sync or not self._link.remote:
            self._link.submit([lambda engine: engine.multiply(self, job, tile, accumulate, into)], reply=False)
        elif self._position == 0:
            self._run_ahead(job, accumulate)
        return True

    def _run_ahead(self, job: Job, accumulate: bool) -> None:
        def compute(tile: Tile, target: Target, engine: Engine) -> None:
            engine.multiply(self, job, tile, accumulate)
            engine.store(self, job, tile, target)

        first = self._target(self._buffer("an asynchronous iterate"), sequential=True)
        targets = [first.after(job, index) for index in range(len(self._tiles))]
        tickets = self._link.submit([partial(compute, *pair) for pair in zip(self._tiles, targets, strict=True)])
        self._results = deque(
            (ticket, target.tensor, target.elements(*job.size(tile)))
            for ticket, target, tile in zip(tickets, targets, self._tiles, strict=True)
        )

    def _current(self, call: str) -> tuple[Job, Tile]:
        if self._job is None or not 0 <= self._position < len(self._tiles):
            repair = "call it after an iterate that found a tile, and before the product's shape or tensors change"
            raise Fault("bad-argument", f"{call} has no tile", repair)
        return self._job, self._tiles[self._position]

    def get_tensor_c(self, *args: Any, **kwargs: Any) -> Tensor | None:
        """Takes out the tile that `iterate` made.

        The parameters are `tensor, en_atomic=0, en_sequential_write=False, sync=True, optional_tensor=None`.
        The tile goes to its place in C, or with `en_sequential_write` to the start of `tensor`; `optional_tensor`,
        in UB, gets it too. With no `tensor`, the next result of an asynchronous `iterate` is returned, in GM.
        """
        self._allowed("enable_get_tensor_c", "get_tensor_c")
        if "tensor" not in kwargs and not (args and isinstance(args[0], Tensor)):
            args = (None, *args)
        return self._get_tensor_c(*args, **kwargs)

    def _get_tensor_c(
        self,
        tensor: Tensor | None,
        en_atomic: int = 0,
        en_sequential_write: bool = False,
        sync: bool = True,
        optional_tensor: Tensor | None = None,
    ) -> Tensor | None:
        if tensor is None or self._results:
            if sync or en_atomic or optional_tensor is not None:
                raise Fault("bad-argument", "the results of an asynchronous iterate are taken with sync=False alone")
            return self._next_result("get_tensor_c", tensor)
        if not self._link.active:
            return None
        job, tile = self._current("get_tensor_c")
        check_tensor("C", tensor, self._c_type.dtype, GM, UB, L1)
        target = self._target(tensor, en_atomic, en_sequential_write, local=tensor.space != GM)
        if tensor.space == UB:
            self._tile_to_ub(job, tile, target)
            return None
        (ticket,) = self._link.submit([lambda engine: engine.store(self, job, tile, target)])
        if optional_tensor is not None:
            check_tensor("optional_tensor", optional_tensor, self._c_type.dtype, UB)
            self._tile_to_ub(job, tile, self._target(optional_tensor, 0, en_sequential_write, local=True))
        elif sync:
            self._link.wait(ticket)
        return None

    def _tile_to_ub(self, job: Job, tile: Tile, target: Target) -> None:
        """The cube core cannot reach UB: the tile goes through the system workspace."""
        (m, n), dtype = job.size(tile), target.tensor.dtype
        count = target.elements(m, n)
        staged = attrs.evolve(target, tensor=self._link.staging((self._number, "C"), dtype, count), pitch=0)
        self._link.wait(*self._link.submit([lambda engine: engine.store(self, job, tile, staged)]))
        if job.skips(tile):
            return
        start = view(target.tensor, dtype, tile_offset(job, tile, target) * dtype.sizeof())
        if target.format == CubeFormat.NZ:
            run, pitch = align_up(m, FRACTAL) * job.n_multiple, target.pitch * job.n_multiple
        else:
            run, pitch = count // m, target.pitch
        self._link.receive(start, staged.tensor, count // run, run, pitch or run)

    def _next_result(self, call: str, tensor: Tensor | None) -> Tensor | None:
        if not self._results:
            raise Fault("bad-argument", f"{call} has no result left to take", "start an asynchronous iterate first")
        ticket, result, count = self._results.popleft()
        self._link.wait(ticket)
        if tensor is None:
            return result
        check_tensor("C", tensor, self._c_type.dtype, UB)
        self._link.receive(tensor, result, 1, count, count)
        return None

    def async_get_tensor_c(self, c: Tensor) -> None:
        """`get_tensor_c(c, sync=False)`."""
        self.get_tensor_c(c, sync=False)

    def wait_get_tensor_c(self) -> None:
        """Holds vector instructions until the tiles that were taken to UB have arrived."""
        self._link.arrived()

    def get_offset_c(self) -> MatrixOffset:
        """Where the current tile lies in C."""
        job, tile = self._current("get_offset_c")
        offset = tile.row * job.plan.a.base * (self._original[4] or self._original[1]) + tile.column * job.plan.b.base
        return MatrixOffset(offset, tile.row, tile.column, *job.size(tile))

    def iterate_all(
        self,
        tensor: Tensor,
        en_atomic: int = 0,
        sync: bool = True,
        en_sequential_write: bool | None = False,
        wait_iterate_all: bool | None = False,
        fake_msg: bool | None = False,
    ) -> None:
        """Computes this core's whole share of C.

        Without `sync` the call returns at once; `wait_iterate_all` then allows a call of that name.
        `fake_msg` computes nothing, and keeps in step with the vector core that shares a matrix.
        """
        if not self._start(IterateMode.ITERATE_MODE_ALL, "iterate_all"):
            return
        if fake_msg and not (self._a_type.ib_share or self._b_type.ib_share):
            raise Fault("bad-argument", "fake_msg needs an A or B with ib_share")
        if self._config.is_partial_output:
            raise Fault("bad-argument", "is_partial_output needs iterate and get_tensor_c, not iterate_all")
        check_tensor("C", tensor, self._c_type.dtype, GM, UB, L1)
        self._products += 1
        self._job, self._position = None, -1
        target = self._target(tensor, en_atomic, bool(en_sequential_write), local=tensor.space != GM)
        jobs = [] if fake_msg else [[self._make_job(shared=(self._number, self._products))]]
        m, n, _ = self._single
        count = target.elements(m, n if target.format == CubeFormat.NZ else target.pitch or n)
        self._finish(jobs, [0], target, count, sync, "wait_iterate_all" if wait_iterate_all else None)

    def _work(self, sums: list[list[Job]], offsets: list[int], target: Target, accumulate: bool) -> Work:
        def run(engine: Engine) -> None:
            dtype = target.tensor.dtype
            for jobs, offset in zip(sums, offsets, strict=False):
                part = attrs.evolve(target, tensor=view(target.tensor, dtype, offset * dtype.sizeof()))
                engine.product(self, jobs, part, self._config.en_unit_flag, accumulate)

        return run

    def _finish(
        self,
        sums: list[list[Job]],
        offsets: list[int],
        target: Target,
        count: int,
        sync: bool,
        waiter: str | None,
        accumulate: bool = False,
    ) -> None:
        """Has each list of `sums` added up and stored at its offset. A C in UB takes `count` elements."""
        tensor, link = target.tensor, self._link
        if sync and waiter:
            raise Fault("bad-argument", f"{waiter} is only for a call without sync")
        if tensor.space == UB:
            if not sync:
                raise Fault("bad-argument", "a call without sync cannot put C in UB")
            target = attrs.evolve(target, tensor=link.staging((self._number, "C"), tensor.dtype, count))
        together = self._config.enable_mix_dual_master or (self._a_type.ib_share and self._b_type.ib_share)
        (ticket,) = link.submit([self._work(sums, offsets, target, accumulate)], together)
        if sync:
            link.wait(ticket)
        elif waiter:
            self._awaited[waiter].append(ticket)
        if tensor.space == UB:
            link.receive(tensor, target.tensor, 1, count, count)

    def _wait(self, call: str) -> None:
        if self._awaited[call]:
            self._link.wait(self._awaited[call].popleft())
        elif self._link.remote:
            raise Fault(
                "deadlock", f"{call} waits for a product that was never started", f"pass sync=False, {call}=True"
            )

    def wait_iterate_all(self) -> None:
        """Waits for an `iterate_all(sync=False, wait_iterate_all=True)`."""
        self._wait("wait_iterate_all")

    def wait_iterate_batch(self) -> None:
        """Waits for an `iterate_batch` or `iterate_n_batch` with `sync=False, wait_iterate_batch=True`."""
        self._wait("wait_iterate_batch")

    def iterate_batch(self, tensor: Tensor, *args: Any, **kwargs: Any) -> None:
        """Computes a batch of products.

        After `tensor` come `batch_a, batch_b, en_sequential_write, matrix_stride_a=0, matrix_stride_b=0,
        matrix_stride_c=0, en_partial_sum=False, en_atomic=0, sync=True, wait_iterate_batch=False`. After
        `set_batch_num` they may instead be `en_partial_sum, en_atomic, en_sequential_write` and the strides.
        """
        counted = "batch_a" in kwargs or (args and not isinstance(args[0], bool))
        (self._iterate_batch if counted else self._iterate_set_batch)(tensor, *args, **kwargs)

    def _iterate_set_batch(
        self,
        tensor: Tensor,
        en_partial_sum: bool,
        en_atomic: int,
        en_sequential_write: bool,
        *strides: int,
        **named: Any,
    ) -> None:
        if self._batches is None:
            raise Fault("bad-argument", "iterate_batch has no batch counts", "pass them, or call set_batch_num first")
        options = {"en_partial_sum": en_partial_sum, "en_atomic": en_atomic}
        self._iterate_batch(tensor, *self._batches, en_sequential_write, *strides, **options, **named)

    def _iterate_batch(
        self,
        tensor: Tensor,
        batch_a: int,
        batch_b: int,
        en_sequential_write: bool,
        matrix_stride_a: int = 0,
        matrix_stride_b: int = 0,
        matrix_stride_c: int = 0,
        en_partial_sum: bool | None = False,
        en_atomic: int | None = 0,
        sync: bool = True,
        wait_iterate_batch: bool | None = False,
    ) -> None:
        if not self._start(IterateMode.ITERATE_MODE_BATCH, "iterate_batch"):
            return
        check_tensor("C", tensor, self._c_type.dtype, GM, UB)
        strides = (matrix_stride_a, matrix_stride_b, matrix_stride_c)
        target, ((sums, offsets),) = self._batch(
            tensor, 1, batch_a, batch_b, en_sequential_write, strides, en_atomic or 0
        )
        if en_partial_sum and (len(sums) > 1 or len(sums[0][0].tiles()) > 1):
            raise _not_one_tile(sums[0][0])
        count = len(sums) * target.elements(*self._single[:2])
        waiter = "wait_iterate_batch" if wait_iterate_batch else None
        self._finish(sums, offsets, target, count, sync, waiter, bool(en_partial_sum))

    def _batch(
        self,
        tensor: Tensor,
        loops: int,
        batch_a: int,
        batch_b: int,
        packed: bool,
        strides: tuple[int, ...],
        atomic: int = 0,
    ) -> tuple[Target, list[tuple[list[list[Job]], list[int]]]]:
        """C as a target, and for each of `loops` batches its sums and their offsets in C."""
        if strides[2]:
            raise Fault("bad-argument", "matrix_stride_c is reserved, and must be 0")
        if self._quant is not None or self._a_type.dtype.bits < 8:
            raise Fault("bad-argument", "a batch can be neither quantised nor of int4")
        if self._a_type.layout != self._b_type.layout:
            raise Fault("bad-argument", "the A and B of a batch must have one layout")
        self._job, self._position = None, -1
        biases = loops * max(batch_a, batch_b) if self._config.is_bias_batch else 1
        job = self._make_job(copies=(loops * batch_a, loops * batch_b, biases))
        target = self._target(tensor, atomic, local=tensor.space != GM)
        a = self._layout("A", job.a, job.m, strides[0])
        b = self._layout("B", job.b, job.n, strides[1])
        size = target.elements(job.m, job.n)
        pitch = align_up(job.m, FRACTAL) if target.format == CubeFormat.NZ else size // job.m
        c = Layout.of("C", self._c_type.layout, self._fields, pitch, size)
        if packed or tensor.space == UB:
            c = attrs.evolve(c, mode=LayoutMode.BNGS1S2, row_length=pitch, stride=size)

        def moved(source: Source, layout: Layout, index: int) -> Source:
            assert isinstance(source.data, Tensor)
            data = view(source.data, job.dtype, layout.offset(index) * job.dtype.sizeof())
            return attrs.evolve(source, data=data, pitch=layout.row_length, key=(source.key, index))

        groups, batches = pairs(a, b, c, batch_a, batch_b), []
        for loop in range(loops):
            sums = []
            for index, group in enumerate(groups, loop * len(groups)):
                bias = job.bias
                if bias is not None and self._config.is_bias_batch:
                    bias = view(bias, bias.dtype, index * job.n * bias.dtype.sizeof())
                sources = [(moved(job.a, a, loop * batch_a + i), moved(job.b, b, loop * batch_b + j)) for i, j in group]
                sums.append([attrs.evolve(job, a=left, b=right, bias=bias) for left, right in sources])
            batches.append((sums, [c.offset(loop * len(groups) + index) for index in range(len(groups))]))
        return attrs.evolve(target, pitch=c.row_length), batches

    def _layout(self, name: str, source: Source, outer: int, stride: int) -> Layout:
        if not isinstance(source.data, Tensor):
            raise Fault("bad-argument", f"the {name} of a batch cannot be a scalar")
        rows, columns = (outer, self._single[2]) if source.k_inner else (self._single[2], outer)
        nz = source.format == CubeFormat.NZ
        if nz:
            rows, columns = align_up(rows, FRACTAL), align_up(columns, 256 // source.data.dtype.bits)
        layout = Layout.of(name, self._a_type.layout, self._fields, rows if nz else columns, rows * columns)
        if nz and layout.rows:
            raise Fault("bad-argument", f"a {layout.mode.name} {name} must have the format ND")
        return attrs.evolve(layout, stride=stride or layout.stride)

    def iterate_n_batch(
        self,
        batch_loop: int,
        batch_a: int,
        batch_b: int,
        en_sequential_write: bool,
        matrix_stride_a: int = 0,
        matrix_stride_b: int = 0,
        matrix_stride_c: int = 0,
        sync: bool = True,
        wait_iterate_batch: bool = False,
    ) -> None:
        """Computes `batch_loop` batches into the workspace. Without `sync`, `get_batch_tensor_c` takes each."""
        self._allowed("is_n_batch", "iterate_n_batch")
        if not self._start(IterateMode.ITERATE_MODE_N_BATCH, "iterate_n_batch"):
            return
        if batch_loop < 1:
            raise Fault("bad-argument", f"iterate_n_batch was given {batch_loop} batches")
        strides, buffer = (matrix_stride_a, matrix_stride_b, matrix_stride_c), self._buffer("iterate_n_batch")
        target, batches = self._batch(buffer, batch_loop, batch_a, batch_b, en_sequential_write, strides)
        tickets = self._link.submit([self._work(sums, offsets, target, False) for sums, offsets in batches])
        if sync:
            self._link.wait(tickets[-1])
        elif wait_iterate_batch:
            self._awaited["wait_iterate_batch"].append(tickets[-1])
        else:
            size, dtype = target.elements(*self._single[:2]), buffer.dtype
            self._results = deque(
                (ticket, view(buffer, dtype, offsets[0] * dtype.sizeof()), len(offsets) * size)
                for ticket, (_, offsets) in zip(tickets, batches, strict=True)
            )
            self._batches = batch_a, batch_b

    def get_batch_tensor_c(self, *args: Any, **kwargs: Any) -> Tensor | None:
        """The next batch of an asynchronous `iterate_n_batch`: copied to `tensor` in UB, or returned in GM.

        The parameters are `[tensor,] batch_a, batch_b, en_sequential_write=False, sync=True`; `sync` must be False.
        """
        if "tensor" not in kwargs and not (args and isinstance(args[0], Tensor)):
            args = (None, *args)
        return self._get_batch(*args, **kwargs)

    def _get_batch(
        self, tensor: Tensor | None, batch_a: int, batch_b: int, en_sequential_write: bool = False, sync: bool = True
    ) -> Tensor | None:
        if sync or en_sequential_write:
            raise Fault("bad-argument", "get_batch_tensor_c needs sync=False and en_sequential_write=False")
        if self._results and (batch_a, batch_b) != self._batches:
            raise Fault(
                "bad-argument", f"get_batch_tensor_c asks for {batch_a, batch_b}; each batch is {self._batches}"
            )
        return self._next_result("get_batch_tensor_c", tensor)

    def end(self) -> None:
        """Ends the product, and gives up a tile that was not taken out."""
        self._allowed("enable_end", "end")
        self._job, self._position = None, -1
        self._link.release(self)


def _not_one_tile(job: Job) -> Fault:
    return Fault(
        "bad-argument",
        f"en_partial_sum adds to the one tile in L0C, but this C is more than one {job.plan.a.base} x {job.plan.b.base} tile",
        "make the block as large as this core's share",
    )


def connect(pipe: Any, workspace: GlobalAddress | None, matmul: Matmul, tiling: TCubeTiling | None) -> Link:
    """Gives `matmul` its tiling and this core's link to the cube."""
    link = link_for(pipe, workspace, registering=True, dual=matmul._config.enable_mix_dual_master)
    link.objects += 1
    if link.objects > MOST_OBJECTS:
        raise Fault("bad-argument", f"a kernel can register at most {MOST_OBJECTS} Matmul objects")
    matmul._register(link, link.objects, tiling)
    return link


def register_matmul(pipe: Any, workspace: GlobalAddress, matmul: Matmul, tiling: TCubeTiling | None = None) -> None:
    """Connects `matmul` to the cube core; `workspace` is the system workspace, of 16 MiB.

    On the cube core of a mixed kernel this call serves the vector cores, and the kernel ends with it.
    """
    if not isinstance(matmul, Matmul):
        raise TypeError(f"register_matmul takes (pipe, workspace, matmul, tiling), and {matmul!r} is not a Matmul")
    if connect(pipe, workspace, matmul, tiling).serve():
        raise EndOfBlock
