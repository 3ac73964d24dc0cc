"""What each of the vendor's functions does on dav-2201 besides its arithmetic. `_edges.py` acts on it."""

from functools import cache
from typing import Final, Literal, NamedTuple


class Conduct(NamedTuple):
    """Operands are named by their place in a call: `dst`, `out1`, ... are written, and `src`, `in1`, ... are read.

    A call's first barrier orders all but the `first` operands after earlier vector work, and its last barrier orders
    all but the `last` before later work. `tmp` is the scratch. Where these vary with the shape, only those that are
    always exposed are listed.
    """

    first: str = ""
    last: str = ""
    in_place: str = ""  # the pairs that may be one tensor, such as "dst=src", or "any"
    documented: bool = False  # whether the vendor's reference allows those, and does not merely get away with them
    waits: bool = False  # the scalar unit waits for the vector pipe on the way
    scalar: str = ""  # the operands that the scalar unit reads without such a wait
    mask: Literal["reset", "kept", "partial"] = "reset"
    normal_mode: bool = False  # it does not leave counter mode before it starts
    compares: bool = False  # it overwrites the compare register
    scratch: bool = True  # it touches the scratch that its calculator asks for
    spoils: str = ""  # the sources that it leaves undefined


_SAME: Final = "dst=src"
_EITHER: Final = "dst=src dst=in1"
_STAGED: Final = Conduct("src tmp", "", _SAME)  # the source goes to the scratch first, and a barrier ends the call
_APART: Final = Conduct("src tmp")
_DIRECT: Final = Conduct("dst src", "", _SAME, scratch=False)
_ONE_INSTRUCTION: Final = Conduct("dst src", "dst src", _SAME, scratch=False)
_FENCED: Final = Conduct("", "", _SAME)
_FREE: Final = Conduct("", "", "any", documented=True)
_ALLOWED: Final = _STAGED._replace(documented=True)
_GRADIENT: Final = _FREE._replace(first="src in1 tmp", last="dst tmp")

