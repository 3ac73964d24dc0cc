// Call stacks. Each distinct one is kept once, so that its address stands for it in messages.
#pragma once

namespace __ascemu {

struct Stack {
    Stack* next;
    const char* target;  // What is called from here, if anything.
    void (*shapes)();
    int depth;
    uintptr_t frames[];  // Each an address inside a call instruction, innermost first.
};

namespace {

struct Frame {
    const Frame* caller;
    uintptr_t return_address;
};

constexpr int MAX_DEPTH = 64;
Stack* buckets[1 << 14];

const Stack* interned(const uintptr_t* frames, int depth, const char* target, void (*shapes)())
{
    uint64_t hash = uintptr_t(target);
    for (int i = 0; i < depth; ++i) hash = (hash ^ frames[i]) * 0x9e3779b97f4a7c15;
    Stack*& first = buckets[hash >> 50];
    size_t size = depth * sizeof *frames;
    for (Stack* stack = first; stack; stack = stack->next)
        if (stack->target == target && stack->shapes == shapes && stack->depth == depth &&
            !memcmp(stack->frames, frames, size))
            return stack;
    auto* stack = static_cast<Stack*>(malloc(sizeof(Stack) + size));
    *stack = {first, target, shapes, depth};
    memcpy(stack->frames, frames, size);
    return first = stack;
}

// By the unwinder, which also passes through the system's libraries and a signal's frame.
UNHURRIED const Stack* unwound(const char* target, void (*shapes)(), uintptr_t interrupted = 0)
{
    uintptr_t frames[MAX_DEPTH];
    int depth = backtrace(reinterpret_cast<void**>(frames), MAX_DEPTH);
    for (int i = 0; i < depth; ++i) frames[i] -= frames[i] != interrupted;
    return interned(frames, depth, target, shapes);
}

// All of a block's code is compiled with frame pointers, which are a hundred times quicker to follow.
const Stack* walked(const void* from, const char* target, void (*shapes)())
{
    if (!current) return unwound(target, shapes);
    uintptr_t frames[MAX_DEPTH];
    int depth = 0;
    auto* top = reinterpret_cast<Frame*>(current->stack + STACK_BYTES) - 1;
    for (auto* frame = static_cast<const Frame*>(from); depth < MAX_DEPTH; frame = frame->caller) {
        frames[depth++] = frame->return_address - 1;
        if (frame->caller <= frame || frame->caller > top) break;
    }
    return interned(frames, depth, target, shapes);
}

// Its target, the shapes of its reply, and for each frame the file that it is in and its address there.
UNHURRIED void describe(const Stack* stack)
{
    __ascemu_put_text(stack->target);
    __ascemu_tagged(Tag::list, 0);
    if (stack->shapes) stack->shapes();
    __ascemu_tagged(Tag::end, 0);
    for (int i = 0; i < stack->depth; ++i) {
        struct Search {
            uintptr_t address;
        } search{stack->frames[i]};
        dl_iterate_phdr([](dl_phdr_info* file, size_t, void* data) {
            uintptr_t address = static_cast<Search*>(data)->address - file->dlpi_addr;
            for (auto* part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum; ++part)
                if (part->p_type == PT_LOAD && address - part->p_vaddr < part->p_memsz)
                    return __ascemu_put_text(file->dlpi_name), __ascemu_put_unsigned(address), 1;
            return 0;
        }, &search);
    }
}

}  // namespace

extern "C" const Stack* __ascemu_stack()
{
    Locked locked;
    return walked(__builtin_frame_address(0), nullptr, nullptr);
}

}  // namespace __ascemu
