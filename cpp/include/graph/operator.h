// Operators' shared headers include this for what it brings along. The graph engine's operators are not emulated.
// refuses: register/register.h: the graph engine is not emulated
#pragma once
#include <functional>
#include <map>

#include "tensor.h"

namespace ge {

class TensorDesc {
public:
    explicit TensorDesc(Shape shape = Shape(), Format format = FORMAT_ND, DataType type = DT_FLOAT)
        : shape_(shape), format_(format), type_(type) {}
    Shape GetShape() const { return shape_; }
    Format GetFormat() const { return format_; }
    DataType GetDataType() const { return type_; }

private:
    Shape shape_;
    Format format_;
    DataType type_;
};

// A node of a graph. A definition may register functions that examine one, which only the graph engine calls. The class
// is abstract, so those functions compile, and code that makes an Operator does not.
class Operator {
public:
    virtual graphStatus GetName(AscendString& name) const = 0;
    virtual TensorDesc GetInputDesc(uint32_t index) const = 0;
    virtual TensorDesc GetInputDesc(const std::string& name) const = 0;
    virtual TensorDesc GetInputDescByName(const char* name) const = 0;
    virtual TensorDesc GetOutputDesc(uint32_t index) const = 0;
    virtual TensorDesc GetOutputDesc(const std::string& name) const = 0;
};

using std::function;
using std::map;
using std::shared_ptr;
using std::string;
using std::vector;
}  // namespace ge
