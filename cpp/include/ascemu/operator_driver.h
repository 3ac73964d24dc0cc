// Runs an operator's definition, tiling and inference for cpp/operators/host_library.py.
#pragma once
#include <iostream>

#include "operator_host.h"

namespace __ascemu::driver {

#define __ASCEMU_TO(name) "cpp.operators.host_library." name

// Sends its values as a list.
template <class... Values>
struct Row {
    std::tuple<Values...> values;
    void __ascemu_put() const { open_list(), std::apply(Putter(), values), close_list(); }
};
template <class... Values>
Row<Values...> row(Values... values) { return {{values...}}; }

// While it lives, what is printed on one of the standard files, or on its C++ stream, goes to Python.
class Diversion : std::streambuf {
public:
    Diversion(FILE*& file, std::ostream& stream) : file_(file), stream_(stream)
    {
        outer_file_ = std::exchange(file, fopencookie(this, "w", {nullptr, send}));
        setvbuf(file, nullptr, _IONBF, 0);  // This keeps the order between the two files.
        outer_buffer_ = stream.rdbuf(this);
    }
    ~Diversion() { stream_.rdbuf(outer_buffer_), fclose(std::exchange(file_, outer_file_)); }

private:
    static ssize_t send(void* diversion, const char* text, size_t size)
    {
        auto& self = *static_cast<Diversion*>(diversion);
        std::swap(self.file_, self.outer_file_);  // The runtime flushes stdout as it sends, which must not lead here.
        ask(__ASCEMU_TO("log"), Bytes{text, size}, &self.file_ == &stderr);
        std::swap(self.file_, self.outer_file_);
        return size;
    }
    int overflow(int letter) override { return letter == EOF ? 0 : fputc(letter, file_); }
    std::streamsize xsputn(const char* text, std::streamsize size) override { return fwrite(text, 1, size, file_); }

