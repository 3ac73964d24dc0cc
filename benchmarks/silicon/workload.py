"""What every case has in common."""

from collections.abc import Sequence
from fractions import Fraction

import attrs

import ascemu.lang as asc
from ascemu import host
from ascemu.emulator.dtypes import DataType


@attrs.frozen(kw_only=True)
class Workload:
    """A kernel with its settings. Each core does the first `share` of its work, and times are scaled up to match.

    `warm` times a second launch, for a share too small to fill L2 with the inputs that the whole run keeps there.
    """

    cores: int
    share: Fraction = Fraction(1)
    warm: bool = False

    kernel_type = host.KernelType.AIV_ONLY

    def buffers(self) -> Sequence[tuple[int, DataType]]:
        """The length and type of each argument."""
        raise NotImplementedError

    def kernel(self, *tensors: asc.GlobalTensor) -> None:
        raise NotImplementedError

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
        return host.Launch(stream, type(self).__name__, kernel, self.cores, kernel_type=self.kernel_type)

    def timed_us(self, launch: host.Launch, buffers: Sequence[host.DeviceBuffer]) -> float:
        """The time that the vendor publishes for this kind of case."""
        return (launch.task_us - launch.launch_overhead_us) / self.share + launch.launch_overhead_us


def band(count: int, parts: int, index: int) -> range:
    """One of `parts` consecutive bands, of which the first ones take an odd item each."""
    size, odd = divmod(count, parts)
    first = index * size + min(index, odd)
    return range(first, first + size + (index < odd))
