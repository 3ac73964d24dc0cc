"""Working with other cores: flags, barriers, atomic stores and the scalar cache."""

from ascemu import lang
from ascemu.cpp.family import Family

api = Family()

api.function("template <uint8_t modeId, pipe_t pipe> void CrossCoreSetFlag(uint16_t flagId)", lang.cross_core_set_flag)
api.function(
    "template <uint8_t modeId = 0, pipe_t pipe = PIPE_S> void CrossCoreWaitFlag(uint16_t flagId)",
    lang.cross_core_wait_flag,
    wait=True,
)
_ONLY = "template <bool isAivOnly = true> void"
_SPACES = "const GlobalTensor<int32_t>& gm, const LocalTensor<int32_t>& ub"
for _signature, _target in (
    (f"{_ONLY} SyncAll()", lang.sync_all),
    (f"{_ONLY} SyncAll({_SPACES}, int32_t usedCores = 0)", lang.sync_all),
    (f"{_ONLY} IBSet({_SPACES}, int32_t blockIdx, int32_t eventId)", lang.ib_set),
    (f"{_ONLY} IBWait({_SPACES}, int32_t blockIdx, int32_t eventId)", lang.ib_wait),
    (f"void InitDetermineComputeWorkspace({_SPACES})", lang.init_determine_compute_workspace),
    (f"void WaitPreBlock({_SPACES})", lang.wait_pre_block),
    (f"void NotifyNextBlock({_SPACES})", lang.notify_next_block),
):
    api.function(_signature, _target, wait=True)
api.function(
    "template <typename T> void InitOutput(const GlobalTensor<T>& gm, uint32_t size, PrimT<T> value = 0)",
    lang.init_output,
)

api.enum("PipeMode", "SCALAR_MODE, MTE3_MODE", base="uint8_t")
group = api.handle(
    "template <PipeMode mode> class GroupBarrier",
    body='static_assert(mode == PipeMode::MTE3_MODE, "GroupBarrier exists only in MTE3_MODE");',
)
group.method(
    "GroupBarrier(GM_ADDR workspace, uint32_t arriveSize, uint32_t waitSize)",
    lambda workspace, arriving, waiting, mode: lang.GroupBarrier(workspace, arriving, waiting),
)
group.method("void Arrive(uint32_t index)", lang.GroupBarrier.arrive)
group.method("void Wait(uint32_t index)", lang.GroupBarrier.wait, wait=True)
group.method("uint64_t GetWorkspaceLen()", lang.GroupBarrier.get_workspace_len)
api.refuse("CubeResGroupHandle CreateCubeResGroup KfcWorkspace", "use the Matmul object, or a mixed kernel with flags")

api.function("void SetNextTaskStart()", lang.set_next_task_start)
api.function("void WaitPreTaskEnd()", lang.wait_pre_task_end)

api.function("template <typename dtype> void SetAtomicAdd()", lang.set_atomic_add)
api.function("template <typename dtype> void SetAtomicMax()", lang.set_atomic_max)
api.function("template <typename dtype> void SetAtomicMin()", lang.set_atomic_min)
api.function("template <typename dtype> void SetAtomicType()", lang.set_atomic_type)
api.function("void SetAtomicNone()", lang.set_atomic_none)
api.function("void DisableDmaAtomic()", lang.set_atomic_none)

api.enum("CacheLine", lang.CacheLine, base="uint64_t")
api.enum("DcciDst", lang.DcciDst, base="uint64_t")
for _kind in ("GlobalTensor", "LocalTensor"):
    api.function(
        "template <typename T, CacheLine entireType, DcciDst dcciDst = DcciDst::CACHELINE_OUT>"
        f" void DataCacheCleanAndInvalid(const {_kind}<T>& dst)",
        lambda dst, entire_type, dcci_dst: lang.data_cache_clean_and_invalid(entire_type, dcci_dst, dst),
        wait=True,
    )
api.function("void DataCachePreload(const GlobalTensor<uint64_t>& src, int64_t offset)", lang.data_cache_preload)
api.function("void ICachePreLoad(int64_t length)", lang.icache_preload)
api.function("int64_t GetICachePreloadStatus()", lang.get_icache_preload_status)
api.function("template <typename T> T ReadGmByPassDCache(__gm__ T* addr)", lang.read_gm_by_pass_dcache)
api.function(
    "template <typename T> void WriteGmByPassDCache(__gm__ T* addr, PrimT<T> value)",
    lang.write_gm_by_pass_dcache,
    wait=True,
)
