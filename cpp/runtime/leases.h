// Counts a run of scalar accesses that Python has found to need no check. It comes to the same as
// `ScalarRun.covers` of emulator/scalar/runs.py, and cpp/api/scalar_runs.py writes and reads its words.
#pragma once

#define RARELY(condition) __builtin_expect(bool(condition), false)
#define MOSTLY(condition) __builtin_expect(bool(condition), true)

namespace __ascemu {
namespace {

constexpr uintptr_t LINE_BYTES = 64;
constexpr int ENTRY_FRAMES = 3;  // Those of every block's stack that are outside the kernel.

struct Line {
    uintptr_t tag;  // Its address, plus 1 if it is stale.
    uint64_t used;  // When it last was, by `uses`, unless its Recent says later.
    Line* next;
    uint64_t stored;
    bool is_changed;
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
    Word size, writes, is_local, rank;

    // The return addresses that tell this place from others, innermost first. Most places need only two or three, so
    // the last of those is also kept where one comparison both tests it and ends the walk. The other field is 0.
    uintptr_t returns[2], second_if_last, third_if_last;
    const uintptr_t *outer_calls, *outer_calls_end;  // From the third on, as `stack` has them.

    uintptr_t elements;
    uintptr_t clean_elements;  // The same if the lease is in UB and no mark needs reading or clearing, and else 0.
    Word until_spent;          // One more than is left of the budget.
    Word tally_after;          // What an access sets the tally to.
    uint8_t order;             // Of its rank; see `order_of`.
    uint32_t overlaps;
    Word misses, operations;
    uint8_t* touched;       // A byte for each element of UB, and a bit for each of GM.
    uintptr_t first, last;  // The lowest and highest of those in GM.
    uintptr_t distinct;     // How many there are.
    uintptr_t gapless;      // The same if they are all those from `first` to `last`, and else 0.
    Lease* next;
};
constexpr size_t LEASE_WORDS = 12;

// All that a load which hits needs of its line, in a table of its own that stays in the processor's cache.
struct Recent {
    uintptr_t tag;
    uint64_t used;
};

struct Use {
    uint64_t when;
    Line* line;
};

bool is_run_open, run_has_changed;
Word budget, hidden_operations;
Word rank_before_run, rank_by_order[TALLY_UNIT];
Growing<Lease> leases;
Lease no_lease, *lease_table[1024];
Growing<Line> lines;
size_t line_capacity;
Line no_line, *line_table[4096];
Recent recent[1 << 13];
uint64_t uses;
Growing<Use> by_age;  // The lines as they stood at some time, the least recently used last.

Lease*& leases_at(uintptr_t return_address) { return lease_table[return_address & 1023]; }
Line*& lines_at(uintptr_t base) { return line_table[(base * 0x9e3779b97f4a7c15) >> 52]; }

Recent& recent_at(uintptr_t base) { return recent[(base >> 6 ^ base >> 19) & 8191]; }

Line* find(uintptr_t base)
{
    Line* line = lines_at(base);
    while (line != &no_line && (line->tag & -LINE_BYTES) != base) line = line->next;
    return line;
}

uint64_t last_use(const Line* line) { return recent_at(line->tag).tag == line->tag ? recent_at(line->tag).used : line->used; }

void use(Line* line)
{
    Recent& entry = recent_at(line->tag);
    if (entry.tag && entry.tag != line->tag) find(entry.tag)->used = entry.used;
    entry = {line->tag, ++uses};
}

void forget(Line* line)
{
    if (recent_at(line->tag).tag == line->tag) recent_at(line->tag).tag = 0;
}

void admit(Line* line, uintptr_t base)
{
    line->tag = base, line->used = ++uses, line->next = lines_at(base), lines_at(base) = line;
    line->stored = 0, line->is_changed = false;
}

// A radix sort, since it runs every few misses.
void sort_by_age()
{
    static Growing<Use> sorted;
    uint64_t ages = 0;
    by_age.size = 0, sorted.reserve(lines.size);
    for (Line* line = lines.items; line < lines.items + lines.size; ++line)
        by_age.push({last_use(line), line}), ages |= uses - last_use(line);
    for (int shift = 0; shift < 64 && ages >> shift; shift += 8) {
        unsigned starts[257] = {};
        for (size_t i = 0; i < by_age.size; ++i) ++starts[((uses - by_age.items[i].when) >> shift & 255) + 1];
        for (int digit = 1; digit < 256; ++digit) starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < by_age.size; ++i)
            sorted.items[starts[(uses - by_age.items[i].when) >> shift & 255]++] = by_age.items[i];
        memcpy(by_age.items, sorted.items, by_age.size * sizeof(Use));
    }
}

// A line that has been used since the sort is younger than all that have not.
Line* oldest()
{
    for (;; --by_age.size) {
        if (!by_age.size) sort_by_age();
        if (Use use = by_age.items[by_age.size - 1]; last_use(use.line) == use.when) return use.line;
    }
}

__attribute__((always_inline)) inline bool is_touched(const Lease* lease, uintptr_t element)
{
    return reinterpret_cast<uint64_t*>(lease->touched)[element >> 6] >> (element & 63) & 1;
}

void touch(Lease* lease, uintptr_t address)
{
    uintptr_t element = (address - lease->low) >> __builtin_ctz(lease->size);
    if (element - lease->first < lease->gapless || is_touched(lease, element)) return;
    lease->touched[element >> 3] |= 1 << (element & 7);
    if (element < lease->first) lease->first = element;
    if (element > lease->last) lease->last = element;
    ++lease->distinct;
    lease->gapless = lease->distinct > lease->last - lease->first ? lease->distinct : 0;
}

bool evict(Line* line)
{
    if (line->tag & 1) return false;
    Line** link = &lines_at(line->tag);
    while (*link != line) link = &(*link)->next;
    *link = line->next, forget(line);
    if (!line->is_changed) return true;
    run_has_changed |= memcmp(line->before, reinterpret_cast<void*>(line->tag), LINE_BYTES) != 0;
    for (uintptr_t offset = 0; offset < LINE_BYTES; ++offset)
        if (int number = line->stores[offset]) touch(&leases.items[number - 1], line->tag + offset);
    return true;
}

bool through_cache(Lease* lease, uintptr_t address, int size, bool writes)
{
    uintptr_t base = address & -LINE_BYTES, offset = address - base;
    uint64_t lanes = ((uint64_t(1) << size) - 1) << offset;
    Line* line = find(base);
    bool is_stored = line->stored & lanes;
    if (!(writes || is_stored || (address >= lease->written_low && address + size <= lease->written_high))) return false;
    if (line == &no_line) {
        if (lines.size < line_capacity) line = &lines.items[lines.size++];
        else if (!evict(line = oldest())) return false;
        admit(line, base), line->filled_by = lease - leases.items + 1, ++lease->misses;
    } else if (line->tag & 1) return false;
    use(line);
    if (writes) {
        if (!line->is_changed) {
            memcpy(line->before, reinterpret_cast<void*>(base), LINE_BYTES), memset(line->stores, 0, LINE_BYTES);
            line->is_changed = true;
        }
        line->stored |= lanes, line->stores[offset] = lease - leases.items + 1;
    } else if (!is_stored) touch(lease, address);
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

// This is `__ascemu_tally`, under a name that needs no look-up through the linker's table. It holds all that an access
// must know of what came before it. Above the low byte are the operations since the last instruction, less as many
// as an instruction hides. During a run, the low byte is the order of the last access's rank.
Word tally asm("__ascemu_own_tally") __attribute__((used));

Word unhidden_operations() { return tally >> TALLY_SHIFT; }
void give_operations(Word operations) { tally += operations * TALLY_UNIT; }
void set_operations(Word operations) { give_operations(operations - hidden_operations - unhidden_operations()); }

Word take_operations()
{
    Word operations = unhidden_operations() + hidden_operations;
    return set_operations(0), operations;
}

// A misaligned address gives a number beyond every lease's elements.
__attribute__((always_inline)) inline uintptr_t element_at(const Lease* lease, uintptr_t address, int size)
{
    uintptr_t offset = address - lease->low;
    int shift = __builtin_ctz(size);
    return offset >> shift | offset << (-shift & 63);
}

// Counts an access, unless the budget is spent.
__attribute__((always_inline)) inline bool counted(Lease* lease, bool may_overlap)
{
    if (RARELY(!--lease->until_spent)) return lease->until_spent = 1, false;
    if (RARELY(tally >= TALLY_UNIT)) lease->operations += unhidden_operations();
    else if (may_overlap) lease->overlaps += uint8_t(tally) < lease->order;
    return tally = lease->tally_after, true;
}

__attribute__((always_inline)) inline bool in_ub(Lease* lease, uintptr_t address, uintptr_t element, int size, bool writes,
                                                 bool is_clean)
{
    if (!is_clean && !writes && RARELY(loaded(address + lease->marks, size))) return false;
    if (!counted(lease, !writes)) return false;
    if (!is_clean && writes) store(address + lease->marks, size, 0);
    if (writes) lease->touched[element] = 1;
    return true;
}

bool covers(Lease* lease, uintptr_t address, int size, bool writes)
{
    uintptr_t element = element_at(lease, address, size);
    if (element >= lease->elements || lease->until_spent == 1) return false;
    if (lease->is_local) return in_ub(lease, address, element, size, writes, lease->clean_elements);
    return through_cache(lease, address, size, writes) && counted(lease, false);
}

// Whether a lease is that of the place that called the function whose frame this is.
__attribute__((always_inline)) inline bool is_for(const Lease* lease, const Frame* frame)
{
    if (RARELY(frame->return_address != lease->returns[0])) return false;
    if ((frame = frame->caller)->return_address == lease->second_if_last) return true;
    if (RARELY(frame->return_address != lease->returns[1])) return false;
    if (MOSTLY(frame->caller->return_address == lease->third_if_last)) return true;
    const uintptr_t* call = lease->outer_calls;
    do
        if (RARELY((frame = frame->caller)->return_address - 1 != *call)) return false;
    while (++call < lease->outer_calls_end);
    return true;
}

// The commonest cases of `covers`: UB, and a load of GM that repeats an earlier one and hits. The steps are in an order
// that needs few enough registers for a hook to save none.
__attribute__((always_inline)) inline bool covers_at_once(Lease* lease, const Frame* frame, uintptr_t address, int size,
                                                          bool writes)
{
    if (!is_for(lease, frame)) return false;
    uintptr_t element = element_at(lease, address, size);
    if (MOSTLY(element < lease->clean_elements)) return in_ub(lease, address, element, size, writes, true);
    if (writes || element - lease->first >= lease->gapless) {
        if (RARELY(element >= lease->elements)) return false;
        if (lease->is_local) return in_ub(lease, address, element, size, writes, false);
        if (writes || RARELY(!is_touched(lease, element))) return false;
    }
    Recent& entry = recent_at(address);
    if (RARELY(entry.tag != (address & -LINE_BYTES))) return false;
    return counted(lease, false) && (entry.used = ++uses, true);
}

Lease* lease_of(const Frame* frame, Word key)
{
    for (Lease* lease = leases_at(frame->return_address); lease != &no_lease; lease = lease->next)
        if (lease->key == key && is_for(lease, frame)) return lease;
    return nullptr;
}

Lease* lease_of(const Stack* stack, Word key)
{
    for (Lease* lease = leases_at(stack->frames[0] + 1); lease != &no_lease; lease = lease->next)
        if (lease->stack == stack && lease->key == key) return lease;
    return nullptr;
}

UNHURRIED void prepare_tables()
{
    for (Lease*& lease : lease_table) lease = &no_lease;
    for (Line*& line : line_table) line = &no_line;
}

void note_callers(Lease* lease)
{
    const uintptr_t* calls = lease->stack->frames;
    int depth = lease->stack->depth - ENTRY_FRAMES;
    lease->returns[0] = calls[0] + 1, lease->returns[1] = calls[1] + 1;
    lease->outer_calls = calls + 2, lease->outer_calls_end = calls + depth;
    if (depth <= 2) lease->second_if_last = calls[1] + 1;
    if (depth == 3) lease->third_if_last = calls[2] + 1;
}

// Nothing sets a mark during a run, so a lease that finds none when it opens need never look again.
bool is_clean(const Lease& lease)
{
    if (!lease.marks || !lease.elements) return true;
    auto* marks = reinterpret_cast<const char*>(lease.low + lease.marks);
    return !marks[0] && !memcmp(marks, marks + 1, lease.elements * lease.size - 1);
}

// A rank's order is how many of the run's ranks are less. That fits in a byte, as a run has at most 128 leases.
// Rank 0, which is that of every access but a load of UB, is put last, so that no load overlaps such an access.
uint8_t order_of(Word rank)
{
    if (!rank) return TALLY_UNIT - 1;
    uint8_t order = rank_before_run < rank;
    for (size_t i = 0; i < leases.size; ++i) order += leases.items[i].rank < rank;
    return rank_by_order[order] = rank, order;
}

UNHURRIED void open_run(const Word* words)
{
    size_t lease_count = *words++, line_count = *words++;
    line_capacity = *words++, budget = *words++, rank_before_run = *words++;
    is_run_open = true, run_has_changed = false;
    leases.reserve(leases.size = lease_count);
    for (Lease* lease = leases.items; lease < leases.items + lease_count; ++lease, words += LEASE_WORDS) {
        *lease = {};
        memcpy(lease, words, LEASE_WORDS * sizeof(Word));
        lease->low += -lease->low % lease->size;
        note_callers(lease);
        lease->elements = (lease->high - lease->low) / lease->size, lease->first = ~uintptr_t(0);
        lease->clean_elements = lease->is_local && is_clean(*lease) ? lease->elements : 0;
        lease->until_spent = budget + 1;
        size_t bytes = lease->is_local ? lease->elements * lease->writes : lease->elements / 8;
        lease->touched = static_cast<uint8_t*>(calloc(bytes + 16, 1));
        lease->next = leases_at(lease->returns[0]), leases_at(lease->returns[0]) = lease;
    }
    for (Lease* lease = leases.items; lease < leases.items + lease_count; ++lease)
        lease->order = order_of(lease->rank), lease->tally_after = lease->order - hidden_operations * TALLY_UNIT;
    tally = (tally & -TALLY_UNIT) + order_of(rank_before_run);
    lines.reserve(line_capacity), lines.size = line_count, by_age.size = 0;
    for (Line* line = lines.items; line < lines.items + line_count; ++line, words += 3)
        admit(line, words[0]), line->tag += words[1], line->stored = words[2], line->filled_by = 0;
}

// The edges of the ranges that a lease touched, after their number.
void put_touched(const Lease& lease, Growing<Word>& words)
{
    size_t count_at = words.size, element = lease.is_local ? 0 : lease.first;
    size_t end = lease.is_local ? lease.elements * lease.writes : lease.last + 1;
    words.push(0);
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
UNHURRIED const Growing<Word>& outcome()
{
    static Growing<Word> words;
    words.size = 0, words.push(run_has_changed), words.push(rank_by_order[uint8_t(tally)]);
    for (Lease* lease = leases.items; lease < leases.items + leases.size; ++lease) {
        words.push(budget + 1 - lease->until_spent), words.push(lease->misses), words.push(lease->operations);
        words.push(lease->overlaps);
        put_touched(*lease, words);
        free(lease->touched), leases_at(lease->returns[0]) = &no_lease;
    }
    for (sort_by_age(); by_age.size; --by_age.size) {
        Line* line = by_age.items[by_age.size - 1].line;
        words.push(line->tag & -LINE_BYTES), words.push(line->filled_by), words.push(line->is_changed);
        lines_at(line->tag & -LINE_BYTES) = &no_line, forget(line);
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
