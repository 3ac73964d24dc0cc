// Numbers and texts, into the outbox and out of the inbox.
#pragma once

namespace __ascemu {
extern "C" {

void __ascemu_word(Word value) { outbox.push(value); }
void __ascemu_tagged(Tag tag, Word payload) { outbox.push(Word(uint64_t(payload) << 8) | int(tag)); }

void __ascemu_put_signed(long long value)
{
    if (value >> 55 == 0 || value >> 55 == -1) __ascemu_tagged(Tag::integer, value);
    else __ascemu_tagged(Tag::wide, 0), outbox.push(value);
}

void __ascemu_put_unsigned(unsigned long long value)
{
    if (value >> 55 == 0) __ascemu_tagged(Tag::integer, value);
    else __ascemu_tagged(Tag::wide_unsigned, 0), outbox.push(value);
}

void __ascemu_put_real(double value) { __ascemu_tagged(Tag::real, 0), outbox.push(__builtin_bit_cast(Word, value)); }

void __ascemu_put_bytes(Tag tag, const void* data, size_t size)
{
    __ascemu_tagged(tag, size);
    size_t words = (size + sizeof(Word) - 1) / sizeof(Word);
    outbox.reserve(outbox.size + words);
    memcpy(outbox.items + outbox.size, data, size);
    outbox.size += words;
}

void __ascemu_put_text(const char* text)
{
    text ? __ascemu_put_bytes(Tag::text, text, strlen(text)) : __ascemu_tagged(Tag::none, 0);
}

Word __ascemu_next() { return inbox.items[cursor++]; }
Tag __ascemu_peek() { return Tag(inbox.items[cursor] & 255); }

long long __ascemu_get_integer()
{
    if (__ascemu_peek() == Tag::real) return static_cast<long long>(__ascemu_get_real());
    return __ascemu_peek() == Tag::integer ? __ascemu_next() >> 8 : (__ascemu_next(), __ascemu_next());
}

double __ascemu_get_real()
{
    if (__ascemu_peek() != Tag::real) return double(__ascemu_get_integer());
    return __ascemu_next(), __builtin_bit_cast(double, __ascemu_next());
}

void __ascemu_get_bytes(void* data, size_t size)
{
    size_t sent = __ascemu_next() >> 8;
    memcpy(data, inbox.items + cursor, sent < size ? sent : size);
    cursor += (sent + sizeof(Word) - 1) / sizeof(Word);
}

const char* __ascemu_get_text()  // The text stays valid for good, as the callers of such functions assume.
{
    size_t size = inbox.items[cursor] >> 8;
    char* text = static_cast<char*>(calloc(size + 1, 1));
    __ascemu_get_bytes(text, size);
    return text;
}

}  // extern "C"
}  // namespace __ascemu
