"""A family that uses every feature of the generator, and records what arrives."""

from ascemu import lang
from ascemu.cpp.family import Family

api = Family("toy")
api.header("toy.h", containers=True)
seen = []


def record(*arguments, **keywords):
    seen.append((*arguments, keywords) if keywords else arguments)


def call_back(function):
    tensor = lang.LocalTensor(lang.int32, lang.TPosition.VECIN, 0, 8)
    tensor.set_value(3, 40)
    record(function(tensor, 2), function(tensor, 5))


api.enum("Colour", "RED, GREEN = 4, BLUE")
api.struct("Inner", "int firstValue = 1; float second; Colour colour = Colour::BLUE", dict, counts=[2])
api.tiling("Plan", "uint32_t rows; int16_t steps[3]")
api.type_template("template <typename T, int width> struct Kind", lambda t, width: (t, width))
api.function("template <bool isOn = true> void Note(const Inner& inner, uint64_t big, uint8_t few[2])", record)
api.function("template <class K> void Typed(const std::vector<int64_t>& sizes)", lambda sizes, k: record(sizes, k))
api.function(
    "Colour Fill(OUT Plan& plan, INOUT int& counter, OUT float* wanted)",
    lambda counter: ("GREEN", {"rows": 7, "steps": [1, -2, 3]}, counter + 1, 0.5),
)
api.function("void Back(Callback function)", call_back, wait=True)
api.text("using Callback = int (*)(const AscendC::LocalTensor<int>&, int);")
counter = api.handle("template <int start> class Counter")
counter.method("Counter()", lambda start: [start])
counter.method("int Next()", lambda held: held.append(held[-1] + 1) or held[-1])
counter.destructor(record)
