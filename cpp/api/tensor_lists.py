"""Lists of tensors in GM."""

from array import array

from ascemu import lang
from ascemu.cpp.programs.program import Program


def describe(tensors: lang.ListTensorDesc, desc: lang.TensorDesc, index: int, program: Program) -> None:
    """GetDesc, which also fills the array that SetShapeAddr named."""
    tensors.get_desc(desc, index)
    if isinstance(desc.shape_addr, int) and desc.shape_addr:
        program.write(desc.shape_addr, array("Q", desc.dims).tobytes())