    FILE *&file_, *outer_file_;
    std::ostream& stream_;
    std::streambuf* outer_buffer_;
};

// Python shows what was printed with a failure, and otherwise passes it on.
struct Capture {
    Diversion output{stdout, std::cout}, errors{stderr, std::cerr};
};

struct Parameters {
    const std::deque<ops::OpParamDef>& all;
    void __ascemu_put() const
    {
        open_list();
        for (auto& parameter : all) {
            auto& f = parameter.__ascemu_facts;
            std::vector<Row<uint32_t, uint64_t>> initial;
            for (auto& value : f.initial_values)
                initial.push_back(row(uint32_t(value.scalar_type), value.scalar_num.value_u64));
            struct To {
                const decltype(f.converts_to)& to;
                void __ascemu_put() const
                {
                    if (auto* type = std::get_if<ge::DataType>(&to)) put(*type);
                    else if (auto* name = std::get_if<std::string>(&to)) put(*name);
                    else put_none();
                }
            };
            put_made("record name presence type_column type_list format_column format_list follows follows_in "
                     "is_value_dependent is_scalar is_scalar_list converts_to version shape_depends_on_compute "
                     "initial_values is_made_contiguous ignores_contiguous",
                     f.name, int(f.presence.value_or(ops::REQUIRED)), f.type_column, f.type_list, f.format_column,
                     f.format_list, f.follows, int(f.follows_in), f.value_depend.value_or(ops::IGNORE) != ops::IGNORE,
                     f.is_scalar, f.is_scalar_list, To{f.converts_to}, f.version, f.shape_depends_on_compute, initial,
                     f.is_made_contiguous, f.ignores_contiguous);
        }
        close_list();
    }
};

struct Attributes {
    const std::deque<ops::OpAttrDef>& all;
    void __ascemu_put() const
    {
        open_list();
        for (auto& attribute : all) {
            auto& f = attribute.__ascemu_facts;
            auto send = [&](const auto& value) {
                put_made("record name kind is_required has_default version value", f.name.GetString(), f.value.index(),
                         f.is_required, f.has_default, f.version, value);
            };
            if (auto* flags = std::get_if<std::vector<bool>>(&f.value))
                send(std::vector<int>(flags->begin(), flags->end()));
            else std::visit([&](const auto& value) {
                if constexpr (!std::is_same_v<decltype(value), const std::vector<bool>&>) send(value);
            }, f.value);
        }
        close_list();
    }
};

struct Definition {
    const char* type;
    const std::string& chip;
    void __ascemu_put() const
    {
        auto& f = definition.__ascemu_facts;
        auto& core = f.ai_core.__ascemu_facts;
        auto found = core.configs.find(chip);
        const auto config = found == core.configs.end() ? ops::OpAICoreConfig() : found->second;
        std::vector<std::vector<std::string>> settings;
        for (auto& [key, value] : config.__ascemu_facts.settings) settings.push_back({key, value});
        put_made("record type inputs outputs chip_inputs chip_outputs attributes settings read_on_host computed_shapes "
                 "launches_with_empty_outputs communicates has_tiling infers_shapes infers_types is_configured",
                 type, Parameters{f.inputs}, Parameters{f.outputs}, Parameters{config.__ascemu_facts.inputs},
                 Parameters{config.__ascemu_facts.outputs}, Attributes{f.attributes}, settings,
                 functions.inputs_dependency | functions.tiling_dependency, functions.output_shape_depend_compute,
                 core.launches_with_empty_outputs, !f.communication.__ascemu_facts.groups.empty(),
                 bool(functions.tiling), bool(functions.infer_shape), bool(functions.infer_datatype),
                 found != core.configs.end());
    }
    const ops::OpDef definition = ops::OpDefFactory::OpDefCreate(type);
    const gert::OpImplKernelRegistry::OpImplFunctionsV2& functions = *gert::OpImplSpaceRegistryV2().GetOpImpl(type);
};

inline void describe()
{
    Capture capture;
    const std::string chip = ask<std::string>(__ASCEMU_TO("request"));
    for (auto& type : ops::OpDefFactory::GetAllOp())
        ask(__ASCEMU_TO("answer"), "definition", Definition{type.GetString(), chip});
    for (auto* entry = TilingEntry::first; entry; entry = entry->next) {
        using Rows = std::vector<Row<bool, bool, const char*, const char*, size_t>>;
        Rows fields;
        entry->tiling.fields([](void* to, TilingField f) {
            static_cast<Rows*>(to)->push_back(row(f.kind == f.record, f.kind == f.array, f.type, f.name, f.length));
        }, &fields);
        ask(__ASCEMU_TO("answer"), "struct", entry->op_type, entry->tiling.name, fields);
    }
}

struct Tensor {
    std::vector<int64_t> shape, words;
    ge::DataType type;
    ge::Format format;
    __ASCEMU_RECORD(record, shape, words, type, format)
};

struct Attribute {
    int kind;
    bool as_bool;
    float as_float;
    int64_t as_int;
    std::string as_str;
    std::vector<uint8_t> as_list_bool;
    std::vector<float> as_list_float;
    std::vector<int64_t> as_list_int;
    std::vector<std::vector<int64_t>> as_list_list_int;
    __ASCEMU_RECORD(record, kind, as_bool, as_float, as_int, as_str, as_list_bool, as_list_float, as_list_int,
                    as_list_list_int)

