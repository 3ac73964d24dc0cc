// Hears from clang's -fsanitize=implicit-integer-truncation of conversions that change a value; see cpp/bridge/truncation.py.
#pragma once

namespace __ascemu {

struct IntegerType {
    uint16_t kind, info;  // Whether it is signed in the lowest bit, and above that the logarithm of its width.
    int bits() const { return 1 << (info >> 1); }
    bool is_signed() const { return info & 1; }
};
struct Conversion {
    const char* file;
    uint32_t line, column;
    const IntegerType *from, *to;
};

// Whether a value is large only because a local pointer was added to it or taken from it. Those are small on the card.
inline bool fits_on_device(uint64_t value)
{
    for (size_t i = 0; i < windows.size; ++i)
        if (value - windows.items[i].address < 1 << 24 || value + windows.items[i].address < 1 << 24) return true;
    return false;
}

extern "C" UNHURRIED void __ubsan_handle_implicit_conversion(const Conversion* conversion, uint64_t value, uint64_t)
{
    if (!current || conversion->from->bits() > 64) return;
    if (conversion->to->bits() == 32 && fits_on_device(value)) return;
    Growing<const void*>& seen = current->conversions;
    for (size_t i = 0; i < seen.size; ++i)
        if (seen.items[i] == conversion) return;
    seen.push(conversion);
    Word* outer = set_aside();
    outbox.push(Word(walked(__builtin_frame_address(0), "cpp.bridge.truncation.note", nullptr)));
    __ascemu_put_text(conversion->file);
    int spare = 64 - conversion->from->bits();
    conversion->from->is_signed() ? __ascemu_put_signed(int64_t(value << spare) >> spare) : __ascemu_put_unsigned(value);
    __ascemu_put_signed(conversion->to->bits()), __ascemu_tagged(Tag::boolean, conversion->to->is_signed());
    __ascemu_tagged(Tag::end, 0), complete = outbox.size, take_up(outer);
}

}  // namespace __ascemu
