"""What `torch.npu` and `torch_npu.npu` hold."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

import torch

from ascemu import host
from ascemu.cpp.torch import streams
from ascemu.cpp.torch.card import answer, card, is_made
from ascemu.cpp.torch.refusals import refuser
from ascemu.host import settings


def _on_device(function: Callable[[], Any]) -> Callable[..., Any]:
    def call(device: Any = None) -> Any:
        streams.index_of(device)
        return function()

    return call


def _asking(question: str) -> Callable[..., Any]:
    return _on_device(lambda: answer(question, []))


def _init() -> None:
    card()


def _synchronize() -> None:
    """Python kernels may have been launched on another device."""
    if is_made():
        card().synchronize()
    if settings.active().entered or settings.active().default_device:
        host.current_device().synchronize()


def _properties() -> SimpleNamespace:
    chip = host.current_device().chip
    sizes = {"total_memory": chip.hbm_bytes, "L2_cache_size": chip.l2_bytes}
    return SimpleNamespace(name=chip.name, cube_core_num=chip.cube_cores, vector_core_num=chip.vector_cores, **sizes)


def _set_rng_state(new_state: Any, device: Any = None) -> None:
    streams.index_of(device)
    torch.set_rng_state(new_state)


def _manual_seed(seed: int) -> None:
    torch.default_generator.manual_seed(int(seed))


def _set_compile_mode(jit_compile: bool = False) -> None:
    """It chooses how a card builds torch's own operators, which run on the CPU here."""


def module() -> ModuleType:
    npu = ModuleType("torch.npu")
    vars(npu).update(
        is_available=lambda: True,
        is_initialized=is_made,
        init=_init,
        _is_in_bad_fork=lambda: is_made() and card().device.turns.is_inherited,
        device_count=lambda: 1,
        current_device=lambda: 0,
        set_device=_on_device(lambda: None),
        device=_on_device(contextlib.nullcontext),
        device_of=lambda _: contextlib.nullcontext(),
        synchronize=_on_device(_synchronize),
        get_device_name=_on_device(lambda: _properties().name),
        get_device_properties=_on_device(_properties),
        is_bf16_supported=lambda: True,
        get_amp_supported_dtype=lambda: [torch.float16, torch.bfloat16],
        Stream=streams.Stream,
        ExternalStream=streams.ExternalStream,
        Event=streams.Event,
        StreamContext=streams.StreamContext,
        stream=streams.StreamContext,
        current_stream=streams.current_stream,
        default_stream=streams.default_stream,
        set_stream=streams.set_stream,
        is_current_stream_capturing=lambda: False,
        manual_seed=_manual_seed,
        manual_seed_all=_manual_seed,
        initial_seed=torch.initial_seed,
        get_rng_state=_on_device(torch.get_rng_state),
        set_rng_state=_set_rng_state,
        empty_cache=lambda: answer("empty_cache", []),
        memory_allocated=_asking("allocated_bytes"),
        max_memory_allocated=_asking("peak_allocated_bytes"),
        memory_reserved=_asking("reserved_bytes"),
        max_memory_reserved=_asking("peak_reserved_bytes"),
        reset_peak_memory_stats=_asking("reset_peaks"),
        mem_get_info=_on_device(lambda: (answer("free_bytes", []), answer("total_bytes", []))),
        set_compile_mode=_set_compile_mode,
        config=SimpleNamespace(allow_internal_format=False),
        __path__=[],
        __getattr__=refuser("torch.npu"),
    )
    return npu
