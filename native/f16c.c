/* NumPy ufuncs for float16 on x86's F16C instructions.
 *
 * NumPy works on float16 in float32 and rounds once, one element at a time. These do the same eight at a time. Which
 * NaN comes out of an operation is the compiler's choice, so any eight that hold one go to NumPy's own loop, and every
 * result has NumPy's bits. On other processors the module is empty.
 */
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <numpy/ndarraytypes.h>
#include <numpy/ufuncobject.h>

#if defined(__x86_64__) && defined(__GNUC__)
#include <cpuid.h>
#include <immintrin.h>

#define F16C __attribute__((target("avx,f16c")))
#define LOAD(pointer) _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(pointer)))
#define STORE(pointer, value) _mm_storeu_si128((__m128i *)(pointer), _mm256_cvtps_ph(value, _MM_FROUND_TO_NEAREST_INT))
#define ANY_NAN(a, b) _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_UNORD_Q))
#define PICK(a, b, order) _mm256_blendv_ps(b, a, _mm256_cmp_ps(a, b, order))

typedef struct {
    PyUFuncGenericFunction loop;
    void *data;
} Slow;

static void run_slowly(const Slow *slow, char **args, const npy_intp *steps, npy_intp first, npy_intp count) {
    char *rest[3] = {args[0] + first * steps[0], args[1] + first * steps[1], args[2] + first * steps[2]};
    slow->loop(rest, &count, steps, slow->data);
}

/* The second source may be one scalar. */
#define BINARY(name, expression)                                                                          \
    F16C static void name##_loop(char **args, const npy_intp *sizes, const npy_intp *steps, void *slow) { \
        npy_intp i = 0, count = sizes[0];                                                                 \
        if (steps[0] == 2 && steps[2] == 2 && (steps[1] == 2 || steps[1] == 0)) {                         \
            for (; i + 8 <= count; i += 8) {                                                              \
                __m256 a = LOAD(args[0] + 2 * i);                                                         \
                __m256 b = steps[1] ? LOAD(args[1] + 2 * i) : _mm256_cvtph_ps(_mm_set1_epi16(*(short *)args[1])); \
                __m256 result = expression;                                                               \
                if (ANY_NAN(a, b) | ANY_NAN(result, result)) {                                            \
                    _mm256_zeroupper();                                                                   \
                    run_slowly(slow, args, steps, i, 8);                                                  \
                } else {                                                                                  \
                    STORE(args[2] + 2 * i, result);                                                       \
                }                                                                                         \
            }                                                                                             \
            _mm256_zeroupper();                                                                           \
        }                                                                                                 \
        if (i < count) run_slowly(slow, args, steps, i, count - i);                                       \
    }

BINARY(add, _mm256_add_ps(a, b))
BINARY(subtract, _mm256_sub_ps(a, b))
BINARY(multiply, _mm256_mul_ps(a, b))
BINARY(divide, _mm256_div_ps(a, b))
BINARY(maximum, PICK(a, b, _CMP_GE_OQ))
BINARY(minimum, PICK(a, b, _CMP_LE_OQ))

/* F16C makes a signalling NaN quiet, and NumPy's conversions do not. */
F16C static void widen_loop(char **args, const npy_intp *sizes, const npy_intp *steps, void *unused) {
    for (npy_intp i = 0; i < sizes[0]; i++) {
        char *in = args[0] + i * steps[0], *out = args[1] + i * steps[1];
        if (steps[0] == 2 && steps[1] == 4 && i + 8 <= sizes[0]) {
            __m256 wide = LOAD(in);
            if (!ANY_NAN(wide, wide)) {
                _mm256_storeu_ps((float *)out, wide);
                i += 7;
                continue;
            }
        }
        uint32_t half = *(uint16_t *)in;
        if ((half & 0x7FFF) > 0x7C00) {
            *(uint32_t *)out = (half & 0x8000) << 16 | 0x7F800000 | (half & 0x3FF) << 13;
        } else {
            *(float *)out = _cvtsh_ss(half);
        }
    }
}

F16C static void narrow_loop(char **args, const npy_intp *sizes, const npy_intp *steps, void *unused) {
    for (npy_intp i = 0; i < sizes[0]; i++) {
        char *in = args[0] + i * steps[0], *out = args[1] + i * steps[1];
        if (steps[0] == 4 && steps[1] == 2 && i + 8 <= sizes[0]) {
            __m256 wide = _mm256_loadu_ps((float *)in);
            if (!ANY_NAN(wide, wide)) {
                STORE(out, wide);
                i += 7;
                continue;
            }
        }
        uint32_t bits = *(uint32_t *)in, payload = (bits & 0x7FFFFF) >> 13;
        if ((bits & 0x7FFFFFFF) > 0x7F800000) {
            *(uint16_t *)out = (bits >> 16 & 0x8000) | 0x7C00 | (payload ? payload : 1);
        } else {
            *(uint16_t *)out = _cvtss_sh(*(float *)in, _MM_FROUND_TO_NEAREST_INT);
        }
    }
}

static struct Entry {
    const char *name;
    int sources;
    char types[3];
    PyUFuncGenericFunction loop;
    Slow slow;
    void *data;
} entries[] = {
#define OF_HALVES(name) {#name, 2, {NPY_HALF, NPY_HALF, NPY_HALF}, name##_loop}
    OF_HALVES(add), OF_HALVES(subtract), OF_HALVES(multiply), OF_HALVES(divide), OF_HALVES(maximum), OF_HALVES(minimum),
    {"widen", 1, {NPY_HALF, NPY_FLOAT}, widen_loop},
    {"narrow", 1, {NPY_FLOAT, NPY_HALF}, narrow_loop},
};

/* Finds the float16 loop of NumPy's function of the same name. */
static int find_slow(PyObject *numpy, struct Entry *entry) {
    PyUFuncObject *theirs = (PyUFuncObject *)PyObject_GetAttrString(numpy, entry->name);
    for (int i = 0; theirs && i < theirs->ntypes; i++) {
        if (!memcmp(theirs->types + 3 * i, entry->types, 3)) {
            entry->slow = (Slow){theirs->functions[i], theirs->data ? theirs->data[i] : NULL};
            entry->data = &entry->slow;
        }
    }
    Py_XDECREF(theirs);
    return entry->slow.loop != NULL;
}

static int add_functions(PyObject *module) {
    unsigned a, b, c, d;
    if (!__builtin_cpu_supports("avx") || !__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_F16C)) return 0;
    PyObject *numpy = PyImport_ImportModule("numpy");
    for (size_t i = 0; numpy && i < sizeof entries / sizeof *entries && !PyErr_Occurred(); i++) {
        struct Entry *entry = &entries[i];
        if (entry->sources == 2 && !find_slow(numpy, entry)) continue;
        PyObject *ufunc = PyUFunc_FromFuncAndData(
            &entry->loop, &entry->data, entry->types, 1, entry->sources, 1, PyUFunc_None, entry->name, NULL, 0);
        PyModule_AddObjectRef(module, entry->name, ufunc);
        Py_XDECREF(ufunc);
    }
    Py_XDECREF(numpy);
    return PyErr_Occurred() ? -1 : 0;
}
#else
static int add_functions(PyObject *module) { return 0; }
#endif

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_f16c", NULL, -1};

PyMODINIT_FUNC PyInit__f16c(void) {
    import_umath();
    PyObject *module = PyModule_Create(&definition);
    if (module && add_functions(module) < 0) Py_CLEAR(module);
    return module;
}