    void add_to(gert::RuntimeAttrs& all) const
    {
        int place = 0;
        auto add = [&](const auto&... values) { ((place++ == kind ? all.__ascemu_add(values) : void()), ...); };
        add(as_bool, as_float, as_int, as_str, as_list_bool, as_list_float, as_list_int, as_list_list_int);
    }
};

enum Stage { tiling, shapes, types, ranges };

struct Request {
    int stage;
    std::string type;
    size_t capacity;
    bool keeps_places;
    std::vector<std::vector<Tensor>> inputs, outputs;
    std::vector<Attribute> attributes;
    __ASCEMU_RECORD(record, stage, type, capacity, keeps_places, inputs, outputs, attributes)
};

inline void fill(gert::ComputeNodeInfo::__ascemu_Side& side, std::vector<std::vector<Tensor>>& parameters,
                 bool keeps_places)
{
    for (auto& tensors : parameters) {
        side.parameters.emplace_back(side.tensors.size(), tensors.size());
        if (tensors.empty() && keeps_places) side.tensors.emplace_back().__ascemu_is_absent = true;
        for (Tensor& given : tensors) {
            gert::StorageShape shape;
            for (int64_t extent : given.shape)
                shape.MutableOriginShape().AppendDim(extent), shape.MutableStorageShape().AppendDim(extent);
            void* values = given.words.empty() ? nullptr : given.words.data();
            side.tensors.emplace_back(shape, gert::StorageFormat(given.format, given.format, {}),
                                      values ? gert::kOnHost : gert::kOnDeviceHbm, given.type, values);
        }
    }
}

using Functions = gert::OpImplKernelRegistry::OpImplFunctionsV2;

template <class Context>
uint32_t invoke(uint32_t (*function)(Context*), OperatorCall& call)
{
    gert::KernelContext context{&call};
    return function(reinterpret_cast<Context*>(&context));
}

inline void tile(const Functions& functions, OperatorCall& call, size_t capacity)
{
    constexpr size_t most_workspaces = 16;
    auto platform = fe::PlatFormInfos::__ascemu_of(nullptr);
    std::shared_ptr<void> info;
    uint32_t status = ge::GRAPH_SUCCESS;
    if (functions.tiling_parse) {
        info.reset(functions.compile_info_creator(), functions.compile_info_deleter);
        call.inputs = {const_cast<char*>("{}"), &platform}, call.outputs = {info.get()};
        status = invoke(functions.tiling_parse, call);
    }
    auto bytes = gert::TilingData::CreateCap(capacity), sizes = gert::ContinuousVector::Create<size_t>(most_workspaces);
    call.tiling = reinterpret_cast<gert::TilingData*>(bytes.get());
    call.workspace = reinterpret_cast<gert::ContinuousVector*>(sizes.get());
    call.platform = &platform, call.compile_info = info.get();
    if (status == ge::GRAPH_SUCCESS) status = invoke(functions.tiling, call);
    size_t size = call.tiling->GetDataSize();
    ask(__ASCEMU_TO("answer"), status, call.key, call.blocks,
        list(static_cast<const size_t*>(call.workspace->GetData()), call.workspace->GetSize()),
        Bytes{static_cast<char*>(call.tiling->GetData()), std::min(size, capacity)}, size, call.schedule_mode,
        call.tiling_fields);
    // A struct that outlives the call must stop writing to this buffer.
    while (Mirror::first) Mirror::end(Mirror::first->object, Mirror::first->size);
}

template <class Context>
void infer(uint32_t (*function)(Context*), OperatorCall& call)
{
    if (!function) return ask(__ASCEMU_TO("answer"), nullptr);
    uint32_t status = invoke(function, call);
    std::vector<Row<std::vector<int64_t>, ge::DataType>> outputs;
    for (gert::Tensor& tensor : call.node.__ascemu_outputs.tensors) {
        auto range = call.bounds.find(&tensor);
        const gert::Shape& shape = range == call.bounds.end() ? tensor.GetOriginShape() : *range->second.shapes.GetMax();
        std::vector<int64_t> extents;
        for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) extents.push_back(shape.GetDim(axis));
        outputs.push_back(row(extents, tensor.GetDataType()));
    }
    ask(__ASCEMU_TO("answer"), status, outputs);
}

inline void run()
{
    Capture capture;
    auto request = ask<Request>(__ASCEMU_TO("request"));
    const Functions& functions = *gert::OpImplSpaceRegistryV2().GetOpImpl(request.type.c_str());
    OperatorCall call;
    call.node.SetNodeType(request.type.c_str()), call.node.SetNodeName(request.type.c_str());
    fill(call.node.__ascemu_inputs, request.inputs, request.keeps_places);
    fill(call.node.__ascemu_outputs, request.outputs, request.keeps_places);
    for (const Attribute& attribute : request.attributes) attribute.add_to(*call.node.MutableAttrs());
    for (auto& [name, add] : functions.private_attrs) add(*call.node.MutableAttrs());
    if (request.stage == shapes) infer(functions.infer_shape, call);
    else if (request.stage == types) infer(functions.infer_datatype, call);
    else if (request.stage == ranges) infer(functions.infer_shape_range, call);
    else if (functions.tiling) tile(functions, call, request.capacity);
    else ask(__ASCEMU_TO("answer"), nullptr);
}

inline Export describing([] { put("launcher"), put("describe"), put(&describe); });
inline Export running([] { put("launcher"), put("run"), put(&run); });

}  // namespace __ascemu::driver

// What a function that no source defines is linked to.
extern "C" void __ascemu_unresolved(const char* symbol) { __ascemu::ask(__ASCEMU_TO("unresolved"), symbol); }

#undef __ASCEMU_TO
