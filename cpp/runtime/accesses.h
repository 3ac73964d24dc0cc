// A kernel's scalar accesses, through a tensor or a pointer. Each is covered by a lease or goes to Python.
//
// The compiler tells of a pointer's access just before making it, straight on the memory. So for one that Python
// checks, a load is given Python's value by patching the memory for a moment, and a store is taken out of the memory
// again, and sent, when the runtime is next entered.
#pragma once

namespace __ascemu {
namespace {

// Python opens a run only in the reply to an access, and never sooner than this into a stretch of them.
constexpr Word UNWATCHED_STORES = 16;

struct Patch {
    char* address;
    char byte;
};
Growing<Patch> patches;
struct Pending {
    const Stack* stack;
    uintptr_t address;
    size_t size;
    bool is_whole;
    Word operations;
} pending, suspect;
Growing<char> covered_bytes;  // What the pending store replaces.

bool is_on_device(const void* pointer) { return (uintptr_t(pointer) >> 44) - 1 < 2; }

void send_queued(const Stack* from, const char* target)
{
    outbox.push(Word(interned(from->frames, from->depth, target, nullptr)));
}

UNHURRIED void close_run(const Stack* stack)
{
    if (!is_run_open) return;
    const Growing<Word>& words = outcome();
    Word* outer = set_aside();
    send_queued(stack, "cpp.api.scalar_runs.close");
    __ascemu_put_bytes(Tag::bytes, words.items, words.size * sizeof(Word));
    __ascemu_tagged(Tag::end, 0), complete = outbox.size;
    take_up(outer);
}

void two_plain_values() { __ascemu_tagged(Tag::none, 0), __ascemu_tagged(Tag::none, 0); }
constexpr char ACCESS[] = "cpp.api.scalar_accesses.access";

// `put` sends the tensor, and `offset` is how far that is from what `key` names. For a pointer, `index` is the pointer.
UNHURRIED uint64_t checked(const Stack* stack, Word key, const void* tensor, void (*put)(const void*), Word offset,
                           Word index, int size, const uint64_t* bits, Word operations)
{
    close_run(stack);
    Word* outer = set_aside();
    outbox.push(Word(stack));
    tensor ? put(tensor) : __ascemu_tagged(Tag::none, 0);
    const Word numbers[] = {Word(stack), key, offset, index, size, operations, stretch};
    for (Word number : numbers) __ascemu_put_signed(number);
    bits ? __ascemu_put_unsigned(*bits) : __ascemu_tagged(Tag::none, 0);
    uint64_t value = 0;
    if (++stretch < UNWATCHED_STORES && bits) queue_message(0);
    else {
        __ascemu_tagged(Tag::end, -1), await_turn();
        value = __ascemu_get_integer();
        if (Tag(__ascemu_next() & 255) == Tag::bytes) open_run(inbox.items + cursor);
    }
    take_up(outer);
    return value;
}

// One element of what a pointer's access spans. `key` tells the kinds of element apart.
uint64_t piece(const Stack* stack, uintptr_t address, int size, const uint64_t* bits, Word key)
{
    if (Lease* lease = lease_of(stack, key); lease && covers(lease, address, size, bits))
        return bits ? (store(address, size, *bits), 0) : loaded(address, size);
    return checked(stack, key, nullptr, nullptr, 0, address, size, bits, take_operations());
}

// Moves bytes between the device and the stack: at once if they are `is_whole`, else in aligned pieces.
void move_bytes(const Stack* stack, uintptr_t address, char* bytes, size_t size, bool writes, bool is_whole)
{
    for (size_t done = 0, part; done < size; done += part) {
        for (part = is_whole ? size : 8; !is_whole && (part > size - done || (address + done) % part);) part /= 2;
        uint64_t bits = 0;
        if (writes) memcpy(&bits, bytes + done, part);
        bits = piece(stack, address + done, part, writes ? &bits : nullptr, is_whole ? 0 : -Word(2 * part + writes));
        if (!writes) memcpy(bytes + done, &bits, part);
    }
}

// Undoes what the last checked access through a pointer left in the memory, and sends it if it was a store.
// g++ tells of both halves of a struct's assignment before it makes either, so an unchanged store stays a `suspect`.
void settle_pointers(size_t load_size = 0)
{
    for (; patches.size; --patches.size) *patches.items[patches.size - 1].address = patches.items[patches.size - 1].byte;
    Pending stored = pending.size ? pending : suspect;
    bool is_suspect = !pending.size;
    pending.size = suspect.size = 0;
    if (!stored.size) return;
    auto* memory = reinterpret_cast<char*>(stored.address);
    bool is_unchanged = !memcmp(memory, covered_bytes.items, stored.size);
    if (is_suspect && (is_unchanged || is_run_open)) return;
    char* bytes = static_cast<char*>(memcpy(malloc(2 * stored.size), memory, stored.size));
    memcpy(memory, covered_bytes.items, stored.size);
    Word since = take_operations();
    give_operations(stored.operations);
    move_bytes(stored.stack, stored.address, bytes, stored.size, true, stored.is_whole);
    give_operations(since);
    if (is_unchanged && load_size == stored.size) {
        covered_bytes.reserve(stored.size), memcpy(covered_bytes.items, memory, stored.size);
        suspect = stored, suspect.operations = 0;
    }
    free(bytes);
}

__attribute__((noinline)) void through_pointer(const Frame* frame, void* pointer, size_t size, bool writes, bool is_whole)
{
    if (!current) return;
    const Stack* stack = walked(frame, ACCESS, two_plain_values);
    auto* memory = static_cast<char*>(pointer);
    settle_pointers(writes ? 0 : size);
    if (writes) {
        Lease* lease = is_whole ? lease_of(stack, 0) : nullptr;
        if (lease && covers(lease, uintptr_t(pointer), size, true)) return;
        if (is_run_open) close_run(stack), await_turn();  // Python takes the cache back before the store lands.
        covered_bytes.reserve(size), memcpy(covered_bytes.items, memory, size);
        pending = {stack, uintptr_t(pointer), size, is_whole, take_operations()};
        return;
    }
    Pending stored = suspect;
    Growing<char> before = covered_bytes;
    covered_bytes = {}, suspect.size = 0;  // Other blocks may run meanwhile.
    char* bytes = static_cast<char*>(malloc(size));
    move_bytes(stack, uintptr_t(pointer), bytes, size, false, is_whole);
    for (size_t i = 0; i < size; ++i)
        if (memory[i] != bytes[i]) patches.push({memory + i, memory[i]}), memory[i] = bytes[i];
    free(bytes), free(covered_bytes.items), covered_bytes = before, suspect = stored;
    if (stored.size) memcpy(before.items, reinterpret_cast<void*>(stored.address), stored.size);
}

__attribute__((noinline)) void through_hook(const Frame* frame, void* pointer, int size, bool writes)
{
    Lease* lease = lease_of(frame, 0);
    if (!lease || !covers(lease, uintptr_t(pointer), size, writes)) through_pointer(frame, pointer, size, writes, true);
}

template <int size, bool writes>
__attribute__((always_inline)) inline void hook(void* pointer)
{
    auto* frame = static_cast<const Frame*>(__builtin_frame_address(0));
    if (!is_on_device(pointer)) return;
    if (RARELY(!covers_at_once(leases_at(frame->return_address), frame, uintptr_t(pointer), size, writes)))
        through_hook(frame, pointer, size, writes);
}

// `kind` is the size, negative for a store.
__attribute__((noinline)) uint64_t through_tensor(const Place* tensor, void (*put)(const void*), Word index, uint64_t bits,
                                                  int kind, const Frame* frame)
{
    if (!current) put(nullptr);
    Word key = tensor->key, offset = tensor->offset_bits >> 3;
    int size = abs(kind);
    const Stack* stack = nullptr;
    Lease* lease = lease_of(frame, key);
    if (!lease) stack = walked(frame, ACCESS, two_plain_values), settle_pointers(), lease = lease_of(stack, key);
    if (lease && (!lease->is_local || (offset | index) >= 0)) {
        uintptr_t address = lease->base + offset + index * size;
        if (covers(lease, address, size, kind < 0)) return kind < 0 ? (store(address, size, bits), 0) : loaded(address, size);
    }
    if (!stack) stack = walked(frame, ACCESS, two_plain_values), settle_pointers();
    return checked(stack, key, tensor, put, offset, index, size, kind < 0 ? &bits : nullptr, take_operations());
}

template <int size, bool writes>
__attribute__((always_inline)) inline uint64_t element_access(const Place* tensor, void (*put)(const void*), Word index, uint64_t bits)
{
    auto* frame = static_cast<const Frame*>(__builtin_frame_address(0));
    Lease* lease = leases_at(frame->return_address);
    Word offset = tensor->offset_bits >> 3;
    uintptr_t address = lease->base + offset + index * size;
    if (MOSTLY(lease->key == tensor->key) && MOSTLY((offset | index) >= 0) &&
        covers_at_once(lease, frame, address, size, writes))
        return writes ? (store(address, size, bits), 0) : loaded(address, size);
    return through_tensor(tensor, put, index, bits, writes ? -size : size, frame);
}

void* copy(const Frame* frame, void* to, const void* from, size_t size)
{
    if (!(is_on_device(to) || is_on_device(from)) || !current) return memmove(to, from, size);
    const Stack* stack = walked(frame, ACCESS, two_plain_values);
    settle_pointers();
    char* bytes = static_cast<char*>(malloc(size));
    if (is_on_device(from)) move_bytes(stack, uintptr_t(from), bytes, size, false, false);
    else memcpy(bytes, from, size);
    if (is_on_device(to)) move_bytes(stack, uintptr_t(to), bytes, size, true, false);
    else memcpy(to, bytes, size);
    return free(bytes), to;
}

void* fill(const Frame* frame, void* to, int byte, size_t size)
{
    if (!is_on_device(to) || !current) return memset(to, byte, size);
    void* bytes = memset(malloc(size), byte, size);
    return copy(frame, to, bytes, size), free(bytes), to;
}

// Before any other message of a block's: its accesses so far, and then its arithmetic.
void settle_scalars()
{
    if (!(stretch || pending.size || unhidden_operations() > 0)) return void(take_operations());
    auto* stack = reinterpret_cast<const Stack*>(outbox.items[complete]);
    Word* message = set_aside();
    settle_pointers(), close_run(stack);
    stretch = 0;
    if (Word operations = take_operations(); operations > hidden_operations) {
        send_queued(stack, "cpp.api.scalar_accesses.compute"), __ascemu_put_signed(operations);
        __ascemu_tagged(Tag::end, 0), complete = outbox.size;
    }
    take_up(message);
}

}  // namespace

#define FRAME static_cast<const Frame*>(__builtin_frame_address(0))
#define PIECES(name, size, writes) \
    void __tsan_##name(void* pointer) { if (is_on_device(pointer)) through_pointer(FRAME, pointer, size, writes, false); }
#define SIZE(size)                                                                                             \
    void __tsan_read##size(void* pointer) { hook<size, false>(pointer); }                                      \
    void __tsan_write##size(void* pointer) { hook<size, true>(pointer); }                                      \
    PIECES(unaligned_read##size, size, false) PIECES(unaligned_write##size, size, true)                        \
    uint64_t __ascemu_load##size(const Place* tensor, void (*put)(const void*), Word index)                    \
    {                                                                                                          \
        return element_access<size, false>(tensor, put, index, 0);                                                    \
    }                                                                                                          \
    void __ascemu_store##size(const Place* tensor, void (*put)(const void*), Word index, uint64_t bits)        \
    {                                                                                                          \
        element_access<size, true>(tensor, put, index, bits);                                                         \
    }

// The hooks of -fsanitize=thread, which both compilers call for every access that is not to a local variable.
extern "C" {
extern Word __ascemu_tally __attribute__((alias("__ascemu_own_tally")));
SIZE(1) SIZE(2) SIZE(4) SIZE(8)
PIECES(read16, 16, false) PIECES(write16, 16, true) PIECES(unaligned_read16, 16, false) PIECES(unaligned_write16, 16, true)
void __tsan_read_range(void* pointer, size_t size) { if (is_on_device(pointer)) through_pointer(FRAME, pointer, size, false, false); }
void __tsan_write_range(void* pointer, size_t size) { if (is_on_device(pointer)) through_pointer(FRAME, pointer, size, true, false); }
void* __tsan_memcpy(void* to, const void* from, size_t size) { return copy(FRAME, to, from, size); }
void* __tsan_memmove(void* to, const void* from, size_t size) { return copy(FRAME, to, from, size); }
void* __tsan_memset(void* to, int byte, size_t size) { return fill(FRAME, to, byte, size); }
void* __wrap_memcpy(void* to, const void* from, size_t size) __attribute__((alias("__tsan_memcpy")));
void* __wrap_memmove(void* to, const void* from, size_t size) __attribute__((alias("__tsan_memmove")));
void* __wrap_memset(void* to, int byte, size_t size) __attribute__((alias("__tsan_memset")));
void __tsan_init() {}
void __tsan_vptr_read(void*) {}
void __tsan_vptr_update(void*, void*) {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
}

#undef SIZE
#undef PIECES
#undef FRAME

}  // namespace __ascemu
