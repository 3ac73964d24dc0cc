// Tiling structs by the name of their operator. The macros that define one are in ascemu/tiling.h.
#pragma once
#include <ascemu/standard.h>
#include <ascemu/tiling.h>

#include <cstring>
#include <deque>

#include "../graph/ascend_string.h"
#include "../securec.h"

namespace optiling {

// `classType_` is "0" for a number, "1" for an array and "2" for a struct.
struct FieldInfo {
    const char *dtype_, *name_;
    size_t arrSize_;
    const char* structType_;
    size_t structSize_;
    const char* classType_;
};

// A zeroed tiling struct of any class.
class TilingDef {
public:
    explicit TilingDef(const __ascemu::TilingClass& tiling) : class_(tiling), bytes_(tiling.size)
    {
        auto add = [](void* self, __ascemu::TilingField field) { static_cast<TilingDef*>(self)->add(field); };
        tiling.fields(add, this);
        pad(tiling.size, tiling.name);
    }
    TilingDef(const TilingDef&) = delete;
    const char* GetTilingClassName() const { return class_.name; }
    size_t GetDataSize() const { return bytes_.size(); }
    void SaveToBuffer(void* pdata, size_t capacity) { __ascemu::save(pdata, capacity, bytes_.data(), bytes_.size()); }
    // Padding is listed too, as bytes named after the field or the class that needs it.
    std::vector<FieldInfo> GetFieldInfo() const { return fields_; }

private:
    void pad(size_t offset, const std::string& before)
    {
        if (offset > end_)
            fields_.push_back({"uint8_t", names_.emplace_back(before + "PH").c_str(), offset - end_, "", 0, "1"});
    }

    void add(__ascemu::TilingField field)
    {
        pad(field.offset, field.name);
        if (field.kind == field.record) fields_.push_back({"struct", field.name, 1, field.type, field.size, "2"});
        else fields_.push_back({field.type, field.name, field.length, "", 0, field.kind == field.array ? "1" : "0"});
        end_ = field.offset + field.size;
    }

    const __ascemu::TilingClass& class_;
    std::vector<uint8_t> bytes_;
    std::vector<FieldInfo> fields_;
    std::deque<std::string> names_;
    size_t end_ = 0;
};

using TilingDataConstructor = std::shared_ptr<TilingDef> (*)();

class CTilingDataClassFactory {
public:
    static CTilingDataClassFactory& GetInstance()
    {
        static CTilingDataClassFactory factory;
        return factory;
    }

    void RegisterTilingData(const char* op_type, const TilingDataConstructor constructor)
    {
        constructors_.emplace(op_type, constructor);
    }

    // The first registration of a name holds.
    std::shared_ptr<TilingDef> CreateTilingDataInstance(const char* op_type)
    {
        const __ascemu::TilingEntry* earliest = nullptr;
        for (auto* entry = __ascemu::TilingEntry::first; entry; entry = entry->next)
            if (!strcmp(entry->op_type, op_type)) earliest = entry;
        if (earliest) return std::make_shared<TilingDef>(earliest->tiling);
        auto found = constructors_.find(op_type);
        return found != constructors_.end() && found->second ? found->second() : nullptr;
    }

private:
    std::map<std::string, TilingDataConstructor> constructors_;
};

}  // namespace optiling
