"""The setters of the Matmul object, which tell it its types, tiling, shapes and tensors."""

from __future__ import annotations

import numbers
import operator
from typing import Any

from ascemu.emulator.diagnostics.errors import Fault, NotEmulated
from ascemu.emulator.hardware import dtypes
from ascemu.emulator.hardware.architecture import GM, L1, UB, round_up
from ascemu.host.matmul_tiling import TCubeTiling
from ascemu.host.matmul_tiling.problem import FRACTAL
from ascemu.lang import cube
from ascemu.lang.adv.matmul.checks import check_config, check_position, check_tensor, positive_sizes, warn
from ascemu.lang.adv.matmul.config import MatmulConfig
from ascemu.lang.adv.matmul.declarations import MatmulCallBackFunc, MatmulType, check_types
from ascemu.lang.adv.matmul.enums import CubeFormat, LayoutMode, MatmulPolicy
from ascemu.lang.adv.matmul.job import Job
from ascemu.lang.adv.matmul.relay import link_for
from ascemu.lang.adv.matmul.relay.link import MatmulLink
from ascemu.lang.adv.matmul.requests import NextRequest, Staged, stage
from ascemu.lang.adv.matmul.tiling import BufferPlan, Fields, MatmulApiStaticTiling, make_plan, resolve
from ascemu.lang.calling.origin import here
from ascemu.lang.memory.tensor import BaseTensor, GlobalAddress, GlobalTensor, LocalTensor

BIAS = "the bias"


