// An operator's prototype, which tiling headers may include. It declares a class for the graph engine, and here nothing:
// code that uses that class does not compile.
#pragma once
#include "operator.h"

namespace __ascemu {
struct Prototype {
    Prototype part() const;
};
}  // namespace __ascemu

#define REG_OP(type) static_assert(sizeof ::__ascemu::Prototype()
#define INPUT(...) part()
#define OPTIONAL_INPUT(...) part()
#define DYNAMIC_INPUT(...) part()
#define OUTPUT(...) part()
#define DYNAMIC_OUTPUT(...) part()
#define ATTR(...) part()
#define REQUIRED_ATTR(...) part()
#define DATATYPE(...) part()
#define GRAPH(...) part()
#define DYNAMIC_GRAPH(...) part()
#define OP_END_FACTORY_REG(type) part());
