// The process in which a shared library's kernels run.
extern "C" int __ascemu_serve(const char* library);

int main(int, char** arguments) { return __ascemu_serve(arguments[1]); }
