// The names and sizes of element types and formats.
#pragma once
#include <string>

#include "../ascend_string.h"

namespace ge {

class TypeUtils {
public:
    static std::string DataTypeToSerialString(const DataType data_type)
    {
        return __ascemu::ask<std::string>("cpp.api.operators.type_name", data_type);
    }
    static std::string FormatToSerialString(const Format format) { return GetFormatName(format); }
    static AscendString DataTypeToAscendString(const DataType& data_type)
    {
        return DataTypeToSerialString(data_type).c_str();
    }
    static AscendString FormatToAscendString(const Format& format) { return FormatToSerialString(format).c_str(); }

    static DataType SerialStringToDataType(const std::string& str)
    {
        for (int type = 0; type < DT_MAX; ++type)
            if (DataTypeToSerialString(DataType(type)) == str) return DataType(type);
        return DT_UNDEFINED;
    }
    static Format SerialStringToFormat(const std::string& str)
    {
        for (int format = 0; format < FORMAT_END; ++format)
            if (FormatToSerialString(Format(format)) == str) return Format(format);
        return FORMAT_RESERVED;
    }

    static bool GetDataTypeLength(const DataType data_type, uint32_t& length)
    {
        int size = GetSizeByDataType(data_type);
        if (size > 0) length = size;
        return size > 0;
    }
};

}  // namespace ge
