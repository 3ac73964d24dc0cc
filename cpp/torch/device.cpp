// libtorch_npu.so: the parts of a torch device that must be C++. Whatever touches the emulator is asked of card.py.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>
#include <torch/library.h>

#include <deque>
#include <mutex>

namespace {

constexpr auto NPU = c10::DeviceType::PrivateUse1;
const c10::Device DEVICE(NPU, 0);

int64_t (*python)(const char* name, const int64_t* arguments, int count);
thread_local std::string failure;
thread_local c10::StreamId current_stream;

template <class... Arguments>
int64_t ask(const char* name, Arguments... arguments)
{
    const int64_t words[] = {int64_t(arguments)..., 0};
    int64_t result = python(name, words, sizeof...(Arguments));
    if (failure.empty()) return result;
    std::string message = std::exchange(failure, "");
    TORCH_CHECK_WITH(OutOfMemoryError, !result, message);
    TORCH_CHECK(false, message);
}

// Memory and events are dropped on any thread, and after Python has ended, so Python fetches them when it next can.
struct Dropped {
    std::mutex mutex;
    std::deque<void*> handles;
}& dropped = *new Dropped;

void drop(void* handle)
{
    std::lock_guard lock(dropped.mutex);
    if (handle) dropped.handles.push_back(handle);
}

void check(c10::Device device)
{
    TORCH_CHECK_NOT_IMPLEMENTED(device.index() <= 0, "device ", device, " is not emulated: there is one device, npu:0");
}

c10::DataPtr allocated(const char* how, size_t size, c10::Device device)
{
    void* pointer = size ? reinterpret_cast<void*>(ask(how, size)) : nullptr;
    return {pointer, pointer, drop, device};
}

struct Allocator final : c10::DeviceAllocator {
    c10::DataPtr allocate(size_t size) override { return allocated("allocate", size, DEVICE); }
    c10::DeleterFnPtr raw_deleter() const override { return drop; }
    void copy_data(void* to, const void* from, size_t size) const override { ask("copy", to, from, size); }
    bool initialized() override { return true; }
    void emptyCache(c10::MempoolId_t) override { ask("empty_cache"); }
    void recordStream(const c10::DataPtr& data, c10::Stream stream) override
    {
        ask("record_stream", data.get(), stream.id());
    }
    c10::CachingDeviceAllocator::DeviceStats getDeviceStats(c10::DeviceIndex) override
    {
        c10::CachingDeviceAllocator::DeviceStats stats;
        auto &used = stats.allocated_bytes[0], &reserved = stats.reserved_bytes[0];
        used.current = ask("allocated_bytes"), used.peak = ask("peak_allocated_bytes");
        reserved.current = ask("reserved_bytes"), reserved.peak = ask("peak_reserved_bytes");
        return stats;
    }
    void resetAccumulatedStats(c10::DeviceIndex) override {}  // Only the current figures and their peaks are kept.
    void resetPeakStats(c10::DeviceIndex) override { ask("reset_peaks"); }
    std::pair<size_t, size_t> getMemoryInfo(c10::DeviceIndex) override
    {
        return {ask("free_bytes"), ask("total_bytes")};
    }
}& allocator = *new Allocator;

struct PinnedAllocator final : c10::Allocator {
    c10::DataPtr allocate(size_t size) override { return allocated("allocate_pinned", size, c10::kCPU); }
    c10::DeleterFnPtr raw_deleter() const override { return drop; }
    void copy_data(void* to, const void* from, size_t size) const override { default_copy_data(to, from, size); }
};

struct Guard final : c10::impl::DeviceGuardImplInterface {
    static c10::Stream stream(c10::StreamId id) { return c10::Stream(c10::Stream::UNSAFE, DEVICE, id); }

    c10::DeviceType type() const override { return NPU; }
    c10::DeviceIndex deviceCount() const noexcept override { return 1; }
    c10::Device getDevice() const override { return DEVICE; }
    c10::Device exchangeDevice(c10::Device device) const override { return check(device), DEVICE; }
    void setDevice(c10::Device device) const override { check(device); }
    void uncheckedSetDevice(c10::Device) const noexcept override {}
    void synchronizeDevice(c10::DeviceIndex) const override { ask("synchronize"); }

    c10::Stream getStream(c10::Device device) const override { return check(device), stream(current_stream); }
    c10::Stream getDefaultStream(c10::Device device) const override { return check(device), stream(0); }
    c10::Stream getNewStream(c10::Device device, int priority) const override
    {
        return check(device), stream(ask("pooled_stream", priority < 0));
    }
    c10::Stream getStreamFromGlobalPool(c10::Device device, bool is_urgent) const override
    {
        return getNewStream(device, -is_urgent);
    }
    c10::Stream exchangeStream(c10::Stream next) const override
    {
        return stream(std::exchange(current_stream, next.id()));
    }
    void* getStreamNativeHandle(c10::Stream s) const override
    {
        return reinterpret_cast<void*>(ask("handle_of", s.id()));
    }
    bool queryStream(const c10::Stream& s) const override { return ask("query_stream", s.id()); }
    void synchronizeStream(const c10::Stream& s) const override { ask("synchronize_stream", s.id()); }
    void recordDataPtrOnStream(const c10::DataPtr& data, const c10::Stream& s) const override
    {
        allocator.recordStream(data, s);
    }

