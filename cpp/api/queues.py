"""TPipe, its queues and buffers, and buffer pools."""

from typing import Any

from ascemu import lang
from ascemu.cpp.family import Family
from ascemu.emulator.errors import Fault
from ascemu.lang._call import here

api = Family()
inner = api.within("ascemu")
api.text("using TEventID = int8_t;")
api.text("using TBufHandle = uint8_t*;")


class _Handmade:
    """For each queue that a user's own pool is furnishing: how many buffers it wants, and those that it has."""

    def __init__(self) -> None:
        self.wanted: dict[object, tuple[int, dict[int, tuple[int, int]]]] = {}


def _expect_buffers(target: object, handle: int, count: int, length: int) -> None:
    here()[0].state(_Handmade).wanted[target] = (count, {})


def _place_buffer(target: Any, pool: lang.TBufPool, index: int, handle: int, address: int, length: int) -> None:
    count, placed = here()[0].state(_Handmade).wanted.get(target, (1, {}))
    placed[index] = (address, length)
    if len(placed) == count:
        pool.init_buffer_at(target, [placed[index] for index in sorted(placed)])


def _alloc_in_place(queue: lang.TQueBind, dtype: lang.DataType) -> lang.LocalTensor:
    tensor = lang.LocalTensor(dtype)
    queue.alloc_tensor(tensor)
    return tensor


furnished = inner.handle("class Furnished")
furnished.method("void InitStartBufHandle(uint8_t* handle, uint8_t num, uint32_t len)", _expect_buffers)
furnished.method(
    "template <class Pool> void InitBufHandle(Pool* pool, uint32_t index, uint8_t* handle, uint32_t addr, uint32_t n)",
    _place_buffer,
)

queue = api.handle(
    "class QueueBase : public ascemu::Furnished",
    body="""template <class T> void AllocTensor(LocalTensor<T>& tensor, ascemu::Site at = ascemu::Site())
    { tensor = AllocInPlace<T>(at); }""",
)
_USER = "TPosition srcUserPos, TPosition dstUserPos"
queue.method("template <class dtype> LocalTensor<dtype> AllocTensor()", lang.TQueBind.alloc_tensor)
queue.method("template <class dtype> LocalTensor<dtype> AllocInPlace()", _alloc_in_place)
queue.method("template <class T> bool EnQue(const LocalTensor<T>& tensor)", lang.TQueBind.enque, always="true")
queue.method(f"template <{_USER}, class T> bool EnQue(const LocalTensor<T>& t)", lang.TQueBind.enque, always="true")
queue.method("template <class dtype> LocalTensor<dtype> DeQue()", lang.TQueBind.deque)
queue.method(f"template <{_USER}, class dtype> LocalTensor<dtype> DeQue()", lang.TQueBind.deque)
queue.method("template <class T> void DeQue(LocalTensor<T>& tensor)", lang.TQueBind.deque)
queue.method("template <class T> void FreeTensor(const LocalTensor<T>& tensor)", lang.TQueBind.free_tensor)
queue.method("void FreeAllEvent()", lang.TQueBind.free_all_event)
queue.method("int32_t GetTensorCountInQue()", lang.TQueBind.get_tensor_count_in_que)
queue.method("bool HasTensorInQue()", lang.TQueBind.has_tensor_in_que)
queue.method("bool VacantInQue()", lang.TQueBind.vacant_in_que)
queue.method("bool HasIdleBuffer()", lang.TQueBind.has_idle_buffer)

_head = "template <TPosition src, TPosition dst, int32_t depth, auto mask = 0> class TQueBind : public QueueBase"
api.handle(_head).method("TQueBind()", lang.TQueBind)
_head = "template <TPosition pos, int32_t depth, auto mask = 0> class TQue : public QueueBase"
api.handle(_head).method("TQue()", lang.TQue)
api.text(
    "template <TPosition pos, int32_t depth = 1, auto mask = 0>"
    " using TSCM = TQueBind<pos, TPosition::TSCM, depth, mask>;"
)


def _give_back(buffer: lang.TBuf, tensor: lang.LocalTensor) -> None:
    """A TBuf inherits a queue's FreeTensor, but has no events, and its tensor stays usable."""
    if tensor.buffer is not buffer.get(tensor.dtype).buffer:
        raise Fault("queue-misuse", "FreeTensor is given a tensor that did not come from this TBuf")


