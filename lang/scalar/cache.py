"""The scalar unit's cache of GM."""

from typing import Any

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import GM
from ascemu.emulator.memory.tensor import Tensor
from ascemu.lang.calling.expect import expect, member
from ascemu.lang.calling.origin import here
from ascemu.lang.enums import CacheLine, DcciDst
from ascemu.lang.memory.tensor import BaseTensor, GlobalAddress, GlobalTensor

__all__ = [
    "data_cache_clean_and_invalid",
    "data_cache_preload",
    "get_icache_preload_status",
    "icache_preload",
    "read_gm_by_pass_dcache",
    "write_gm_by_pass_dcache",
]


def data_cache_clean_and_invalid(
    entire_type: CacheLine, dcci_dst: DcciDst | BaseTensor = DcciDst.CACHELINE_OUT, dst: BaseTensor | None = None
) -> None:
    """Writes back and drops the line that a tensor starts in, or every line. UB is not cached."""
    block, site = here()
    call = "data_cache_clean_and_invalid"
    entire_type = member(call, "entire_type", entire_type, CacheLine)
    dst = expect(call, "dst", dcci_dst if isinstance(dcci_dst, BaseTensor) else dst, BaseTensor)
    if dcci_dst == DcciDst.CACHELINE_UB or (dst.space != GM and entire_type != CacheLine.ENTIRE_DATA_CACHE):
        block.scalar.spend("DataCacheCleanAndInvalid", block.chip.scalar_write_cycles, site)
    else:
        block.scalar.cache.flush(None if entire_type == CacheLine.ENTIRE_DATA_CACHE else dst.address, site)


def data_cache_preload(src: GlobalTensor, cache_offset: int) -> None:
    """Brings the line `cache_offset` bytes into a tensor into the cache."""
    block, site = here()
    block.scalar.cache.preload(src.shifted(cache_offset), site)


def icache_preload(pre_fetch_len: int) -> None:
    """Instruction fetch takes no time here, so this costs only its own issue."""
    block, site = here()
    if pre_fetch_len < 0:
        raise Fault("bad-argument", f"ICachePreLoad's length is {pre_fetch_len}")
    block.scalar.spend("ICachePreLoad", block.chip.issue_cycles, site)


def get_icache_preload_status() -> int:
    """0, for idle: a preload is over as soon as it is issued."""
    return 0


def _pointee(addr: GlobalAddress, site: int) -> Tensor:
    expect("an access past the cache", "addr", addr, GlobalAddress)
    tensor = Tensor()
    tensor.bind(addr.buffer, addr.dtype, addr.address, addr.buffer.end, site, site)
    return tensor


def read_gm_by_pass_dcache(addr: GlobalAddress) -> Any:
    block, site = here()
    return block.scalar.cache.read(_pointee(addr, site), 0, site, bypass=True).item()


def write_gm_by_pass_dcache(addr: GlobalAddress, value: Any) -> None:
    block, site = here()
    block.scalar.cache.write(_pointee(addr, site), 0, addr.dtype.convert(value), site, bypass=True)
