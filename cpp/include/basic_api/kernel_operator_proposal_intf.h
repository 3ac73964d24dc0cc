// Sorting and merging, in records of a score and an index.
// paths: basic_api/kernel_struct_proposal.h
// refuses: MrgSort4 RpSort16 ProposalConcat ProposalExtract: dav-2201 has no such instruction
#pragma once
#include "kernel_tensor.h"

namespace AscendC {
struct MrgSort4Info {
    __ASCEMU_FIELDS(MrgSort4Info, lang.MrgSort4Info);
    MrgSort4Info() { validBit = 0; }
    MrgSort4Info(const uint16_t lengths[4], const bool suspends, const uint16_t queues, const uint16_t repeats)
        : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]}, ifExhaustedSuspension(suspends),
          validBit(queues), repeatTimes(repeats) {}
};

template <typename T>
struct MrgSortSrcList {
    MrgSortSrcList() = default;
    MrgSortSrcList(const LocalTensor<T>& a, const LocalTensor<T>& b, const LocalTensor<T>& c, const LocalTensor<T>& d)
        : src1(a), src2(b), src3(c), src4(d) {}
    LocalTensor<T> src1, src2, src3, src4;
    __ASCEMU_RECORD(cpp.api.vector.queues, src1, src2, src3, src4);
};

template <typename T>
inline void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<uint32_t>& src1,
                   const int32_t repeatTime)
{ __ascemu::vector("lang.sort32", dst, src0, src1, repeatTime); }
template <typename T, bool isFullSort>
inline void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& concat, const LocalTensor<uint32_t>& index,
                 const LocalTensor<T>& tmp, const int32_t repeatTime)
{ __ascemu::vector("lang.sort", dst, concat, index, tmp, repeatTime, isFullSort); }

template <typename T>
inline void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params)
{ __ascemu::vector("lang.mrg_sort", dst, src, params); }
template <typename T, bool isExhaustedSuspension = false>
inline void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& sortList, const uint16_t elementCountList[4],
                    uint32_t sortedNum[4], uint16_t validBit, const int32_t repeatTime)
{
    __ascemu::vector("cpp.api.vector.merge", dst, sortList, __ascemu::list(elementCountList, 4), validBit, repeatTime,
                     isExhaustedSuspension);
    if constexpr (isExhaustedSuspension)
        __ascemu::ask("lang.get_mrg_sort_result", __ascemu::out(sortedNum[0]), __ascemu::out(sortedNum[1]),
                      __ascemu::out(sortedNum[2]), __ascemu::out(sortedNum[3]));
}
inline void GetMrgSortResult(uint16_t& list1, uint16_t& list2, uint16_t& list3, uint16_t& list4)
{
    __ascemu::ask("lang.get_mrg_sort_result", __ascemu::out(list1), __ascemu::out(list2), __ascemu::out(list3),
                  __ascemu::out(list4));
}

template <typename T>
inline void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>& tmp,
                   const int32_t repeatTime)
{ concat = __ascemu::call<LocalTensor<T>>("cpp.api.vector.concat", src, tmp, repeatTime); }
template <typename T>
inline void Extract(const LocalTensor<T>& dstValue, const LocalTensor<uint32_t>& dstIndex, const LocalTensor<T>& sorted,
                    const int32_t repeatTime)
{ __ascemu::vector("lang.adv.extract", dstValue, dstIndex, sorted, repeatTime); }

template <typename T>
inline uint32_t GetSortLen(const uint32_t elemCount) { return elemCount * (8 / sizeof(PrimT<T>)); }
template <typename T>
inline uint32_t GetSortOffset(const uint32_t elemOffset) { return GetSortLen<T>(elemOffset); }
}  // namespace AscendC
