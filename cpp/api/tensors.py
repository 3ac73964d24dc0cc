"""What LocalTensor asks in C++ that Python kernels never need to."""

from ascemu import lang


def spell(tensor: lang.LocalTensor) -> tuple[int, int, int]:
    """The fields of its TBuffAddr."""
    return tensor.get_length(), tensor.address, tensor.get_position()
