"""Printing, dumping, assertions, and the calls of the vendor's CPU debugging."""

from functools import partial
from typing import Any

from ascemu import lang
from ascemu.cpp import tensors
from ascemu.cpp.family import Family
from ascemu.cpp.program import Program
from ascemu.emulator.architecture import GM, L0C, L1, SPACE_NAMES, UB
from ascemu.emulator.errors import Fault, UsageError
from ascemu.emulator.tensor import FREED
from ascemu.lang import debug
from ascemu.lang._call import here

_POSITIONS = {GM: lang.TPosition.GM, UB: lang.TPosition.VECCALC, L1: lang.TPosition.A1, L0C: lang.TPosition.CO1}

api = Family()
inner = api.within("ascemu")
builtin = api.within("")
api.header("utils/debug/asc_printf.h", "utils/debug/asc_dump.h", "utils/debug/asc_assert.h")
api.header("tikicpulib.h", containers=True)


def _switch(prints: bool, time_stamps: bool) -> None:
    switches = here()[0].state(debug.DebugSwitches)
    switches.prints, switches.time_stamps = prints, time_stamps


def _failed(condition: str, text: str, *values: Any) -> None:
    lang.ascendc_assert(False, "%s %s", condition, debug.formatted(text, values))


inner.function("void ascemu_switch(bool prints, bool timeStamps)", _switch)
inner.function("template <class... A> void ascemu_print(Located<const char*> text, A... a)", lang.printf, wait=True)
inner.function(
    "template <class... A> void ascemu_failed(Located<const char*> condition, const char* text, A... a)",
    _failed,
    wait=True,
)
# The rewriter sends every printf here, since the host's and the kernel's cannot be told apart by their arguments.
inner.text(
    """
    template <class T> auto ascemu_promoted(T value)
    { if constexpr (is_real<T> && sizeof(T) < 8) return double(value); else return value; }
    template <class T> auto ascemu_shown(T value)
    { if constexpr (std::is_same_v<T, uint64_t>) return as_on_device(value); else return value; }
    struct Printer {
        Site at;
        explicit Printer(Site site = Site()) : at(site) {}
        template <class... A> int operator()(const char* text, A... values) const
        {
            if (!in_kernel()) return ::printf(text, ascemu_promoted(values)...);
            ascemu_switch(ascemu_prints, ascemu_stamps, at);
            return ascemu_print({text, at}, ascemu_shown(values)...), 0;
        }
    };
    """,
    names=["printf", "PRINTF"],
)
inner.text(
    """template <class... A> void ascemu_assert(Site at, const char* condition, const char* text = "", A... values)
    {
        if (in_kernel()) ascemu_failed({condition, at}, text, values...);
        fprintf(stderr, "%s:%d: Assertion `%s' failed.\\n", at.file, at.line, condition), abort();
    }"""
)
api.macro(
    "ascendc_assert(condition, ...)",
    "((condition) ? void() : ::ascemu::ascemu_assert(::ascemu::Site(), #condition, ##__VA_ARGS__))",
)
api.macro(
    "ASCENDC_ASSERT(condition, ...)", "do { if (!(condition)) { __VA_ARGS__; ascendc_assert(condition); } } while (0)"
)
api.macro("ASCENDC_DEBUG_ASSERT(...)", "ASCENDC_ASSERT(__VA_ARGS__)")
api.macro("ASSERT(...)", "ascendc_assert(__VA_ARGS__)")
api.macro("KERNEL_LOG(level, text, ...)", 'printf("[" #level "] " text "\\n", ##__VA_ARGS__)')
api.function("void Trap()", lang.trap, wait=True)
builtin.function("void trap()", lang.trap, wait=True)

