// The logging and checking macros of the toolkit's operator libraries.
// paths: log/log.h {op_common/,}log/error_code.h {op_common/op_host/,}util/opbase_export.h base/err_msg.h
// paths: error_manager/error_manager.h
#pragma once
#include <unistd.h>

#include <cinttypes>
#include <sstream>
#include <string>
#include <vector>

#include "../../base/dlog_pub.h"
#include "../../base/log_types.h"
#include "../../exe_graph/runtime/shape.h"
#include "../../graph/utils/type_utils.h"

#define OPBASE_API

constexpr int32_t OP_MODULE_ID = OP;

namespace Ops::Base {

// Whom a message is about: a name, or a context.
inline std::string GetOpInfo(const std::string& name) { return name; }
inline std::string GetOpInfo(const char* name) { return name ? name : "nil"; }
template <class Context, class = decltype(std::declval<Context>()->GetNodeType())>
std::string GetOpInfo(const Context& context)
{
    return context ? std::string(context->GetNodeType()) + ":" + context->GetNodeName() : "nil:nil";
}
inline const char* GetSafeStr(const char* text) { return text; }
inline const char* GetSafeStr(const std::string& text) { return text.c_str(); }

inline std::string ToString(ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); }
inline std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }
inline std::string ToString(const gert::Shape& shape)
{
    std::string text;
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) text += (axis ? ", " : "") + std::to_string(shape[axis]);
    return "[" + text + "]";
}
inline std::string ToString(const std::vector<const gert::Shape*>& shapes)
{
    std::string text;
    for (const gert::Shape* shape : shapes) text += (text.empty() ? "" : ", ") + ToString(*shape);
    return "[" + text + "]";
}

}  // namespace Ops::Base

namespace __ascemu {

template <class Name, class Value, class Remark>
std::string complaint(const char* what, const Name& name, const Value& value, const char* link, const Remark& remark)
{
    std::ostringstream text;
    text << name << " has the " << what << " " << value << link << remark;
    return text.str();
}

}  // namespace __ascemu

#define __ASCEMU_OP_LOG(level, who, format, ...) \
    __ASCEMU_LOG(level, "[%s] " format, ::Ops::Base::GetOpInfo(who).c_str(), ##__VA_ARGS__)
#define OP_LOGD(who, ...) __ASCEMU_OP_LOG(DLOG_DEBUG, who, __VA_ARGS__)
#define OP_LOGI(who, ...) __ASCEMU_OP_LOG(DLOG_INFO, who, __VA_ARGS__)
#define OP_LOGW(who, ...) __ASCEMU_OP_LOG(DLOG_WARN, who, __VA_ARGS__)
#define OP_LOGE(who, ...) __ASCEMU_OP_LOG(DLOG_ERROR, who, __VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT(...) OP_LOGE(__VA_ARGS__)
#define OP_LOGE_LIBOPAPI_REPORT(...) OP_LOGE(__VA_ARGS__)
#define D_OP_LOGD(...) OP_LOGD(__VA_ARGS__)
#define D_OP_LOGI(...) OP_LOGI(__VA_ARGS__)
#define D_OP_LOGW(...) OP_LOGW(__VA_ARGS__)
#define D_OP_LOGE(...) OP_LOGE(__VA_ARGS__)
#define OpLogSub(module, level, who, ...) __ASCEMU_OP_LOG(level, who, __VA_ARGS__)
#define OpLogErrSub(...) OpLogSub(__VA_ARGS__)
#define REPORT_INNER_ERR_MSG(code, format, ...) __ASCEMU_LOG(DLOG_ERROR, "[%s] " format, code, ##__VA_ARGS__)

#define OP_CHECK_IF(condition, log, return_expr) do { if (condition) { log; return_expr; } } while (0)
#define OP_CHECK_NULL_WITH_CONTEXT(context, ptr) \
    OP_CHECK_IF((ptr) == nullptr, OP_LOGE(context, "%s is null", #ptr), return ::ge::GRAPH_FAILED)

// Each of the rest takes the operator, a parameter and its value, and then the right value or a reason.
#define __ASCEMU_WRONG(what, who, name, value, right) \
    OP_LOGE(who, "%s", ::__ascemu::complaint(what, name, value, ", and needs ", right).c_str())
#define __ASCEMU_WRONG_SINCE(what, who, name, value, reason) \
    OP_LOGE(who, "%s", ::__ascemu::complaint(what, name, value, ": ", reason).c_str())
#define OP_LOGE_FOR_INVALID_SHAPE(...) __ASCEMU_WRONG("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) __ASCEMU_WRONG_SINCE("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) __ASCEMU_WRONG_SINCE("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) __ASCEMU_WRONG("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) __ASCEMU_WRONG_SINCE("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) __ASCEMU_WRONG_SINCE("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) __ASCEMU_WRONG("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) __ASCEMU_WRONG_SINCE("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) __ASCEMU_WRONG_SINCE("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) __ASCEMU_WRONG("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) __ASCEMU_WRONG_SINCE("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) __ASCEMU_WRONG_SINCE("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(...) __ASCEMU_WRONG("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) __ASCEMU_WRONG_SINCE("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) __ASCEMU_WRONG_SINCE("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(...) __ASCEMU_WRONG("number of tensors", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(...) __ASCEMU_WRONG_SINCE("number of tensors", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) __ASCEMU_WRONG("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) __ASCEMU_WRONG_SINCE("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) __ASCEMU_WRONG_SINCE("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) __ASCEMU_WRONG("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(...) __ASCEMU_WRONG_SINCE("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(...) __ASCEMU_WRONG("stride", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR(...) __ASCEMU_WRONG("value", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR_SIZE(...) __ASCEMU_WRONG("length", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(...) __ASCEMU_WRONG("shape", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE(...) __ASCEMU_WRONG("size", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT(...) __ASCEMU_WRONG("format", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(...) __ASCEMU_WRONG("type", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT(who, name) OP_LOGE(who, "%s is missing", std::string(name).c_str())
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(who, name, reason) \
    OP_LOGE(who, "%s: %s", std::string(name).c_str(), std::string(reason).c_str())
