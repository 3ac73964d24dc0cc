"""The calls of the Matmul object that compute one product: tile by tile, or all at once."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NoReturn

import attrs

from ascemu.emulator.diagnostics.errors import Fault, NotEmulated, UsageError
from ascemu.emulator.hardware.architecture import GM, L0C, L1, UB, round_up
from ascemu.host.matmul_tiling.problem import FRACTAL
from ascemu.lang.adv.matmul.checks import check_position, check_tensor, warn
from ascemu.lang.adv.matmul.declarations import MatrixOffset, accumulator
from ascemu.lang.adv.matmul.describing import Describing
from ascemu.lang.adv.matmul.engine import Engine
from ascemu.lang.adv.matmul.enums import CubeFormat, IterateMode, ScheduleType
from ascemu.lang.adv.matmul.job import Job, ResultTile, Target
from ascemu.lang.adv.matmul.memories import view
from ascemu.lang.adv.matmul.outputs import tile_offset
from ascemu.lang.adv.matmul.relay.link import Ticket, Work
from ascemu.lang.memory.tensor import BaseTensor, LocalTensor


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


class Products(Describing):
    """The third of the four layers of `Matmul`. The last adds batches."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._tiles: list[ResultTile] = []
        self._products = 0
        self._holding = False  # a tile in L0C, which keeps the cube core from the other vector core
        self._awaited: dict[str, deque[Ticket]] = {"wait_iterate_all": deque(), "wait_iterate_batch": deque()}
        #: What asynchronous calls leave in the workspace: each result's ticket, place and elements.
        self._results: deque[tuple[Ticket, BaseTensor, int]] = deque()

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

    def _check_c(self, tensor: BaseTensor, *spaces: int) -> None:
        """A C in GM is always possible; one elsewhere must have been declared."""
        if check_tensor("C", tensor, self._c_type.dtype, *spaces).space != GM:
            check_position("C", tensor, self._c_type)
        if tensor.space == L1 and self._link.remote:
            raise NotEmulated("a Matmul C in TSCM from a vector core", "a cube-only kernel may put C in L1")

    def _buffer(self, call: str) -> BaseTensor:
        if self._workspace is None:
            raise Fault("bad-argument", f"{call} has nowhere to put its results", "call set_workspace first")
        return view(self._workspace, self._c_type.dtype)

    def iterate(
        self, en_partial_sum: bool = False, sync: bool = True, local_c_matrix: LocalTensor | None = None
    ) -> MatmulIterator:
        """Computes C tile by tile; take each out with `get_tensor_c`.

        `en_partial_sum` adds to the tile that L0C holds. `local_c_matrix` is the user's own L0C for the tile.
        Without `sync` the cube core runs ahead, into the workspace.
        """
        return MatmulIterator(partial(self._advance, bool(en_partial_sum), bool(sync), local_c_matrix))

    def _advance(self, accumulate: bool, sync: bool, into: LocalTensor | None) -> bool:
        if not self._start(IterateMode.ITERATE_MODE_NORMAL, "iterate"):
            return False
        if self._config.schedule_type == ScheduleType.OUTER_PRODUCT:
            raise NotEmulated("iterate with ScheduleType.OUTER_PRODUCT", "iterate_all is")
        if into is not None:
            check_tensor("local_c_matrix", into, accumulator(self._a_type.dtype), L0C)
        job = self._job = self._job or self._make_job()
        if self._position < 0:
            self._tiles = job.tiles()
            self._results.clear()
            if accumulate and into is None and len(self._tiles) > 1 and not job.partial_output:
                raise not_one_tile(job)
        self._position += 1
        if self._position >= len(self._tiles):
            return False
        tile = self._tiles[self._position]
        if sync or not self._link.remote:
            self._link.submit([lambda engine: engine.multiply(self, job, tile, accumulate, into)], reply=False)
            self._holding = True
        elif self._position == 0:
            self._run_ahead(job, accumulate)
        return True

    def _run_ahead(self, job: Job, accumulate: bool) -> None:
        def compute(tile: ResultTile, target: Target, engine: Engine) -> None:
            engine.multiply(self, job, tile, accumulate)
            engine.store(self, job, tile, target)

        first = self._target(self._buffer("an asynchronous iterate"), sequential=True)
        targets = [first.after(job, index) for index in range(len(self._tiles))]
        tickets = self._link.submit([partial(compute, *pair) for pair in zip(self._tiles, targets, strict=True)])
        self._results = deque(
            (ticket, target.tensor, target.elements(*job.size(tile)))
            for ticket, target, tile in zip(tickets, targets, self._tiles, strict=True)
        )

    def _current(self, call: str) -> tuple[Job, ResultTile]:
        if self._job is None or not 0 <= self._position < len(self._tiles):
            repair = "call it after an iterate that found a tile, and before the product's shape or tensors change"
            raise Fault("bad-argument", f"{call} has no tile", repair)
        return self._job, self._tiles[self._position]

    def get_tensor_c(self, *args: Any, **kwargs: Any) -> BaseTensor | None:
        """Takes out the tile that `iterate` made.

        The parameters are `tensor, en_atomic=0, en_sequential_write=False, sync=True, optional_tensor=None`.
        The tile goes to its place in C, or with `en_sequential_write` to the start of `tensor`; `optional_tensor`,
        in UB, gets it too. With no `tensor`, the next result of an asynchronous `iterate` is returned, in GM.
        `padded_rows` is C++'s `doPad`: the height, width and two gaps of a copy to UB that fills each row with zeros.
        """
        self._allowed("enable_get_tensor_c", "get_tensor_c")
        if "tensor" not in kwargs and not (args and isinstance(args[0], BaseTensor)):
            args = (None, *args)
        return self._get_tensor_c(*args, **kwargs)

    def _get_tensor_c(
        self,
        tensor: BaseTensor | None,
        en_atomic: int = 0,
        en_sequential_write: bool = False,
        sync: bool = True,
        optional_tensor: BaseTensor | None = None,
        padded_rows: Sequence[int] | None = None,
    ) -> BaseTensor | None:
        if tensor is None or self._results:
            if sync or en_atomic or optional_tensor is not None:
                raise Fault("bad-argument", "the results of an asynchronous iterate are taken with sync=False alone")
            return self._next_result("get_tensor_c", tensor, padded_rows)
        if not self._link.active:
            return None
        job, tile = self._current("get_tensor_c")
        self._check_c(tensor, GM, UB, L1)
        self._holding = False
        target = self._target(tensor, en_atomic, en_sequential_write, local=tensor.space != GM)
        if tensor.space == UB:
            self._tile_to_ub(job, tile, target, padded_rows)
            return None
        (ticket,) = self._link.submit([lambda engine: engine.store(self, job, tile, target)])
        if optional_tensor is not None:
            check_tensor("optional_tensor", optional_tensor, self._c_type.dtype, UB)
            self._tile_to_ub(job, tile, self._target(optional_tensor, 0, en_sequential_write, local=True))
        elif sync:
            self._link.wait(ticket)
        return None

    def _tile_to_ub(self, job: Job, tile: ResultTile, target: Target, padded_rows: Sequence[int] | None = None) -> None:
        """The cube core cannot reach UB: the tile goes through the system workspace."""
        (m, n), dtype = job.size(tile), target.tensor.dtype
        count = target.elements(m, n)
        staged = attrs.evolve(target, tensor=self._link.staging((self._number, "C"), dtype, count), pitch=0)
        self._link.wait(*self._link.submit([lambda engine: engine.store(self, job, tile, staged)]))
        if job.skips(tile):
            return
        start = view(target.tensor, dtype, tile_offset(job, tile, target) * dtype.sizeof())
        if target.format == CubeFormat.NZ:
            run, pitch = round_up(m, FRACTAL) * job.n_multiple, target.pitch * job.n_multiple
        else:
            run, pitch = count // m, target.pitch
        if padded_rows:  # only an asynchronous call has gaps
            self._link.receive_rows(start, staged.tensor, (*padded_rows[:2], 0, 0))
        else:
            self._link.receive(start, staged.tensor, count // run, run, pitch or run)
        self._link.arrived()

    def _next_result(
        self, call: str, tensor: BaseTensor | None, padded_rows: Sequence[int] | None = None, wait: bool = True
    ) -> BaseTensor | None:
        if not self._results:
            raise Fault("bad-argument", f"{call} has no result left to take", "start an asynchronous iterate first")
        ticket, result, count = self._results.popleft()
        self._link.wait(ticket)
        if tensor is None:
            return result
        self._check_c(tensor, UB)
        if padded_rows:
            self._link.receive_rows(tensor, result, padded_rows)
        else:
            self._link.receive(tensor, result, 1, count, count)
        if wait:
            self._link.arrived()
        return None

    def async_get_tensor_c(self, c: BaseTensor) -> None:
        """Starts `get_tensor_c(c, sync=False)`. Vector instructions may read `c` after `wait_get_tensor_c`."""
        self._next_result("async_get_tensor_c", c, wait=False)

    def wait_get_tensor_c(self) -> None:
        """Holds vector instructions until the tiles that were taken to UB have arrived."""
        self._link.arrived()

    def get_offset_c(self) -> MatrixOffset:
        """Where the current tile lies in C."""
        job, tile = self._current("get_offset_c")
        warn("get_offset_c is reserved: a card gives no offset", "count the tiles in the loop")
        offset = tile.row * job.plan.a.base * (self._original[4] or self._original[1]) + tile.column * job.plan.b.base
        return MatrixOffset(offset, tile.row, tile.column, *job.size(tile))

    def iterate_all(
        self,
        tensor: BaseTensor,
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
        self._check_c(tensor, GM, UB, L1)
        self._products += 1
        self._job, self._position = None, -1
        sequential = bool(en_sequential_write) and self._relayed  # a cube core's own call takes no notice of it
        target = self._target(tensor, en_atomic, sequential, local=tensor.space != GM)
        jobs = [] if fake_msg else [[self._make_job(shared=(self._number, self._products))]]
        self._request.clear()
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
            link.arrived()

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

    def end(self) -> None:
        """Ends the product, and gives up a tile that was not taken out."""
        self._allowed("enable_end", "end")
        self._job, self._position = None, -1
        if self._holding:
            self._link.release(self)
            self._holding = False


def not_one_tile(job: Job) -> Fault:
    """The fault of a partial sum over more than L0C holds."""
    return Fault(
        "bad-argument",
        f"en_partial_sum adds to one tile in L0C, and this C is more than one of {job.plan.a.base} x {job.plan.b.base}",
        "make the block as large as this core's share",
    )
