// Operators' shared headers include this for what it brings along. The graph engine's operators are not emulated.
// refuses: register/register.h: the graph engine is not emulated
#pragma once
#include <functional>
#include <map>

#include "tensor.h"

namespace ge {
class Operator;
using std::function;
using std::map;
using std::shared_ptr;
using std::string;
using std::vector;
}  // namespace ge