    void record(void** event, const c10::Stream& s, c10::DeviceIndex, c10::EventFlag) const override
    {
        *event = reinterpret_cast<void*>(ask("record", *event, s.id()));
    }
    void block(void* event, const c10::Stream& s) const override
    {
        if (event) ask("wait", event, s.id());
    }
    bool queryEvent(void* event) const override { return !event || ask("query_event", event); }
    void synchronizeEvent(void* event) const override
    {
        if (event) ask("synchronize_event", event);
    }
    double elapsedTime(void* start, void* end, c10::DeviceIndex) const override
    {
        return ask("elapsed_ps", start, end) / 1e9;
    }
    void destroyEvent(void* event, c10::DeviceIndex) const noexcept override { drop(event); }
};

struct Hooks final : at::PrivateUse1HooksInterface {
    bool isBuilt() const override { return true; }
    bool isAvailable() const override { return true; }
    bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
    c10::DeviceIndex deviceCount() const override { return 1; }
    c10::DeviceIndex getCurrentDevice() const override { return 0; }
    c10::Device getDeviceFromPtr(void*) const override { return DEVICE; }
    // torch's own operators run on the CPU, and so draw from its generators.
    const at::Generator& getDefaultGenerator(c10::DeviceIndex) const override
    {
        return at::detail::getDefaultCPUGenerator();
    }
    at::Generator getNewGenerator(c10::DeviceIndex) const override { return at::detail::createCPUGenerator(); }
    bool isPinnedPtr(const void* data) const override { return ask("is_pinned", data); }
    c10::Allocator* getPinnedMemoryAllocator() const override
    {
        static auto* pinned = new PinnedAllocator;
        return pinned;
    }
    void resizePrivateUse1Bytes(const c10::Storage& storage, size_t size) const override
    {
        TORCH_CHECK(storage.resizable(), "Trying to resize storage that is not resizable");
        c10::DataPtr data = allocator.allocate(size);
        if (size_t kept = std::min(size, storage.nbytes())) allocator.copy_data(data.get(), storage.data(), kept);
        storage.set_data_ptr_noswap(std::move(data)), storage.set_nbytes(size);
    }
};

template <class T>
using Maybe = std::optional<T>;
const c10::DispatchKeySet KEYS(c10::DispatchKey::PrivateUse1);

c10::ScalarType checked_type(Maybe<c10::ScalarType> type, Maybe<c10::Device> device, Maybe<bool> pinned)
{
    check(device.value_or(DEVICE));
    TORCH_CHECK(!pinned.value_or(false), "Only dense CPU tensors can be pinned");
    return c10::dtype_or_default(type);
}

at::Tensor empty(c10::IntArrayRef size, Maybe<c10::ScalarType> type, Maybe<c10::Layout>, Maybe<c10::Device> device,
                 Maybe<bool> pinned, Maybe<c10::MemoryFormat> format)
{
    return at::detail::empty_generic(size, &allocator, KEYS, checked_type(type, device, pinned), format);
}

at::Tensor empty_strided(c10::IntArrayRef size, c10::IntArrayRef stride, Maybe<c10::ScalarType> type,
                         Maybe<c10::Layout>, Maybe<c10::Device> device, Maybe<bool> pinned)
{
    return at::detail::empty_strided_generic(size, stride, &allocator, KEYS, checked_type(type, device, pinned));
}

void as_on_cpu(const c10::OperatorHandle& op, torch::jit::Stack* stack)
{
    op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
}

}  // namespace

extern "C" {

// Registers the device with torch.
void __ascemu_npu_start(decltype(python) callback)
{
    python = callback;
    c10::SetAllocator(NPU, &allocator);
    c10::impl::DeviceGuardImplRegistrar(NPU, new Guard);
    at::RegisterPrivateUse1HooksInterface(new Hooks);
    auto& aten = *new torch::Library(torch::Library::IMPL, "aten", c10::DispatchKey::PrivateUse1, __FILE__, __LINE__);
    aten.impl("empty.memory_format", empty).impl("empty_strided", empty_strided);
    // The CPU's kernels for these look at no element.
    for (auto name : {"as_strided", "view", "_reshape_alias", "unfold", "view_as_real", "view_as_complex",
                      "set_.source_Storage", "set_.source_Tensor", "is_set_to"})
        aten.impl(name, torch::CppFunction::makeFromBoxedFunction<as_on_cpu>());
}

// Makes the question that Python is answering throw. An answer that is not 0 then means that memory has run out.
void __ascemu_npu_fail(const char* message) { failure = message; }

// The next pointer or event that has been dropped, or null.
void* __ascemu_npu_take_dropped()
{
    std::lock_guard lock(dropped.mutex);
    if (dropped.handles.empty()) return nullptr;
    void* handle = dropped.handles.front();
    return dropped.handles.pop_front(), handle;
}

int64_t __ascemu_npu_current_stream() { return current_stream; }

}  // extern "C"