buffer = api.handle("template <TPosition pos = TPosition::LCM> class TBuf : public ascemu::Furnished")
buffer.method("TBuf()", lang.TBuf)
buffer.method("template <class dtype> LocalTensor<dtype> AllocTensor()", lang.TBuf.get)
buffer.method("template <class T> void FreeTensor(const LocalTensor<T>& tensor)", _give_back)
buffer.method("template <class dtype> LocalTensor<dtype> Get()", lang.TBuf.get)
buffer.method("template <class dtype> LocalTensor<dtype> Get(uint32_t len)", lambda b, n, dtype: b.get(dtype, n))
buffer.method(
    "template <class dtype> LocalTensor<dtype> GetWithOffset(uint32_t size, uint32_t bufOffset)",
    lang.TBuf.get_with_offset,
)

owner = api.handle("class BufferOwner")
owner.method("bool InitBuffer(QueueBase& que, uint8_t num, uint32_t len)", lang.TPipe.init_buffer, always="true")
owner.method(
    "template <TPosition at> bool InitBuffer(TBuf<at>& buf, uint32_t len)",
    lambda o, b, n, at: o.init_buffer(b, n),
    always="true",
)
owner.method(
    "template <class Pool> bool InitBufPool(Pool& pool, uint32_t len)", lang.TPipe.init_buf_pool, always="true"
)
owner.method(
    "template <class Pool, class Other> bool InitBufPool(Pool& pool, uint32_t len, Other& shared)",
    lang.TPipe.init_buf_pool,
    always="true",
)
owner.method("void Reset()", lang.TPipe.reset)

pool = api.handle("template <TPosition pos, uint32_t bufIdSize = 4> class TBufPool : public BufferOwner")
pool.method("TBufPool()", lang.TBufPool)
pool.method("uint32_t StartAddress()", lambda pool: min(pool._opened().ranges.values())[0])
api.macro(
    "EXTERN_IMPL_BUFPOOL(name, position, buffers)",
    """public:
    ::AscendC::TBufPool<position, buffers> ascemu_pool;
    uint32_t ascemu_used = 0;
    uint8_t ascemu_count = 0, ascemu_handles[buffers];
    void ascemu_put() const { ascemu_pool.ascemu_put(); }
    void Init() { ascemu_used = ascemu_count = 0; }
    void Reset(::ascemu::Site at = ::ascemu::Site()) { ascemu_pool.Reset(at), Init(); }
    ::AscendC::TBufHandle GetBufHandle(uint8_t offset) { return ascemu_handles + offset; }
    uint32_t GetCurAddr() { return ascemu_pool.StartAddress() + ascemu_used; }
    void SetCurAddr(uint32_t address) { ascemu_used = address - ascemu_pool.StartAddress(); }
    uint8_t GetCurBufSize() { return ascemu_count; }
    void SetCurBufSize(uint8_t count) { ascemu_count = count; }""",
)

pipe = api.handle(
    "class TPipe : public BufferOwner",
    body="""using BufferOwner::InitBuffer;
    template <class A, class L, class... More>
    bool InitBuffer(ascemu::Located<QueueBase&> que, const Std::tuple<A, L>& first, const More&... more)
    { return InitBufferAt(que.value, Std::make_tuple(first, more...), que.site); }""",
)
pipe.method("TPipe()", lang.TPipe)
pipe.destructor(lang.TPipe.destroy)
pipe.method("void Init()", lang.TPipe.init)
pipe.method("void Destroy()", lang.TPipe.destroy, wait=True)
pipe.method(
    "template <class R> bool InitBufferAt(QueueBase& que, const R& ranges)", lang.TPipe.init_buffer_at, always="true"
)
pipe.method("template <HardEvent event> TEventID AllocEventID()", lang.TPipe.alloc_event_id)
pipe.method("template <HardEvent event> TEventID FetchEventID()", lang.TPipe.fetch_event_id)
pipe.method("TEventID FetchEventID(HardEvent event)", lang.TPipe.fetch_event_id)
pipe.method("template <HardEvent event> void ReleaseEventID(TEventID id)", lang.TPipe.release_event_id)
api.function("TPipe* GetTPipePtr()", lang.get_tpipe_ptr)
api.within("").text("using AscendC::GetTPipePtr;")

inner.function(
    "template <class dtype, AscendC::TPosition position> AscendC::LocalTensor<dtype> ascemu_pop()",
    lang.pop_stack_buffer,
)
api.text(
    """template <class T, TPosition pos> bool PopStackBuffer(LocalTensor<T>& tensor, ascemu::Site at = ascemu::Site())
    { return tensor = ascemu::ascemu_pop<T, pos>(at), true; }"""
)
api.refuse("InitSpmBuffer WriteSpmBuffer ReadSpmBuffer", "copy to a workspace in GM with DataCopy")
api.refuse("GetBaseAddr", "it exists only for the vendor's CPU debugging; use GetPhyAddr")
