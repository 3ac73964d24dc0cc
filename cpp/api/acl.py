"""The ACL runtime."""

from ascemu.cpp.family import Family
from ascemu.cpp.program import Program

api = Family("")
api.header("acl/acl.h", "acl/acl_rt.h", "acl/acl_base.h")
api.text("using aclError = int; constexpr int ACL_SUCCESS = 0; using aclrtStream = void*; using aclrtContext = void*;")
api.enum(
    "aclrtMemMallocPolicy",
    "ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY",
    scoped=False,
)
api.enum(
    "aclrtMemcpyKind",
    "ACL_MEMCPY_HOST_TO_HOST, ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST, ACL_MEMCPY_DEVICE_TO_DEVICE",
    scoped=False,
)


def _create_stream(program: Program) -> tuple[int, int]:
    handle = 0x1000 * (len(program.streams) + 1)
    program.streams[handle] = program.device.create_stream()
    return 0, handle


def _synchronize(stream: int, program: Program) -> int:
    program.streams.get(stream, program.device.default_stream).synchronize()
    return 0


def _malloc(size: int, policy: str, program: Program, site: int) -> tuple[int, int]:
    return 0, program.pointer_to(program.device.machine.gm.allocate(size, site).start)


def _copy(to: int, room: int, source: int, size: int, kind: str, program: Program) -> int:
    program.move(to, source, size)
    offset = program.offset_of(to)
    if offset and (allocation := program.device.machine.gm.find(offset)):
        allocation.written.add_range(offset - allocation.start, offset - allocation.start + size)
    return 0


for _signature in (
    "aclInit(const char* config)",
    "aclFinalize()",
    "aclrtSetDevice(int32_t id)",
    "aclrtResetDevice(int32_t id)",
    "aclrtCreateContext(aclrtContext* context, int32_t id)",
    "aclrtDestroyContext(aclrtContext context)",
    "aclrtFree(void* pointer)",
):
    api.function(f"aclError {_signature}", lambda *_: 0)
api.function("aclError aclrtCreateStream(OUT aclrtStream* stream)", _create_stream)
api.function("aclError aclrtDestroyStream(aclrtStream stream)", _synchronize)
api.function("aclError aclrtSynchronizeStream(aclrtStream stream)", _synchronize)
api.function("aclError aclrtMalloc(OUT void** pointer, size_t size, aclrtMemMallocPolicy policy)", _malloc)
api.function("aclError aclrtMemcpy(void* to, size_t room, const void* from, size_t size, aclrtMemcpyKind kind)", _copy)
api.text("inline aclError aclrtMallocHost(void** pointer, size_t size) { return *pointer = malloc(size), 0; }")
api.text("inline aclError aclrtFreeHost(void* pointer) { return free(pointer), 0; }")
