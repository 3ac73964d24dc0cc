// The tensors and attributes of an operator's definition, for register/op_def.h.
//
// These classes only record. The toolkit keeps their getters for its generators; here `__ascemu_facts` has it all.
#pragma once
#include <deque>
#include <optional>
#include <variant>

#include "../register/op_impl_registry.h"

// A call that stores something and returns its object, so that calls can be chained.
#define __ASCEMU_STORES(Class, call, ...) Class& call { auto& facts = __ascemu_facts; return __VA_ARGS__, *this; }

namespace __ascemu {

// The item of that name, which is added if it is new.
template <class Item>
Item& named(std::deque<Item>& items, const char* name)
{
    for (Item& item : items)
        if (item.__ascemu_facts.name == name) return item;
    return items.emplace_back(name);
}

}  // namespace __ascemu

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class DependScope : uint32_t { ALL, TILING, INVALID_SCOPE };
enum class FollowType : uint32_t { ALL, DTYPE, FORMAT, SHAPE, INVALID_TYPE };
enum class ScalarType : uint32_t {
    UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16, INVALID_DTYPE = ~0u
};

union ScalarNum {
    uint64_t value_u64 = 0;
    int64_t value_i64;
    float value_f32;
};

struct ScalarVar {
    ScalarType scalar_type = ScalarType::INVALID_DTYPE;
    ScalarNum scalar_num;

    ScalarVar() = default;
    template <class Number>
    ScalarVar(ScalarType type, Number num) : scalar_type(type)
    {
        if (type == ScalarType::FLOAT32 || type == ScalarType::FLOAT16) scalar_num.value_f32 = float(num);
        else scalar_num.value_i64 = int64_t(num);
    }
};

class OpParamDef {
    using Types = std::vector<ge::DataType>;
    using Formats = std::vector<ge::Format>;

public:
    struct {
        std::string name, comment;
        std::optional<Option> presence, value_depend;
        DependScope depend_scope = DependScope::ALL;
        // Entry i of every tensor's columns makes one combination. A list instead combines with all of them.
        Types type_column, type_list, types_for_binary;
        Formats format_column, format_list, formats_for_binary, unknown_shape_formats;
        std::string follows;
        FollowType follows_in = FollowType::ALL;
        bool ignores_contiguous = false, is_made_contiguous = false, is_scalar = false, is_scalar_list = false;
        bool shape_depends_on_compute = false;
        // A scalar becomes this type, or the type of the tensor of this name.
        std::variant<std::monostate, ge::DataType, std::string> converts_to;
        uint32_t version = 0;
        // One value for all columns, or one for each. An untyped value is the bits to fill with.
        std::vector<ScalarVar> initial_values;
    } __ascemu_facts;

    explicit OpParamDef(const char* name) { __ascemu_facts.name = name; }

#define __ASCEMU_SET(...) __ASCEMU_STORES(OpParamDef, __VA_ARGS__)
    __ASCEMU_SET(ParamType(Option param_type), facts.presence = param_type)
    __ASCEMU_SET(DataType(Types types), facts.type_column = types, facts.type_list.clear())
    __ASCEMU_SET(DataTypeList(Types types), facts.type_list = types, facts.type_column.clear())
    __ASCEMU_SET(DataTypeForBinQuery(Types types), facts.types_for_binary = types)
    __ASCEMU_SET(Format(Formats formats), facts.format_column = formats, facts.format_list.clear())
    __ASCEMU_SET(FormatList(Formats formats), facts.format_list = formats, facts.format_column.clear())
    __ASCEMU_SET(FormatForBinQuery(Formats formats), facts.formats_for_binary = formats)
    __ASCEMU_SET(UnknownShapeFormat(Formats formats), facts.unknown_shape_formats = formats)
    __ASCEMU_SET(ValueDepend(Option value_depend, DependScope scope = DependScope::ALL),
                 facts.value_depend = value_depend, facts.depend_scope = scope)
    __ASCEMU_SET(Follow(const char* paramName, FollowType ftype = FollowType::ALL), facts.follows = paramName,
                 facts.follows_in = ftype)
    __ASCEMU_SET(IgnoreContiguous(), facts.ignores_contiguous = true)
    __ASCEMU_SET(AutoContiguous(), facts.is_made_contiguous = true)
    __ASCEMU_SET(Scalar(), facts.is_scalar = true)
    __ASCEMU_SET(ScalarList(), facts.is_scalar_list = true)
    __ASCEMU_SET(To(const ge::DataType type), facts.converts_to = type)
    __ASCEMU_SET(To(const char* name), facts.converts_to = std::string(name))
    __ASCEMU_SET(Version(uint32_t version), facts.version = version)
    __ASCEMU_SET(InitValue(uint64_t value), facts.initial_values.assign(1, {ScalarType::INVALID_DTYPE, value}))
    __ASCEMU_SET(InitValue(const ScalarVar& value), facts.initial_values.assign(1, value))
    __ASCEMU_SET(InitValue(const std::vector<ScalarVar>& value), facts.initial_values = value)
    __ASCEMU_SET(OutputShapeDependOnCompute(), facts.shape_depends_on_compute = true)
    __ASCEMU_SET(Comment(const char* comment), facts.comment = comment)
#undef __ASCEMU_SET
};

class OpAttrDef {
public:
    struct {
        ge::AscendString name;
        std::string comment;
        bool is_required = true, has_default = false;
        uint32_t version = 0;
        // The alternative is the attribute's type, and its value the default if it has one.
        std::variant<bool, float, int64_t, std::string, std::vector<bool>, std::vector<float>, std::vector<int64_t>,
                     std::vector<std::vector<int64_t>>>
            value;
    } __ascemu_facts;

    explicit OpAttrDef(const char* name) { __ascemu_facts.name = name; }
    const ge::AscendString& GetName() const { return __ascemu_facts.name; }
    bool IsRequired() const { return __ascemu_facts.is_required; }

#define __ASCEMU_TYPE(name, Given, Kept)                                               \
    __ASCEMU_STORES(OpAttrDef, name(), facts.value = Kept(), facts.has_default = false) \
    __ASCEMU_STORES(OpAttrDef, name(Given value), facts.value = Kept(value), facts.has_default = true)
    __ASCEMU_TYPE(Bool, bool, bool)
    __ASCEMU_TYPE(Float, float, float)
    __ASCEMU_TYPE(Int, int64_t, int64_t)
    __ASCEMU_TYPE(String, const char*, std::string)
    __ASCEMU_TYPE(ListBool, std::vector<bool>, std::vector<bool>)
    __ASCEMU_TYPE(ListFloat, std::vector<float>, std::vector<float>)
    __ASCEMU_TYPE(ListInt, std::vector<int64_t>, std::vector<int64_t>)
    __ASCEMU_TYPE(ListListInt, std::vector<std::vector<int64_t>>, std::vector<std::vector<int64_t>>)
#undef __ASCEMU_TYPE
    __ASCEMU_STORES(OpAttrDef, AttrType(Option attr_type), facts.is_required = attr_type != OPTIONAL)
    __ASCEMU_STORES(OpAttrDef, Version(uint32_t version), facts.version = version)
    __ASCEMU_STORES(OpAttrDef, Comment(const char* comment), facts.comment = comment)
};

}  // namespace ops
