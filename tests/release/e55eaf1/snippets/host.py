import numpy as np
from ascemu import host
from ascemu.kernels.add import launch_add

with host.Device("Ascend910B1") as device:
    upload, compute = device.create_stream(), device.create_stream()
    source = device.pinned(1000, np.float32)
    x, z = device.empty(1000, np.float32), device.empty(1000, np.float32)
    source[:] = 21

    uploaded = device.create_event()
    upload.copy(x, source)
    upload.record(uploaded)
    compute.wait(uploaded)  # without this line: a stream-race
    launch_add(x, x, z, compute)
    assert (z.numpy() == 42).all()

class Tiling(host.Struct):  # Tiling(host.Struct, pack=1) is #pragma pack(1)
    scale = host.Field(np.float16, default=1)
    counts = host.Field(np.uint32, length=3)  # a field's type may also be another Struct

tiling = Tiling(counts=[8, 8, 13])
assert Tiling.sizeof() == 16 and Tiling.unpack(tiling.pack()) == tiling

with host.Device() as device:
    context = host.TilingContext(device, guarded=True, copy_stream=device.create_stream())
    block = context.setup(host.cal_tiling_data(1000, 8))  # into the next host block
    tiling_gm = context.upload(block, device.default_stream)  # into the next device block: the kernel's argument

with host.Device() as device:
    a, b, event = device.create_stream(), device.create_stream(), device.create_event()
    with host.StreamAllocator([a, b]) as allocator:
        produced, consumed = allocator.allocate(1024, a), host.TensorData()
        a.memset(produced.buffer(), 0)
        consumed.wander_from(produced, b)  # b's own reference; it orders nothing
        produced.free()
        a.record(event)
        b.wait(event)
        b.copy(device.empty(256, np.float32), consumed.buffer(np.float32))
        consumed.free()
