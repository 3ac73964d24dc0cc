// The vendor's libraries that are not emulated. The front end reads these lines to refuse their names.
// refuses: Hccl* HCCL_* hccl/* lib/hccl/* adv_api/hccl/* highlevel_api/lib/hccl/*: there is no link between cards
// refuses: Mc2CcTiling Mc2InitTiling Mc2CcTilingConfig Mc2ServerCfg Mc2HcommCfg: there is no link between cards
// refuses: Conv3D* Conv3d* ConvType ConvFormat ConvCommonApi: use LoadData's image forms with Mmad
// refuses: ConvBackpropApi ConvolutionBackprop: use LoadData's image forms with Mmad
// refuses: adv_api/conv/* adv_api/conv_backprop/* lib/conv/* lib/conv_backprop/*: use LoadData's image forms with Mmad
// refuses: aclrtc* ACL_RTC_* acl/acl_rt_compile.h: kernels are compiled before the program runs; give them as sources
// refuses: CubeResGroupHandle CreateCubeResGroup KfcWorkspace: use the Matmul object, or a mixed kernel with flags
// refuses: CubeGroupMsgHead CubeMsgState: use the Matmul object, or a mixed kernel with flags
// refuses: Simt simt_api/* __simt_vf__ __simt_callee__ __launch_bounds__ asc_vf_call: only later chips have SIMT
// refuses: threadIdx dim3 VF_CALL: only later chips have SIMT
// refuses: MicroAPI Reg RegTensor MaskReg AddrReg UnalignReg reg_compute/*: only later chips have vector registers
// refuses: __simd_vf__ __simd_callee__ __VEC_SCOPE__ __local_mem__ GetVecLen: only later chips have vector registers
// refuses: Mutex MutexID AllocMutexID ReleaseMutexID GetSpr ClearSpr GetSsbufBaseAddr: only later chips have it
// refuses: GetUBSizeInBytes GetRuntimeUBSize GetUintDivMagicAndShift: only later chips have it
// refuses: AtomicAdd AtomicMax AtomicMin AtomicCas AtomicExch: only later chips have it; use SetAtomicAdd and a copy
// refuses: asc_* c_api/*: the C interface takes raw pointers; use the calls in AscendC, which take tensors
// refuses: Te tensor_api/*: only later chips have the tensor interface
// refuses: aicpu_api/* aicpu_api.h __aicpu__: the AI CPU is not emulated
// refuses: graph/* ge/*: this part of the toolkit is not emulated
// refuses: torch/* torch_npu/*: build an extension under ascemu exec; docs/reference/pytorch.md lists torch_npu's headers
#pragma once
