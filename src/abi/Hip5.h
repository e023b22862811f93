// Supplies what the headers of HIP 5, such as Debian's, expect of an older
// Clang. The launcher includes this in code for the CPU device. A build for a
// GPU can do so itself, with -include.

#ifndef WARPHEAT_ABI_HIP5_H
#define WARPHEAT_ABI_HIP5_H

#pragma clang system_header

#ifndef __AMDGCN_WAVEFRONT_SIZE
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif
#endif

#if defined(__CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__) &&                         \
    __has_include(<hip/hip_version.h>)
#include <hip/hip_version.h>

#if HIP_VERSION_MAJOR == 5 && HIP_VERSION_MINOR <= 2
#define __llvm_amdgcn_rcp_f16(X) (_Float16(1) / (X))
#define __llvm_amdgcn_rcp_2f16(X)                                              \
  (_Float16(1) / static_cast<__half2_raw>(X).data)
#endif

// The CPU device has this function itself.
#if HIP_VERSION_MAJOR < 6 && !defined(WARPHEAT_HIP5_HAS_FENCE)
#include <hip/hip_runtime.h>

extern "C" __device__ __forceinline__ void
__atomic_work_item_fence(__cl_mem_fence_flags, __memory_order Order,
                         __memory_scope Scope) {
  if (Scope != __memory_scope_work_group)
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
  else if (Order == __memory_order_release)
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  else if (Order == __memory_order_acquire)
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  else
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
}
#endif
#endif

#endif
