// Pointers into tensors. Python is asked once for each tensor, and so learns which pointers a kernel may hold.
#pragma once

namespace __ascemu {
namespace {

// Maps one of the core's memories, such that a pointer's low 32 bits are the local address.
uintptr_t window_on(int space, uint64_t arena_offset, uint64_t size)
{
    for (size_t i = 0; i < windows.size; ++i)
        if (windows.items[i].arena_offset == arena_offset) return windows.items[i].address;
    uint64_t address = LOCAL_BASE + ((windows.size * 16 + space) << 32);
    void* wanted = reinterpret_cast<void*>(address);
    // A store past the end lands in the marks that follow the memory, from where it is taken out again.
    if (mmap(wanted, 2 * size, PROT_READ | PROT_WRITE, MAP_SHARED, arena_fd, arena_offset) != wanted)
        perror("ascemu: cannot map a local memory"), abort();
    windows.push({arena_offset, address});
    return address;
}

void six_plain_values() { two_plain_values(), two_plain_values(), two_plain_values(); }

}  // namespace

extern "C" {

uintptr_t __ascemu_point(const Place* tensor, void (*put)(const void*), Word index, int size)
{
    if (!current) put(nullptr);
    Word key = tensor->key, offset = (tensor->offset_bits >> 3) + index * size;
    Pointed& known = pointed_for(key);
    if (key && known.key == key && offset >= known.low && offset + size <= known.high) return known.base + offset;
    Word* outer = __ascemu_begin("cpp.api.scalar_accesses.point", six_plain_values);
    put(tensor), __ascemu_put_signed(tensor->offset_bits >> 3), __ascemu_put_signed(index), __ascemu_put_signed(size);
    __ascemu_wait();
    Word reply[6];
    for (Word& value : reply) value = __ascemu_get_integer();
    __ascemu_end(outer);
    known = {key, (reply[0] ? window_on(reply[0], reply[1], reply[2]) : 0) + reply[3], reply[4], reply[5]};
    return known.base + offset;
}

// For a debugger: where a whole tensor starts, and its size. See cpp/debugging/printers.py.
UNHURRIED __attribute__((used)) const Word* __ascemu_extent(Word handle, Word position, Word address)
{
    static Word reply[2];
    reply[0] = reply[1] = 0;
    if (!current) return reply;
    Word* outer = __ascemu_begin("cpp.api.debugger.extent", two_plain_values);
    __ascemu_put_signed(handle), __ascemu_put_signed(position), __ascemu_put_signed(address);
    __ascemu_wait();
    for (Word& value : reply) value = __ascemu_get_integer();
    __ascemu_end(outer);
    return reply;
}

uint64_t __ascemu_as_on_device(uint64_t value)
{
    for (size_t i = 0; i < windows.size; ++i)
        if (value - windows.items[i].address < 1 << 24) return uint32_t(value);
    return value;
}

}  // extern "C"
}  // namespace __ascemu
