// Tells Python of crashes, exits and endless loops, and carries a kernel past a division by zero.
#pragma once

namespace __ascemu {
namespace {

enum : int { EXITED = -1, STUCK = -2 };  // Faults that are not signals.
int patience_seconds;

// Python then ends this process, or lifts a protection and resumes it.
UNHURRIED void report_fault(int cause, Word detail, uintptr_t interrupted)
{
    if (getpid() != own_pid) _exit(70);
    Locked locked;
    Word* unfinished = set_aside();
    // A block's queued calls are dropped: running them would give other blocks turns from inside this handler.
    outbox.size = complete = current ? 1 : complete;
    outbox.push(FAULT), __ascemu_put_signed(cause), __ascemu_put_signed(detail);
    __ascemu_put_unsigned(uintptr_t(unwound(nullptr, nullptr, interrupted)));
    __ascemu_wait();
    take_up(unfinished);
}

#ifdef __x86_64__
uintptr_t counter(const mcontext_t& machine) { return machine.gregs[REG_RIP]; }

// A card does not trap. Steps over the div or idiv, leaving a quotient of all ones and the dividend as remainder.
UNHURRIED bool divide_by_zero(mcontext_t& machine)
{
    auto* code = reinterpret_cast<const uint8_t*>(counter(machine));
    bool is_16_bits = *code == 0x66;
    code += is_16_bits;
    bool is_64_bits = (*code & 0xf8) == 0x48;
    code += (*code & 0xf0) == 0x40;
    if ((*code & 0xfe) != 0xf6) return false;
    bool is_8_bits = *code++ == 0xf6;
    int mode = *code >> 6, base = *code++ & 7;
    if (mode != 3 && base == 4) base = *code++ & 7;
    code += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;

    Word* unfinished = set_aside();
    if (outbox.size < 2 * BATCH_WORDS) {  // It cannot be sent from here, and a loop must not pile it up.
        outbox.push(Word(unwound("cpp.programs.launching.zero_divisor", nullptr, counter(machine))));
        __ascemu_tagged(Tag::end, 0), complete = outbox.size;
    }
    take_up(unfinished);

    greg_t &quotient = machine.gregs[REG_RAX], &remainder = machine.gregs[REG_RDX];
    greg_t all = is_64_bits ? greg_t(-1) : is_16_bits ? 0xffff : 0xffffffff;
    if (is_8_bits) quotient = (quotient & ~0xffff) | (quotient & 0xff) << 8 | 0xff;
    else remainder = quotient & all, quotient = all;
    machine.gregs[REG_RIP] = greg_t(code);
    return true;
}
#else
uintptr_t counter(const mcontext_t& machine) { return machine.pc; }
UNHURRIED bool divide_by_zero(mcontext_t&) { return false; }  // Arm does not trap either.
#endif

UNHURRIED void on_signal(int number, siginfo_t* info, void* context)
{
    mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
    if (number == SIGFPE && current && divide_by_zero(machine)) return;
    if (number != SIGVTALRM) report_fault(number, Word(info->si_addr), counter(machine));
    else if (current && ++silent_seconds > patience_seconds) report_fault(STUCK, patience_seconds, counter(machine));
}

UNHURRIED void watch_for_faults(int patience)
{
    static char signal_stack[1 << 17];
    stack_t stack{signal_stack, 0, sizeof signal_stack};
    sigaltstack(&stack, nullptr);
    void* frame;
    backtrace(&frame, 1);  // Loads the unwinder now; a signal handler must not.
    struct sigaction action {};
    action.sa_sigaction = on_signal, action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
    for (int number : fatal) sigaction(number, &action, nullptr);
    if ((patience_seconds = patience)) {  // Counts CPU time, so a busy machine does not trip it.
        action.sa_flags |= SA_RESTART;
        sigaction(SIGVTALRM, &action, nullptr);
        itimerval every_second{{1, 0}, {1, 0}};
        setitimer(ITIMER_VIRTUAL, &every_second, nullptr);
    }
    on_exit([](int status, void*) { if (current) report_fault(EXITED, status, 0); }, nullptr);
}

}  // namespace
}  // namespace __ascemu
