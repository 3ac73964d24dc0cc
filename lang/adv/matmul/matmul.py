"""The Matmul object, with its calls for batches, and its registration with the cube core."""

from __future__ import annotations

from collections import deque
from typing import Any

import attrs

from ascemu.emulator.diagnostics.errors import EndOfBlock, Fault
from ascemu.emulator.hardware.architecture import GM, UB, round_up
from ascemu.host.matmul_tiling import TCubeTiling
from ascemu.host.matmul_tiling.problem import FRACTAL
from ascemu.lang.adv.matmul.batches import BatchLayout, pairs
from ascemu.lang.adv.matmul.enums import CubeFormat, IterateMode, LayoutMode
from ascemu.lang.adv.matmul.job import Job, Source, Target
from ascemu.lang.adv.matmul.memories import view
from ascemu.lang.adv.matmul.products import Products, not_one_tile
from ascemu.lang.adv.matmul.relay import link_for
from ascemu.lang.adv.matmul.relay.link import MatmulLink
from ascemu.lang.memory.tensor import BaseTensor, GlobalAddress

MOST_OBJECTS = 4


class Matmul(Products):
    """C = A x B + bias on the cube core.

    On a vector core of a mixed kernel, each call is a request to that AI Core's cube core.
    """

    def iterate_batch(self, tensor: BaseTensor, *args: Any, **kwargs: Any) -> None:
        """Computes a batch of products.

        After `tensor` come `batch_a, batch_b, en_sequential_write, matrix_stride_a=0, matrix_stride_b=0,
        matrix_stride_c=0, en_partial_sum=False, en_atomic=0, sync=True, wait_iterate_batch=False`. After
        `set_batch_num` they may instead be `en_partial_sum, en_atomic, en_sequential_write` and the strides.
        """
        counted = "batch_a" in kwargs or (args and not isinstance(args[0], bool))
        (self._iterate_batch if counted else self._iterate_set_batch)(tensor, *args, **kwargs)

    def _iterate_set_batch(
        self,
        tensor: BaseTensor,
        en_partial_sum: bool,
        en_atomic: int,
        en_sequential_write: bool,
        *strides: Any,
        **named: Any,
    ) -> None:
        if self._batches is None:
            raise Fault("bad-argument", "iterate_batch has no batch counts", "pass them, or call set_batch_num first")
        options: dict[str, Any] = {"en_partial_sum": en_partial_sum, "en_atomic": en_atomic}
        self.iterate_batch(tensor, *self._batches, en_sequential_write, *strides, **options, **named)

    def _iterate_batch(
        self,
        tensor: BaseTensor,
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
        self._check_c(tensor, GM, UB)
        strides = (matrix_stride_a, matrix_stride_b, matrix_stride_c)
        target, ((sums, offsets),) = self._batch(
            tensor, 1, batch_a, batch_b, en_sequential_write, strides, en_atomic or 0
        )
        _check_partial_sum(en_partial_sum, sums)
        count = len(sums) * target.elements(*self._single[:2])
        waiter = "wait_iterate_batch" if wait_iterate_batch else None
        self._finish(sums, offsets, target, count, sync, waiter, bool(en_partial_sum))

    def _batch(
        self,
        tensor: BaseTensor,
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
        job = self._make_job()
        target = self._target(tensor, atomic, local=tensor.space != GM)
        a = self._layout("A", job.a, job.m, strides[0])
        b = self._layout("B", job.b, job.n, strides[1])
        size = target.elements(job.m, job.n)
        pitch = round_up(job.m, FRACTAL) if target.format == CubeFormat.NZ else size // job.m
        c = BatchLayout.of("C", self._c_type.layout, self._fields, pitch, size)
        if packed or tensor.space == UB:
            c = attrs.evolve(c, mode=LayoutMode.BNGS1S2, row_length=pitch, stride=size)

        def moved(source: Source, layout: BatchLayout, index: int) -> Source:
            assert isinstance(source.data, BaseTensor)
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

    def _layout(self, name: str, source: Source, outer: int, stride: int) -> BatchLayout:
        if not isinstance(source.data, BaseTensor):
            raise Fault("bad-argument", f"the {name} of a batch cannot be a scalar")
        rows, columns = (outer, self._single[2]) if source.k_inner else (self._single[2], outer)
        nz = source.format == CubeFormat.NZ
        if nz:
            rows, columns = round_up(rows, FRACTAL), round_up(columns, 256 // source.data.dtype.bits)
        layout = BatchLayout.of(name, self._a_type.layout, self._fields, rows if nz else columns, rows * columns)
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
        en_partial_sum: bool = False,
        en_atomic: int = 0,
    ) -> None:
        """Computes `batch_loop` batches into the workspace. Without `sync`, `get_batch_tensor_c` takes each."""
        self._allowed("is_n_batch", "iterate_n_batch")
        if not self._start(IterateMode.ITERATE_MODE_N_BATCH, "iterate_n_batch"):
            return
        if batch_loop < 1:
            raise Fault("bad-argument", f"iterate_n_batch was given {batch_loop} batches")
        strides, buffer = (matrix_stride_a, matrix_stride_b, matrix_stride_c), self._buffer("iterate_n_batch")
        target, batches = self._batch(buffer, batch_loop, batch_a, batch_b, en_sequential_write, strides, en_atomic)
        _check_partial_sum(en_partial_sum, batches[0][0])
        tickets = self._link.submit([self._work(sums, offsets, target, en_partial_sum) for sums, offsets in batches])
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

    def get_batch_tensor_c(self, *args: Any, **kwargs: Any) -> BaseTensor | None:
        """The next batch of an asynchronous `iterate_n_batch`: copied to `tensor` in UB, or returned in GM.

        The parameters are `[tensor,] batch_a, batch_b, en_sequential_write=False, sync=True`; `sync` must be False.
        """
        if "tensor" not in kwargs and not (args and isinstance(args[0], BaseTensor)):
            args = (None, *args)
        return self._get_batch(*args, **kwargs)

    def _get_batch(
        self,
        tensor: BaseTensor | None,
        batch_a: int,
        batch_b: int,
        en_sequential_write: bool = False,
        sync: bool = True,
    ) -> BaseTensor | None:
        if sync or en_sequential_write:
            raise Fault("bad-argument", "get_batch_tensor_c needs sync=False and en_sequential_write=False")
        if self._results and (batch_a, batch_b) != self._batches:
            raise Fault(
                "bad-argument", f"get_batch_tensor_c asks for {batch_a, batch_b}; each batch is {self._batches}"
            )
        return self._next_result("get_batch_tensor_c", tensor)


def _check_partial_sum(wanted: bool | None, sums: list[list[Job]]) -> None:
    if wanted and (len(sums) > 1 or len(sums[0][0].tiles()) > 1):
        raise not_one_tile(sums[0][0])


def connect(pipe: Any, workspace: GlobalAddress | None, matmul: Matmul, tiling: TCubeTiling | None) -> MatmulLink:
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