#: Each key is some names, and after a colon the cases that its row is for. The last row that fits a call is its own.
CONDUCT: Final = {
    "Acosh Asinh Atan Atanh Ceil Cos Cosh Erf Erfc Exp Floor Frac Log2 Sin Sinh Tan Tanh": _STAGED,
    "Round Trunc Gelu FasterGelu FasterGeluV2 CumSum": _ALLOWED,
    "Asin": _APART,
    "Acos": _APART._replace(last="dst"),
    "Atanh: half": _STAGED._replace(last="dst tmp"),
    "Cos Sin: reuse": _APART,
    "Exp: reuse": Conduct("src"),
    "Ceil: float": _DIRECT,
    "Trunc: float": _DIRECT._replace(documented=True),
    "Erfc: float": _STAGED._replace(first="dst src"),
    "Log ClampMax ClampMin": _ONE_INSTRUCTION,
    "Floor: float": _ONE_INSTRUCTION,
    "Exp: plain": _ONE_INSTRUCTION,
    "Round: float": _ONE_INSTRUCTION._replace(documented=True),
    "Log10": _DIRECT._replace(last="dst"),
    "Log2: float": _DIRECT._replace(last="dst"),
    "Silu Swish": Conduct("dst src"),
    "Frac: float": Conduct("dst src"),
    "Sigmoid": _FENCED,
    "Sign": Conduct("dst", compares=True),
    "Digamma": Conduct("dst tmp", compares=True),
    "Digamma: half": _STAGED._replace(compares=True),
    "Lgamma Power": Conduct("tmp", "", _SAME, compares=True),
    "Lgamma: half": Conduct("tmp", "dst tmp", _SAME, compares=True),
    "Lgamma: reuse": Conduct("tmp", compares=True),
    "Power: half": Conduct("tmp", "", _EITHER, compares=True),
    "Power: float exponents": Conduct("tmp", compares=True),
    "Power: int": Conduct("", "", "dst=in1", waits=True, compares=True),
    "Fmod": Conduct(scratch=False),
    "Fmod: half": Conduct("", "", _EITHER),
    "GeGLU SwiGLU": Conduct("dst in1"),
    "GeGLU SwiGLU: half": Conduct("in1 tmp", "", _EITHER),
    "ReGlu": Conduct("src in1 tmp", "", _EITHER),
    "ReGlu: float": Conduct("dst in1", "", "dst=in1", scratch=False),
    "Xor": Conduct("dst src in1 tmp"),
    "Axpy": Conduct("in1 tmp", "", "dst=in1"),
    "Axpy: float": Conduct("dst in1", "dst in1", "dst=in1"),
    "Arange": Conduct(mask="partial", normal_mode=True),
    "Fill": Conduct("tmp"),
    # The softmax family.
    "SoftMax": Conduct("", "dst tmp", _SAME, documented=True),
    "SoftMax: float statistics": Conduct("", "dst", _SAME, documented=True),
    "SoftMax: float statistics basic": _FENCED._replace(documented=True),
    "SoftMax: NZ": _ALLOWED,
    "LogSoftMax": _FENCED,
    "LogSoftMax: half": _FENCED._replace(last="dst tmp"),
    "LogSoftMax: NZ": _FENCED,
    "SimpleSoftMax SoftmaxFlashV3": _FREE,
    "SimpleSoftMax: half basic": _FREE._replace(last="dst tmp"),
    "SimpleSoftMax: float": _FREE._replace(first="dst src in2", last="dst", scratch=False),
    "SimpleSoftMax: float basic": _FREE._replace(last="dst", scratch=False),
    "SoftmaxFlash": _FREE._replace(last="dst"),
    "SoftmaxFlash: update": _FREE,
    "SoftmaxFlash: update ragged": _FREE._replace(waits=True),
    "SoftmaxFlashV2": _FREE._replace(last="out1 tmp"),
    "SoftmaxFlashV2: float basic": _FREE._replace(last="out1 tmp", spoils="src"),
    "SoftmaxFlashV2: float basic update": _FREE._replace(last="out1 tmp", spoils="in1"),
    "SoftmaxFlashV2: packed": _FREE,
    "SoftmaxFlashV2: packed float basic": _FREE._replace(spoils="src"),
    "SoftmaxFlashV2: packed wide basic update": _FREE._replace(spoils="in1"),
    "SoftmaxGrad SoftmaxGradFront": _GRADIENT,
    "SoftmaxGrad SoftmaxGradFront: ragged": _GRADIENT._replace(waits=True),
    "SoftmaxGradFront: float": _GRADIENT._replace(last=""),
    "SoftmaxGradFront: float ragged": _GRADIENT._replace(last="", waits=True),
    "SoftmaxGradFront: float basic": _GRADIENT._replace(first=""),
    "AdjustSoftMaxRes": Conduct("", "dst"),
    # The normalisations.
    "RmsNorm": _ALLOWED._replace(waits=True),
    "LayerNorm": _ALLOWED._replace(compares=True),
    "LayerNorm: rstd": Conduct("tmp", "", _SAME, waits=True),
    "Normalize": Conduct("out1 src", "", "dst=in2 out1=src", waits=True),
    "DeepNorm": Conduct("src tmp", "", _EITHER, waits=True),
    "DeepNorm: basic": Conduct("src tmp", "", _EITHER),
    "DeepNorm: shared": Conduct("src tmp", "", _EITHER, documented=True, waits=True),
    "DeepNorm: shared basic": Conduct("src tmp", "", _EITHER, documented=True),
    "BatchNorm": _ALLOWED._replace(waits=True),
    "BatchNorm: float": _ALLOWED._replace(scalar="in1 in2"),
    "BatchNorm: basic": _ALLOWED,
    "GroupNorm": Conduct(waits=True),
    "GroupNorm: half": Conduct("tmp", "out1 out2 tmp", _SAME, documented=True, waits=True),
    "LayerNormGrad": _FREE._replace(first="in3 in4 tmp"),
    "LayerNormGrad: reuse": Conduct("in3 in4"),
    "LayerNormGradBeta": _FREE._replace(first="src tmp"),
    "LayerNormGradBeta: reuse": _FREE._replace(first="src in1", scratch=False),
    "WelfordUpdate": _FREE,
    "WelfordUpdate: reuse": Conduct("", "", "out1=in1", documented=True),
    "WelfordFinalize": Conduct("tmp", "", "dst=src out1=in1", compares=True),
    # Quantisation, reductions and sorting.
    "AscendQuant": _FREE._replace(first="src tmp"),
    "AscendQuant: float channels": _FREE._replace(first="in1", spoils="in1 in2"),
    "AscendDequant": Conduct("in1 tmp", "", _SAME),
    "AscendAntiQuant": Conduct("tmp"),
    "AscendAntiQuant: half": Conduct("dst src"),
    "Sum": _STAGED._replace(mask="partial"),
    "Sum: short": _ONE_INSTRUCTION,
    "Mean": _STAGED._replace(last="dst", mask="partial"),
    "Mean: short": _DIRECT._replace(last="dst"),
    "Mean: widened": _STAGED._replace(last="dst tmp"),
    "CumSum: float down": _DIRECT._replace(documented=True),
    "ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceAny ReduceAll": _STAGED,
    "ReduceMax ReduceMin ReduceProd ReduceAny ReduceAll: float AR": _STAGED._replace(last="dst tmp"),
    "ReduceProd: AR": Conduct("src", "dst tmp", _SAME),
    "ReduceXorSum": Conduct("src in1 tmp", "", _EITHER, waits=True),
    "TopK": _FENCED,
    "TopK: smallest": _FENCED._replace(last="dst"),
    "TopK: small": _FENCED._replace(waits=True),
    "TopK: small smallest": _FENCED._replace(last="dst", waits=True),
    "Extract": Conduct("dst src", "out1 src", mask="kept"),
    # Selection and layout.
    "DropOutBitModeInit": Conduct("tmp", normal_mode=True),
    "DropOut": _FREE._replace(first="in1"),
    "Select": _FREE._replace(compares=True),
    "Broadcast": Conduct("tmp", in_place="any"),
    "Broadcast: last": _APART,
    "Broadcast: scalar": Conduct(waits=True),
    "Broadcast: same": _DIRECT,
    "Pad": Conduct("tmp", "dst tmp", mask="partial"),
    "Pad: aligned": Conduct("dst src", "dst", _SAME, documented=True, mask="partial", normal_mode=True),
    "UnPad": _ONE_INSTRUCTION._replace(documented=True),
    "Transpose": Conduct("", "dst tmp", mask="kept"),
    "Transpose: plain": Conduct("dst src", "dst src", mask="kept"),
    "TransData": Conduct("tmp"),
    "TransData: NDC1HWC0": _APART._replace(mask="kept"),
    "TransData: FRACTAL_Z_3D": Conduct("dst"),
}


@cache
def conduct_of(name: str, cases: frozenset[str]) -> Conduct:
    rows = ((*key.partition(":")[::2], row) for key, row in reversed(CONDUCT.items()))
    return next(row for names, needs, row in rows if name in names.split() and cases.issuperset(needs.split()))
