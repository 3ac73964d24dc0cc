// The string class of the graph engine's interfaces.
#pragma once
#include <cstring>
#include <functional>
#include <string>

#include "types.h"

namespace ge {

class AscendString {
public:
    AscendString() = default;
    AscendString(const char_t* const name) : text_(name ? name : "") {}
    AscendString(const char_t* const name, size_t length) : text_(name ? std::string(name, length) : "") {}
    const char_t* GetString() const { return text_.c_str(); }
    size_t GetLength() const { return text_.size(); }
    size_t Find(const AscendString& part) const { return text_.find(part.text_); }
    size_t Hash() const { return std::hash<std::string>()(text_); }
    bool operator==(const AscendString& other) const { return text_ == other.text_; }
    bool operator!=(const AscendString& other) const { return text_ != other.text_; }
    bool operator<(const AscendString& other) const { return text_ < other.text_; }
    bool operator>(const AscendString& other) const { return text_ > other.text_; }
    bool operator<=(const AscendString& other) const { return text_ <= other.text_; }
    bool operator>=(const AscendString& other) const { return text_ >= other.text_; }

private:
    std::string text_;
};

}  // namespace ge

template <>
struct std::hash<ge::AscendString> {
    size_t operator()(const ge::AscendString& name) const { return name.Hash(); }
};