for _name, _head, _parameters, _arguments, _target in (
    *(
        (name, "template <class T>", f"const {kind}<T>& tensor, {parameters}", f"tensor, {arguments}", target)
        for kind in ("LocalTensor", "GlobalTensor")
        for name, parameters, arguments, target in (
            ("DumpTensor", "uint32_t a, uint32_t b", "a, b", lang.dump_tensor),
            ("DumpTensor", "uint32_t a, uint32_t b, const ShapeInfo& shape", "a, b, shape", lang.dump_tensor),
            ("DumpAccChkPoint", "uint32_t a, uint32_t b, uint32_t c", "a, b, c", lang.dump_acc_chk_point),
        )
    ),
    ("PrintTimeStamp", "inline", "uint32_t id", "id", lang.print_time_stamp),
):
    api.function(f"{_head} void ascemu_{_name}({_parameters})", _target, wait=True)
    api.text(
        f"{_head} void {_name}({_parameters}, ascemu::Site at = ascemu::Site())"
        f"{{ ascemu::ascemu_switch(ascemu_prints, ascemu_stamps, at), ascemu_{_name}({_arguments}, at); }}"
    )
for _name in ("MetricsProfStart", "asc_prof_start"):
    (builtin if _name.islower() else api).function(f"void {_name}()", lang.metrics_prof_start)
for _name in ("MetricsProfStop", "asc_prof_stop"):
    (builtin if _name.islower() else api).function(f"void {_name}()", lang.metrics_prof_stop)
api.refuse("CheckLocalMemoryIA", "every access is checked against its tensor anyway")


def _dump_at(space: int | None, pointer: int, desc: int, count: int, *, dtype: lang.DataType, program: Program) -> None:
    """Dump from a raw pointer into the memory `space` or, with None, into whichever it came from."""
    tensor: lang.GlobalTensor | lang.LocalTensor
    actual = tensors.space_of(program, pointer)
    if space not in (None, actual) or actual not in _POSITIONS:
        raise Fault("bad-argument", f"this call cannot dump from a pointer into {SPACE_NAMES[actual]}")
    if actual == GM:
        tensor = lang.GlobalTensor()
        tensor.set_global_buffer(lang.GlobalAddress(*tensors.locate(program, pointer), dtype))
    else:
        tensor = lang.LocalTensor(dtype, _POSITIONS[actual], tensors.local_address(pointer))
    lang.dump_tensor(tensor, desc, count)


for _suffix, _space in (("", None), ("_gm", GM), ("_ubuf", UB), ("_l1buf", L1), ("_cbuf", L0C)):
    _parameters = "const dtype* input, uint32_t desc, uint32_t count"
    inner.function(
        f"template <class dtype> void ascemu_dump{_suffix}({_parameters})", partial(_dump_at, _space), wait=True
    )
    builtin.text(
        f"template <class dtype> void asc_dump{_suffix}({_parameters}, ascemu::Site at = ascemu::Site())"
        "{ ascemu::ascemu_switch(ascemu_prints, ascemu_stamps, at);"
        f" ascemu::ascemu_dump{_suffix}(input, desc, count, at); }}"
    )


def _allocate(size_bytes: int, program: Program, site: int) -> int:
    """GM that the host fills through its pointer, unseen, so that all of it counts as written."""
    allocation = program.device.heap.allocate(size_bytes, site)
    allocation.written.add_range(0, size_bytes)
    return program.pointer_to(allocation.start)


def _free(pointer: int, program: Program, site: int) -> None:
    offset = program.offset_of(pointer)
    allocation = None if offset is None else program.device.machine.gm.find(offset)
    if allocation is None or allocation.start != offset or allocation.state == FREED:
        raise UsageError(f"GmFree is given {pointer:#x}, which is not a live pointer from GmAlloc")
    program.device.heap.free(allocation, site)


api.function("void* GmAlloc(size_t size)", _allocate)
api.function("void GmFree(void* pointer)", _free)
inner.function("void ascemu_synchronize()", lambda program: program.device.synchronize())
api.macro("ICPU_RUN_KF(kernel, blocks, ...)", "(kernel<<<blocks>>>(__VA_ARGS__), ::ascemu::ascemu_synchronize())")


def _set_mode(mode: str, program: Program) -> None:
    program.kernel_mode = {"AIV_MODE": "AIV_ONLY", "AIC_MODE": "AIC_ONLY", "MIX_MODE": "MIX_AIC_1_2"}.get(mode, mode)


builtin.enum("KernelMode", "MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1")
api.text("using ::KernelMode;")
api.function("void SetKernelMode(KernelMode mode)", _set_mode)
