// Counts a run of scalar accesses that Python has found to need no check. This is `Run.covers` of
// emulator/scalar_runs.py, step for step, and cpp/runs.py writes and reads its words.
#pragma once

namespace __ascemu {
namespace {

constexpr uintptr_t LINE_BYTES = 64;
constexpr int ENTRY_FRAMES = 3;  // Those of every block's stack that are outside the kernel.

struct Line {
    uintptr_t base;
    uint64_t stored;
    Line *older, *newer, *next;
    bool is_stale, is_changed;
    uint8_t filled_by;  // Leases count from 1 here.
    uint8_t stores[LINE_BYTES];
    char before[LINE_BYTES];
};

struct Lease {
    // As Python sends them. Addresses are this process's pointers; `marks` is the way from a byte of UB to its mark.
    const Stack* stack;
    Word key;
    uintptr_t base, low, high, written_low, written_high;
    intptr_t marks;
    Word size, writes, is_local;

    uintptr_t return_address, room;
    int depth;
    Word left, misses, operations;
    uint8_t* touched;  // A byte for each element of UB, and a bit for each of GM.
    uintptr_t first, last;  // The lowest and highest line that it has come to.
    Line* line;
    Lease* next;
};
constexpr size_t LEASE_WORDS = 11;

bool is_run_open, run_has_changed;
Word budget, hidden_operations, counted_operations;
Growing<Lease> leases;
Lease* lease_table[1024];
Growing<Line> lines;
size_t line_capacity;
Line ring;  // Its `newer` is the least recently used line.
Line* line_table[4096];

Lease*& leases_at(uintptr_t return_address) { return lease_table[return_address & 1023]; }
Line*& lines_at(uintptr_t base) { return line_table[(base * 0x9e3779b97f4a7c15) >> 52]; }
void unlink(Line* line) { line->older->newer = line->newer, line->newer->older = line->older; }
void make_newest(Line* line) { line->older = ring.older, line->newer = &ring, ring.older->newer = line, ring.older = line; }

void admit(Line* line, uintptr_t base)
{
    line->base = base, line->next = lines_at(base), lines_at(base) = line;
    line->stored = 0, line->is_stale = line->is_changed = false;
    make_newest(line);
}

__attribute__((always_inline)) inline void touch(Lease* lease, uintptr_t address, int size)
{
    uintptr_t element = (address - lease->low) >> __builtin_ctz(size);
    lease->touched[element >> 3] |= 1 << (element & 7);
}

bool evict(Line* line)
{
    if (line->is_stale) return false;
    unlink(line);
    Line** link = &lines_at(line->base);
    while (*link != line) link = &(*link)->next;
    *link = line->next;
    if (!line->is_changed) return true;
    run_has_changed |= memcmp(line->before, reinterpret_cast<void*>(line->base), LINE_BYTES) != 0;
    for (uintptr_t offset = 0; offset < LINE_BYTES; ++offset)
        if (int number = line->stores[offset])
            touch(&leases.items[number - 1], line->base + offset, leases.items[number - 1].size);
    return true;
}

Line* fetch(Lease* lease, uintptr_t base)
{
    Line* line = lines.size < line_capacity ? &lines.items[lines.size++] : evict(line = ring.newer) ? line : nullptr;
    if (line) admit(line, base), line->filled_by = lease - leases.items + 1, ++lease->misses;
    return line;
}

__attribute__((always_inline)) inline bool through_cache(Lease* lease, uintptr_t address, int size, bool writes)
{
    uintptr_t base = address & -LINE_BYTES, offset = address - base;
    uint64_t lanes = ((uint64_t(1) << size) - 1) << offset;
    Line* line = lease->line;
    if (line->base != base) {
        for (line = lines_at(base); line && line->base != base;) line = line->next;
        if (base < lease->first) lease->first = base;
        if (base > lease->last) lease->last = base;
    }
    bool is_stored = line && line->stored & lanes;
    if (!(writes || is_stored || (address >= lease->written_low && address + size <= lease->written_high))) return false;
    if (line ? line->is_stale : !(line = fetch(lease, base))) return false;
    if (ring.older != line) unlink(line), make_newest(line);
    if (base >= lease->first && base <= lease->last) lease->line = line;
    if (writes) {
        if (!line->is_changed) {
            memcpy(line->before, reinterpret_cast<void*>(base), LINE_BYTES), memset(line->stores, 0, LINE_BYTES);
            line->is_changed = true;
        }
        line->stored |= lanes, line->stores[offset] = lease - leases.items + 1;
    } else if (!is_stored) touch(lease, address, size);
    return true;
}

__attribute__((always_inline)) inline uint64_t loaded(uintptr_t address, int size)
{
    auto* at = reinterpret_cast<void*>(address);
    return size == 1 ? *(uint8_t*)at : size == 2 ? *(uint16_t*)at : size == 4 ? *(uint32_t*)at : *(uint64_t*)at;
}

__attribute__((always_inline)) inline void store(uintptr_t address, int size, uint64_t bits)
{
    auto* at = reinterpret_cast<void*>(address);
    if (size == 1) *(uint8_t*)at = bits;
    else if (size == 2) *(uint16_t*)at = bits;
    else if (size == 4) *(uint32_t*)at = bits;
    else *(uint64_t*)at = bits;
}

__attribute__((always_inline)) inline Word take_operations()
{
    Word operations = __ascemu_operations - counted_operations;
    return counted_operations = __ascemu_operations, operations;
}

__attribute__((always_inline)) inline bool covers(Lease* lease, uintptr_t address, int size, bool writes)
{
    if (address - lease->low > lease->room || address & (size - 1) || !lease->left) return false;
    if (!lease->is_local) {
        if (!through_cache(lease, address, size, writes)) return false;
    } else if (writes) store(address + lease->marks, size, 0), lease->touched[(address - lease->low) >> __builtin_ctz(size)] = 1;
    else if (lease->marks && loaded(address + lease->marks, size)) return false;
    --lease->left;
    if (Word counted = take_operations() - hidden_operations; counted > 0) lease->operations += counted;
    return true;
}

// The lease of the place that called the function whose frame this is.
__attribute__((always_inline)) inline Lease* lease_of(const Frame* frame, Word key)
{
    for (Lease* lease = leases_at(frame->return_address); lease; lease = lease->next) {
        if (lease->return_address != frame->return_address || lease->key != key) continue;
        int depth = 1;
        for (const Frame* outer = frame->caller; depth < lease->depth; outer = outer->caller, ++depth)
            if (outer->return_address - 1 != lease->stack->frames[depth]) break;
        if (depth >= lease->depth) return lease;
    }
    return nullptr;
}

Lease* lease_of(const Stack* stack, Word key)
{
    Lease* lease = leases_at(stack->frames[0] + 1);
    while (lease && (lease->stack != stack || lease->key != key)) lease = lease->next;
    return lease;
}

void open_run(const Word* words)
{
    size_t lease_count = *words++, line_count = *words++;
    line_capacity = *words++, budget = *words++;
    is_run_open = true, run_has_changed = false;
    leases.reserve(leases.size = lease_count);
    for (Lease* lease = leases.items; lease < leases.items + lease_count; ++lease, words += LEASE_WORDS) {
        *lease = {};
        memcpy(lease, words, LEASE_WORDS * sizeof(Word));
        lease->return_address = lease->stack->frames[0] + 1, lease->depth = lease->stack->depth - ENTRY_FRAMES;
        lease->room = lease->high - lease->size - lease->low, lease->left = budget;
        lease->first = ~uintptr_t(0), lease->line = &ring;
        size_t elements = lease->room / lease->size + 1;
        lease->touched = static_cast<uint8_t*>(calloc((lease->is_local ? elements * lease->writes : elements / 8) + 16, 1));
        lease->next = leases_at(lease->return_address), leases_at(lease->return_address) = lease;
    }
    ring.older = ring.newer = &ring;
    lines.reserve(line_capacity), lines.size = line_count;
    for (Line* line = lines.items; line < lines.items + line_count; ++line, words += 3)
        admit(line, words[0]), line->is_stale = words[1], line->stored = words[2], line->filled_by = 0;
}

// The edges of the ranges that a lease touched, after their number.
void put_touched(const Lease& lease, Growing<Word>& words)
{
    size_t count_at = words.size, element = 0, end = lease.room / lease.size + 1;
    words.push(0);
    if (lease.is_local ? !lease.writes : lease.first > lease.last) return;
    if (!lease.is_local) {
        if (lease.first > lease.low) element = (lease.first - lease.low) / lease.size;
        if (lease.last + LINE_BYTES < lease.high) end = (lease.last + LINE_BYTES - lease.low) / lease.size;
    }
    size_t stride = lease.is_local ? 8 : 64;  // The elements in a word of the map.
    uint64_t all = lease.is_local ? 0x0101010101010101 : ~uint64_t(0);
    bool is_inside = false;
    while (element < end) {
        if (element % stride == 0 && element + stride <= end &&
            reinterpret_cast<uint64_t*>(lease.touched)[element / stride] == (is_inside ? all : 0)) {
            element += stride;
            continue;
        }
        bool is_set = lease.is_local ? lease.touched[element] : lease.touched[element >> 3] >> (element & 7) & 1;
        if (is_set != is_inside) words.push(lease.low + element * lease.size), is_inside = is_set;
        ++element;
    }
    if (is_inside) words.push(lease.low + end * lease.size);
    words.items[count_at] = words.size - count_at - 1;
}

// What the run came to. It is closed.
const Growing<Word>& outcome()
{
    static Growing<Word> words;
    words.size = 0, words.push(run_has_changed);
    for (Lease* lease = leases.items; lease < leases.items + leases.size; ++lease) {
        words.push(budget - lease->left), words.push(lease->misses), words.push(lease->operations);
        put_touched(*lease, words);
        free(lease->touched), leases_at(lease->return_address) = nullptr;
    }
    for (Line* line = ring.newer; line != &ring; line = line->newer) {
        words.push(line->base), words.push(line->filled_by), words.push(line->is_changed);
        lines_at(line->base) = nullptr;
        if (!line->is_changed) continue;
        words.reserve(words.size + 16);
        memcpy(words.items + words.size, line->before, LINE_BYTES);
        memcpy(words.items + words.size + 8, line->stores, LINE_BYTES), words.size += 16;
    }
    is_run_open = false;
    return words;
}

}  // namespace
}  // namespace __ascemu
