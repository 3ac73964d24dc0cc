"""What every case has in common."""

from collections.abc import Sequence
from fractions import Fraction

import attrs

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.hardware.dtypes import DataType
from ascemu.emulator.timing.overhead import overhead_us


@attrs.frozen(kw_only=True)
class Workload:
    """A kernel with its settings. Each core does the first `share` of its work, and times are scaled up to match.

    `warm` times a second launch, for a share too small to fill L2 with the inputs that the whole run keeps there.
    `cached` buffers are in L2 from the start. Where cores are `alike` and memory does not limit them, only the first
    runs. A kernel whose scalar unit reads its data needs `values`.
    """

    cores: int
    share: Fraction = Fraction(1)
    warm: bool = False
    cached: bool = False
    alike: bool = False
    values: bool = False

    kernel_type = host.KernelType.AIV_ONLY

    def buffers(self) -> Sequence[tuple[int, DataType]]:
        """The length and type of each argument."""
        raise NotImplementedError

    def kernel(self, *tensors: asc.GlobalTensor) -> None:
        raise NotImplementedError

    @property
    def launched(self) -> int:
        return 1 if self.alike else self.cores

    def portion(self, count: int) -> int:
        return round(count * self.share)

    def launch(self, buffers: Sequence[host.DeviceBuffer]) -> host.Launch:
        def kernel(block: object) -> None:
            tensors = [asc.GlobalTensor() for _ in buffers]
            for tensor, buffer, (_, dtype) in zip(tensors, buffers, self.buffers(), strict=True):
                tensor.set_global_buffer(asc.GlobalAddress(buffer.allocation, buffer.address, dtype))
            self.kernel(*tensors)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)

        stream = buffers[0].device.default_stream
        return host.Launch(stream, type(self).__name__, kernel, self.launched, kernel_type=self.kernel_type)

    def timed_us(self, launch: host.Launch, buffers: Sequence[host.DeviceBuffer]) -> float:
        """The time that the vendor publishes for this kind of case."""
        chip = launch.trace.chip
        return launch.cycles / chip.mhz / self.share + overhead_us(chip, launch.run.kernel_type, self.cores)


@attrs.frozen(kw_only=True)
class Preload(Workload):
    """Reads buffers of so many bytes, to bring them into L2."""

    sizes: Sequence[int]
    cores: int = 1

    def buffers(self) -> Sequence[tuple[int, DataType]]:
        return [(size, asc.uint8) for size in self.sizes]

    def kernel(self, *tensors: asc.GlobalTensor) -> None:
        piece = 1 << 17
        local = asc.LocalTensor(asc.uint8, asc.TPosition.VECIN, 0, piece)
        for tensor, size in zip(tensors, self.sizes, strict=True):
            for offset in range(0, size, piece):
                asc.data_copy(local, tensor[offset:], min(piece, size - offset) // 32 * 32)


def band(count: int, parts: int, index: int) -> range:
    """One of `parts` consecutive bands, of which the first ones take an odd item each."""
    size, odd = divmod(count, parts)
    first = index * size + min(index, odd)
    return range(first, first + size + (index < odd))
