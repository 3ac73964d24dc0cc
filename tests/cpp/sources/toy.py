"""The Python behind toy.cpp, which records what arrives."""

from ascemu import lang

seen = []


def record(*arguments, **keywords):
    seen.append((*arguments, keywords) if keywords else arguments)


def call_back(function):
    tensor = lang.LocalTensor(lang.int32, lang.TPosition.VECIN, 0, 8)
    tensor.set_value(3, 40)
    record(function(tensor, 2), function(tensor, 5))


def fill(counter):
    return "GREEN", {"rows": 7, "steps": [1, -2, 3]}, counter + 1, 0.5


def kind(t, width):
    return t, width


def counter(start):
    return [start]


def advance(held):
    held.append(held[-1] + 1)
    return held[-1]
