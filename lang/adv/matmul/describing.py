"""Turns the settings of a Matmul object into the `Job` and `Target` that the cube core is given."""

from __future__ import annotations

from collections.abc import Hashable

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import GM, L1, round_up
from ascemu.host.matmul_tiling.problem import FRACTAL
from ascemu.lang.adv.matmul.enums import CubeFormat
from ascemu.lang.adv.matmul.job import Job, Source, Target, c_multiple
from ascemu.lang.adv.matmul.memories import view
from ascemu.lang.adv.matmul.requests import stage
from ascemu.lang.adv.matmul.settings import BIAS, MatmulSettings
from ascemu.lang.adv.matmul.tiling import MatmulApiStaticTiling
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.tensor import BaseTensor


class Describing(MatmulSettings):
    """The second of the four layers of `Matmul`."""

    def _make_job(self, shared: Hashable = None) -> Job:
        """The product as it is now set."""
        if self._plan is None:
            raise Fault("bad-argument", "this Matmul object has no tiling", "give one to register_matmul or to init")
        for name in "AB":
            if name not in self._inputs:
                raise Fault("bad-argument", f"the product has no {name}", f"call set_tensor_{name.lower()} first")
        if self._b_type.sparse and self._sparse_index is None:
            raise Fault("bad-argument", "the sparse B has no index", "call set_sparse_index first")
        (m, n, k), config, bias = self._single, self._config, self._bias
        if self._a_type.format == CubeFormat.VECTOR and m != 1:
            raise Fault("bad-argument", f"an A in the format VECTOR has one row, not {m}")
        if self._relayed and BIAS not in self._request.send():
            bias = None
        return Job(
            plan=self._plan,
            dtype=self._a_type.dtype,
            a=self._source("A", shared),
            b=self._source("B", shared),
            bias=None if bias is None else self._for_cube(BIAS, bias),
            m=m,
            n=n,
            k=k,
            n_multiple=c_multiple(self._c_type.format, self._c_type.dtype, config.is_enable_channel_split),
            whole_panels=config.do_multi_data_load or config.do_special_mdl,
            constant_tiling=isinstance(self._declared, MatmulApiStaticTiling),
            long_rows=config.intrinsics_check,
            partial_output=config.is_partial_output,
            first_k=here()[0].block_idx if config.enable_kdim_reorder_load else 0,
            policy=self._policy,
            user_data=(self._user_data[0], self._user_data[1]),
        )

    def _source(self, name: str, shared: Hashable) -> Source:
        is_b = name == "B"
        declared, (data, transposed) = self._b_type if is_b else self._a_type, self._inputs[name]
        k_inner, format = transposed == is_b, declared.format
        if not isinstance(data, BaseTensor):
            return Source(data, CubeFormat.SCALAR, k_inner, 0, object())
        outer, k = self._single[is_b], self._single[2]
        if data.space == GM:  # a matrix in local memory is just this core's share
            outer, k = self._original[is_b], self._original[2 + is_b]
        rows, columns = (outer, k) if k_inner else (k, outer)
        c0 = 256 // declared.dtype.bits
        if data.space == L1:
            data = self._link.in_l1(data)
            if format not in (CubeFormat.NZ, CubeFormat.VECTOR):
                raise Fault("bad-argument", f"{name} is in L1, so its format must be NZ, not {format.name}")
            pitch = 1 if format == CubeFormat.VECTOR else round_up(rows, FRACTAL if k_inner else max(FRACTAL, c0))
        else:
            if format == CubeFormat.NZ:
                rows, columns = round_up(rows, FRACTAL), round_up(columns, c0)
            pitch = rows if format == CubeFormat.NZ else columns
            data = self._for_cube(name, data)
        key = (
            (shared, name, data.address, transposed, pitch, *self._single) if shared and declared.ib_share else object()
        )
        copy_in = self._callbacks.copy_b1 if is_b else self._callbacks.copy_a1
        index = self._sparse_index if is_b else None
        return Source(data, format, k_inner, pitch, key, copy_in, index, round_up(outer, FRACTAL))

    def _target(self, tensor: BaseTensor, atomic: int = 0, sequential: bool = False, local: bool = False) -> Target:
        """C as a target. One that is bound for local memory holds only this core's share."""
        if atomic not in (0, 1, 2, 3):
            raise Fault("bad-argument", f"en_atomic is 0 (none), 1 (add), 2 (max) or 3 (min), not {atomic}")
        if atomic and local:
            raise Fault("bad-argument", "only a C in GM can be written atomically")
        format, split = self._c_type.format, self._config.is_enable_channel_split
        m, n = self._single[:2] if local else self._original[:2]
        if format == CubeFormat.NZ:
            pitch = round_up(m, FRACTAL)
        else:
            pitch = round_up(self._original[4] or n, c_multiple(format, tensor.dtype, split))
        return Target(
            tensor=view(tensor, tensor.dtype),
            format=format,
            pitch=0 if sequential else pitch,
            atomic=atomic,
            channel_split=split,
            relu=self._config.enable_relu,
            quant=self._quant,
            copy_out=self._callbacks.data_copy_out,
        )

    def _for_cube(self, name: str, tensor: BaseTensor) -> BaseTensor:
        """Where the cube core finds `tensor` as a product begins."""
        if name not in self._staged:
            return tensor
        count = self._elements(name)
        if count > self._staged[name].size:
            self._staged[name] = stage(self._link, (self._number, name), tensor, count)
        return self._staged[name].take(name, count)
