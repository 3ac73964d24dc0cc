// Messages to Python, its commands, and the fibers that it starts and resumes.
#pragma once

namespace __ascemu {
namespace {

Word command[4];  // Command, fiber, and two operands.
ucontext_t host_context;

template <class Transfer, class Byte>
void transfer(Transfer move, Byte* data, size_t size)
{
    while (size) {
        ssize_t done = move(channel, data, size);
        if (done < 0 && errno == EINTR) continue;
        if (done < 0 && errno == EFAULT) raise(SIGSEGV);
        if (done <= 0) _exit(70);  // Python has gone.
        data += done, size -= done;
    }
}
void send(const void* data, size_t size) { transfer(write, static_cast<const char*>(data), size); }
void receive(void* data, size_t size) { transfer(read, static_cast<char*>(data), size); }

void start_emulator();
void call_python();
void (*attach_python)();  // Set where Python has a device to offer, which it makes when the first call comes.

UNHURRIED void flush()
{
    if (channel < 0) start_emulator();
    if (getpid() != own_pid) {
        fputs("ascemu: a forked process cannot use the device of the process that it was forked from\n", stderr);
        _exit(70);
    }
    fflush(stdout);
    outbox.items[0] = outbox.size - 1;
    send(outbox.items, outbox.size * sizeof(Word));
    complete = outbox.size = 1;
    silent_seconds = 0;
}

// Goes through a buffer, so that a bad pointer faults before a frame is half sent.
UNHURRIED void send_memory(const char* data, size_t size)
{
    for (size_t done = 0; done < size || !done; done += 1 << 18) {
        size_t part = size - done < 1 << 18 ? size - done : 1 << 18;
        outbox.reserve(part / sizeof(Word) + 2);
        memcpy(outbox.items + 1, data + done, part);
        outbox.items[0] = ~Word(part);
        send(outbox.items, sizeof(Word) + part);
    }
}

UNHURRIED void receive_memory(char* data, size_t size)
{
    static char part[1 << 16];
    for (size_t done = 0; done < size; done += sizeof part) {
        size_t count = size - done < sizeof part ? size - done : sizeof part;
        receive(part, count);
        memcpy(data + done, part, count);
    }
    send_memory(part, 0);
}

void list_entries()
{
    for (Entry* entry = entries; entry != &no_entry; entry = entry->previous)
        __ascemu_tagged(Tag::list, 0), entry->describe(), __ascemu_tagged(Tag::end, 0);
}

void await_turn();
void settle_scalars();
Word stretch;  // The running block's scalar accesses since its last other message.

void run_block()
{
    reinterpret_cast<void (*)(const void*)>(command[2])(inbox.items + 1);
    outbox.push(Word(walked(__builtin_frame_address(0), nullptr, nullptr))), settle_scalars();
    outbox.items[outbox.size - 1] = DONE, __ascemu_tagged(Tag::end, 0);
    await_turn();  // Never comes: the next START for this number makes a new context.
}

// START has the kernel's function, then the kind of core and above that the operations that an instruction hides.
// Its words are the tiling key, then the arguments' bytes.
UNHURRIED Fiber* start_fiber(size_t number)
{
    while (fibers.size <= number) fibers.push(nullptr);
    Fiber*& fiber = fibers.items[number];
    if (!fiber) {
        fiber = static_cast<Fiber*>(calloc(1, sizeof(Fiber)));
        fiber->stack = static_cast<char*>(mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE,
                                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
        mprotect(fiber->stack, GUARD_BYTES, PROT_NONE);
    }
    memset(fiber->pointed, 0, sizeof fiber->pointed);
    fiber->known = 0, fiber->conversions.size = 0, fiber->pending_launch = nullptr;
    fiber->core_kind = command[3] & 255, hidden_operations = command[3] >> 8, fiber->tiling_key = inbox.items[0];
    stretch = 0, set_operations(0);
    getcontext(&fiber->context);
    fiber->context.uc_stack = {fiber->stack, 0, STACK_BYTES};
    fiber->context.uc_link = nullptr;
    makecontext(&fiber->context, run_block, 0);
    return fiber;
}

// Answers Python's questions until a command names a fiber.
UNHURRIED void receive_command()
{
    for (;;) {
        Word head[5];
        receive(head, sizeof head);
        char* first = reinterpret_cast<char*>(head[2]);
        switch (head[0]) {
        case READ: send_memory(first, head[3] < 0 ? strlen(first) + 1 : head[3]); break;
        case WRITE: receive_memory(first, head[3]); break;
        case MOVE: memmove(first, reinterpret_cast<void*>(head[3]), head[4]), send_memory(first, 0); break;
        case PROTECT: mprotect(first, head[3], head[4]); break;
        case DESCRIBE: describe(reinterpret_cast<Stack*>(first)), flush(); break;
        case LIST: list_entries(), flush(); break;
        case QUIT: fflush(nullptr), _exit(head[2]);
        default:
            memcpy(command, head, sizeof command);
            inbox.reserve(head[4] + 1);
            receive(inbox.items, head[4] * sizeof(Word));
            cursor = 0;
            return;
        }
    }
}

// Saves the __BLOCK_LOCAL__ variables of one fiber and puts in another's. A new block starts with the host's.
UNHURRIED void exchange_locals(Fiber* from, Fiber* to)
{
    static Growing<char> hosts;
    Growing<char>&saved = from ? from->locals : hosts, &wanted = to ? to->locals : hosts;
    size_t at = 0;
    for (size_t i = 0; i < block_locals.size; ++i) {
        auto [first, size] = block_locals.items[i];
        saved.reserve(saved.size = at + size);
        memcpy(saved.items + at, first, size);
        if (at + size <= wanted.size) memcpy(first, wanted.items + at, size);
        at += size;
    }
}

// Sends the outbox, and returns when Python resumes the calling fiber. Meanwhile it runs what Python invokes on it.
UNHURRIED void await_turn()
{
    if (python) return call_python();
    for (;;) {
        flush();
        Word own_stretch = stretch, own_operations = take_operations();
        receive_command();
        Fiber* self = current;
        bool starting = command[0] == START;
        current = starting ? start_fiber(command[1]) : command[1] ? fibers.items[command[1]] : nullptr;
        if (starting || current != self) exchange_locals(self, starting ? nullptr : current);
        if (starting && current == self) setcontext(&current->context);
        if (current != self)
            swapcontext(self ? &self->context : &host_context, current ? &current->context : &host_context);
        stretch = own_stretch, set_operations(own_operations);
        if (command[0] == RESUME) return;
        reinterpret_cast<void (*)(void*)>(command[2])(reinterpret_cast<void*>(command[3]));
        __ascemu_tagged(Tag::end, 0), unlock();
    }
}

Word* set_aside()
{
    size_t count = outbox.size - complete;
    if (!count) return nullptr;
    Word* kept = static_cast<Word*>(malloc((count + 1) * sizeof(Word)));
    kept[0] = count, memcpy(kept + 1, outbox.items + complete, count * sizeof(Word));
    outbox.size = complete;
    return kept;
}

void take_up(Word* unfinished)
{
    if (!unfinished) return;
    for (Word i = 0; i < unfinished[0]; ++i) outbox.push(unfinished[i + 1]);
    free(unfinished);
}

void queue_message(int result_handle)
{
    __ascemu_tagged(Tag::end, result_handle);
    complete = outbox.size;
    if (!current || outbox.size >= BATCH_WORDS) await_turn();
}

}  // namespace

extern "C" {

Word* __ascemu_begin(const char* target, void (*shapes)())
{
    if (attach_python && !python) attach_python();
    lock();
    Word* outer = set_aside();
    outbox.push(Word(walked(__builtin_frame_address(0), target, shapes)));
    return outer;
}

void __ascemu_keep_per_block(char* first, char* end)
{
    Locked locked;
    for (size_t i = 0; i < block_locals.size; ++i)
        if (block_locals.items[i].first == first) return;
    if (first != end) block_locals.push({first, size_t(end - first)});
}

void __ascemu_end(Word* outer) { take_up(outer), unlock(); }
void __ascemu_done()
{
    lock(), outbox.push(Word(walked(__builtin_frame_address(0), nullptr, nullptr)));
    if (current) settle_scalars();
    outbox.items[outbox.size - 1] = DONE;
}

void __ascemu_post(int result_handle)
{
    if (current) settle_scalars();
    queue_message(result_handle);
}

void __ascemu_wait()
{
    if (current && outbox.items[complete] != FAULT) settle_scalars();
    __ascemu_tagged(Tag::end, -1);
    await_turn();
}

}  // extern "C"
}  // namespace __ascemu