class MatmulSettings:
    """The first of the four layers of `Matmul`: what the object has been told."""

    def __init__(
        self,
        a: MatmulType,
        b: MatmulType,
        c: MatmulType,
        bias: MatmulType | None = None,
        matmul_config: MatmulConfig | MatmulApiStaticTiling | None = None,
        matmul_policy: MatmulPolicy | int | None = MatmulPolicy.MatmulPolicy,
        callbacks: MatmulCallBackFunc | None = None,
    ) -> None:
        for name, matrix in (("a", a), ("b", b), ("c", c), ("bias", bias or c)):
            if not isinstance(matrix, MatmulType):
                raise TypeError(f"{name} must be a MatmulType, not {matrix!r}")
        self._declared = MatmulConfig() if matmul_config is None else matmul_config
        config = getattr(self._declared, "cfg", self._declared)
        if not isinstance(config, MatmulConfig):
            raise TypeError(f"matmul_config must be a MatmulConfig, not {matmul_config!r}")
        check_types(a, b, c)
        self._a_type, self._b_type, self._c_type, self._bias_type = a, b, c, bias or c
        self._config = config
        self._policy = MatmulPolicy(matmul_policy or 0)
        self._callbacks = callbacks or MatmulCallBackFunc()
        check_config(config, self._policy, c)

        self._registered: MatmulLink | None = None
        self._number = 0
        self._fields: Fields = {}
        self._plan: BufferPlan | None = None
        self._single = [0, 0, 0]
        self._original = [0, 0, 0, 0, 0]  # M, N, Ka, Kb, and the row length of C if it is not N
        self._inputs: dict[str, tuple[BaseTensor | float, bool]] = {}
        self._bias: BaseTensor | None = None
        self._quant: BaseTensor | int | None = None
        self._sparse_index: BaseTensor | None = None
        self._workspace: BaseTensor | None = None
        self._batches: tuple[int, int] | None = None
        self._request = NextRequest()
        self._staged: dict[str, Staged] = {}
        self._user_data: list[Any] = [0, 0]
        self._sub_block: int | None = None
        self._job: Job | None = None
        self._position = -1  # of `iterate` among the tiles

    def _allowed(self, option: str, call: str) -> None:
        if not getattr(self._config, option):
            raise Fault("bad-argument", f"{call} is compiled out of this Matmul object", f"set {option} in its config")

    @property
    def _link(self) -> MatmulLink:
        if self._registered is None:
            self._registered = link_for(None, None)
        return self._registered

    @property
    def _relayed(self) -> bool:
        """Whether the calls reach the cube core as requests."""
        return self._link.remote and not self._config.enable_mix_dual_master

    def _stage(self, name: str, tensor: BaseTensor) -> None:
        """A tensor in UB is copied to GM as soon as it is set. Of a lone matrix, only the present share is."""
        self._staged.pop(name, None)
        if isinstance(tensor, LocalTensor) and tensor.space == UB and self._link.active:
            alone = self._plan is not None and self._a_type.layout == LayoutMode.NONE
            count = min(self._elements(name), tensor.get_size()) if alone else tensor.get_size()
            self._staged[name] = stage(self._link, (self._number, name), tensor, count)

    def _elements(self, name: str) -> int:
        """How many the share of A, B or the bias has in local memory."""
        m, n, k = self._single
        if name == BIAS:
            return n
        declared, outer = (self._b_type, n) if name == "B" else (self._a_type, m)
        rows, columns = (outer, k) if self._inputs[name][1] == (name == "B") else (k, outer)
        if declared.format == CubeFormat.NZ:
            return round_up(rows, FRACTAL) * round_up(columns, 256 // declared.dtype.bits)
        return rows * columns

    def _register(self, link: MatmulLink, number: int, tiling: TCubeTiling | None) -> None:
        self._registered, self._number = link, number
        self._take_tiling(tiling)

    def init(self, tiling: TCubeTiling | None, pipe: Any = None) -> None:
        """Takes a tiling, and forgets any tail and original shape. With `pipe`, a cube core need not register."""
        self._allowed("enable_init", "init")
        if self._registered is None:
            self._registered = link_for(pipe, None)
        self._take_tiling(tiling)

    def _take_tiling(self, tiling: TCubeTiling | None) -> None:
        if tiling is not None and not hasattr(tiling, "single_core_m"):
            raise TypeError(f"a Matmul object takes a TCubeTiling, not {tiling!r}")
        chip = here()[0].chip
        fields = self._fields = resolve(tiling, self._declared, self._a_type, self._b_type, chip)
        if fields:
            self._plan = make_plan(fields, self._config, self._a_type, chip)
            self._single = [fields[f"single_core_{axis}"] for axis in "mnk"]
            self._original = [fields["m"], fields["n"], fields["k_a"], fields["k_b"], 0]
        self._job, self._position = None, -1

    def set_org_shape(
        self, org_m: int, org_n: int, org_ka: int, org_kb: int | None = None, org_kc: int | None = None
    ) -> None:
        """The size of the whole matrices, which gives their row lengths. `org_kc` is C's, if it is not `org_n`."""
        self._allowed("enable_set_org_shape", "set_org_shape")
        sizes = positive_sizes("set_org_shape", org_m, org_n, org_ka, org_ka if org_kb is None else org_kb)
        self._original, self._job = sizes + (positive_sizes("set_org_shape", org_kc) if org_kc else [0]), None
        self._request.displace("set_org_shape")

    def set_single_shape(self, single_m: int, single_n: int, single_k: int) -> None:
        """The size of the next product. -1 leaves a size as it is."""
        self._resize("set_single_shape", single_m, single_n, single_k)

    def set_tail(self, tail_m: int = -1, tail_n: int = -1, tail_k: int = -1) -> None:
        """The same as `set_single_shape`."""
        self._allowed("enable_set_tail", "set_tail")
        self._resize("set_tail", tail_m, tail_n, tail_k)

    def _resize(self, call: str, *sizes: int) -> None:
        for axis, size in enumerate(sizes):
            if size != -1:
                self._single[axis], self._job = positive_sizes(call, size)[0], None
        self._request.add("the shape")

    def set_tensor_a(
        self, tensor: BaseTensor | float | None = None, transpose: bool = False, *, scalar: float | None = None
    ) -> None:
        """A, which is [K, M] if `transpose`. A number stands for a matrix full of it."""
        self._set_input("A", self._a_type, scalar if tensor is None else tensor, transpose)

    def set_tensor_b(
        self, tensor: BaseTensor | float | None = None, transpose: bool = False, *, scalar: float | None = None
    ) -> None:
        """B, which is [N, K] if `transpose`. A number stands for a matrix full of it."""
        self._set_input("B", self._b_type, scalar if tensor is None else tensor, transpose)

    def _set_input(self, name: str, declared: MatmulType, data: Any, transpose: bool) -> None:
        if isinstance(data, numbers.Real):
            if declared.dtype not in (dtypes.float16, dtypes.float32):
                raise Fault("bad-argument", f"a scalar {name} must be float16 or float32, not {declared.dtype}")
            if name == "B":
                warn("this chip's Matmul takes no number for B: a card leaves B as it was", "fill a matrix with it")
            data = float(data)
        else:
            data = check_tensor(name, data, declared.dtype, GM, UB, L1)
            check_position(name, data, declared)
        if transpose and name == "A" and (declared.dtype is dtypes.int4 or declared.format == CubeFormat.VECTOR):
            raise Fault("bad-argument", "an A of int4, or in the format VECTOR, cannot be transposed")
        if transpose and not declared.is_trans:
            message = f"{name} of {declared.dtype} is transposed, but its MatmulType says that it never is"
            repair = "set is_trans in the MatmulType and in the tiling"
            if declared.dtype.bits < 16:  # its blocks in L1 then grow beyond what was set aside
                raise Fault("bad-argument", message, repair)
            warn(message, repair)
        self._request.add(name)
        self._inputs[name] = data, bool(transpose)
        if isinstance(data, BaseTensor):
            self._stage(name, data)
        self._job, self._position = None, -1

    def set_bias(self, tensor: BaseTensor) -> None:
        """A row that is added to every row of C. From a vector core, it holds for one product."""
        self._allowed("enable_set_bias", "set_bias")
        tensor = check_tensor("the bias", tensor, self._bias_type.dtype, GM, UB)
        allowed = (dtypes.int32,) if self._a_type.dtype.is_int() else (dtypes.float16, dtypes.float32)
        if tensor.dtype not in allowed:
            raise Fault("bad-argument", f"a product of {self._a_type.dtype} cannot take a bias of {tensor.dtype}")
        if self._fields and not self._fields["is_bias"]:
            raise Fault("bad-argument", "set_bias with a tiling that has no bias", "call enable_bias(True) on the host")
        self._bias, self._job = tensor, None
        self._stage(BIAS, tensor)
        self._request.add(BIAS)

    def disable_bias(self) -> None:
        """Adds no bias from now on."""
        self._bias = self._job = None
        self._request.drop(BIAS)

    def set_quant_scalar(self, quant_scalar: int) -> None:
        """One factor for all of C, as the 64 bits that Fixpipe takes."""
        self._allowed("enable_quant_vector", "set_quant_scalar")
        self._quant = operator.index(quant_scalar) & (1 << 64) - 1
        self._request.add("the quantisation")

    def set_quant_vector(self, quant_vector: BaseTensor) -> None:
        """A factor for each column of C."""
        self._allowed("enable_quant_vector", "set_quant_vector")
        if isinstance(quant_vector, BaseTensor) and quant_vector.space == L1:
            raise NotEmulated("set_quant_vector with a tensor in L1")
        self._quant = check_tensor("the quantisation vector", quant_vector, dtypes.uint64, GM)
        self._request.add("the quantisation")

    def set_sparse_index(self, index_global: BaseTensor) -> None:
        """The NZ index of a 4:2 sparse B."""
        index_global = check_tensor("the sparse index", index_global, dtypes.uint8, GM)
        b = self._b_type
        if b.dtype is not dtypes.int8 or not b.is_trans or b.format != CubeFormat.ND:
            raise Fault("bad-argument", "only a transposed ND B of int8 can be sparse")
        self._sparse_index, self._job = index_global, None

    def set_workspace(self, addr: BaseTensor | GlobalAddress, size: int | None = None) -> None:
        """GM for the results of an asynchronous `iterate` and of `iterate_n_batch`; `size` is in elements."""
        if isinstance(addr, GlobalAddress):
            tensor = GlobalTensor()
            tensor.set_global_buffer(addr, size or None)
            addr = tensor
        self._workspace = check_tensor("the workspace", addr, None, GM)

    def set_local_workspace(self, tmp_buffer: BaseTensor) -> None:
        """UB for the object to work in. Only older chips need any, and this one leaves it untouched."""
        check_tensor("the local workspace", tmp_buffer, None, UB)

    def set_batch_num(self, batch_a: int, batch_b: int) -> None:
        """The matrices of A and B in the next cube-only `iterate_batch`."""
        count_a, count_b = positive_sizes("set_batch_num", batch_a, batch_b)
        self._batches = count_a, count_b

    def set_hf32(self, enable_hf32: bool = False, trans_mode: int = 0) -> None:
        """Rounds float32 inputs to HF32: ties to even, or with `trans_mode` 1 away from zero.

        It is a mode of the cube core, and so holds for every object that the core serves.
        """
        if trans_mode not in (0, 1):
            raise Fault("bad-argument", f"the trans_mode of set_hf32 is 0 or 1, not {trans_mode}")

        def switch(_: object) -> None:
            cube.set_hf32_mode(enable_hf32)
            cube.set_hf32_trans_mode(bool(trans_mode))

        if self._relayed:
            self._link.submit([switch], reply=False)
        else:
            switch(None)
        self._request.displace("set_hf32")

    def set_user_def_info(self, tiling_ptr: Any) -> None:
        """The `user_info` that callbacks receive."""
        self._user_data[0], self._job = tiling_ptr, None
        self._request.displace("set_user_def_info")

    def set_self_define_data(self, data_ptr: Any) -> None:
        """The `data` that callbacks receive."""
        self._allowed("enable_set_define_data", "set_self_define_data")
        self._user_data[1], self._job = data_ptr, None

    def set_sub_block_idx(self, sub_block_idx: int) -> None:
        """Sets what `get_sub_block_idx` returns."""
        self._sub_block = operator.index(sub_block_idx)

    def get_sub_block_idx(self) -> int:
        """Which of its AI Core's vector cores this is."""
        return here()[0].sub_block_idx if self._sub_block is None else self._sub_block
