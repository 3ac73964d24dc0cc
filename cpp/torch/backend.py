"""Makes "npu" a device of torch's, and lets kernels take its tensors."""

from __future__ import annotations

import ctypes
import functools
from pathlib import Path
from typing import Any

import torch

from ascemu import host
from ascemu.cpp.builds import cache
from ascemu.cpp.errors import CppError
from ascemu.cpp.toolkit import folder, hosted
from ascemu.cpp.torch import leniency, library, npu, operators
from ascemu.cpp.torch.card import answer, card
from ascemu.lang.compat import torch_npu as stand_in
from ascemu.lang.kernel import npu_tensors


class _CardBackend:
    def stream(self, given: Any) -> host.Stream:
        return card().stream(None if given is None else given.stream_id)

    def knows(self, stream: host.Stream) -> bool:
        return stream in card().program.streams.values()

    def storage(self, tensor: Any) -> host.DeviceBuffer:
        storage = tensor.untyped_storage()
        buffer = card().buffer(storage.data_ptr(), storage.nbytes())
        assert isinstance(buffer, host.DeviceBuffer)
        return buffer

    def site_packages(self) -> Path:
        return folder.ensured() / "python" / "site-packages"


@functools.cache
def enable() -> None:
    """This cannot be undone, since torch keeps a device for good."""
    if (other := torch._C._get_privateuse1_backend_name()) != "privateuseone":
        raise CppError(f"torch has room for one device from outside, and has been given {other!r} already")
    library.built()
    stand_in.disable()
    torch.utils.rename_privateuse1_backend("npu")
    torch._register_device_module("npu", npu.module())
    torch.utils.generate_methods_for_privateuse1_backend(for_storage=True)
    library.start(answer)
    operators.register()
    leniency.allow_numpy()
    leniency.allow_comparison()
    # A backward pass then runs on its caller's thread, where the user's line can be found.
    torch.autograd.set_multithreading_enabled(False)
    npu_tensors.backend = _CardBackend()


def serve_extensions(package: Path) -> None:
    """Let extensions link with the library in the `torch_npu` package, load into this process, and use the device."""
    enable()
    hosted.expect(card)
    # The vendor's library brings this one with it, and pybind11 extensions rely on that.
    ctypes.CDLL(str(Path(torch.__file__).with_name("lib") / "libtorch_python.so"), ctypes.RTLD_GLOBAL)
    link = package / "lib" / library.NAME
    if link.resolve() != library.built().resolve():
        with cache.scratch() as scratch:
            (scratch / link.name).symlink_to(library.built())
            cache.install(scratch / link.name, link)
