"""The bounds-checked C library functions that the toolkit's host headers bring in."""

from ascemu.cpp.family import Family

api = Family("")
api.header("securec.h")
api.text("using errno_t = int; constexpr int EOK = 0;")
for _name, _source in (("memcpy", "const void*"), ("memmove", "const void*"), ("memset", "int")):
    api.text(
        f"inline int {_name}_s(void* to, size_t room, {_source} from, size_t count)"
        f"{{ if (!to{' || !from' * (_source != 'int')}) return 22; if (count > room) return 34;"
        f" return {_name}(to, from, count), 0; }}"
    )
