#ifndef WARPHEAT_CPU_CUDART_COPY_H
#define WARPHEAT_CPU_CUDART_COPY_H

#include "cpu/cudart/Api.h"

namespace warpheat::cpu {

/// These return the error that the copy or fill would cause, without running
/// it.
cudaError_t checkCopy(const cudaMemcpy3DParms *Copy);
cudaError_t checkFill(const cudaMemsetParams &Fill);

inline cudaMemcpy3DParms planeCopy(void *To, size_t ToPitch, const void *From,
                                   size_t FromPitch, size_t Width,
                                   size_t Height, cudaMemcpyKind Kind) {
  return {.srcPtr = {const_cast<void *>(From), FromPitch, Width, Height},
          .dstPtr = {To, ToPitch, Width, Height},
          .extent = {Width, Height, 1},
          .kind = Kind};
}

inline cudaMemcpy3DParms linearCopy(void *To, const void *From, size_t Size,
                                    cudaMemcpyKind Kind) {
  return planeCopy(To, Size, From, Size, Size, 1, Kind);
}

inline cudaMemcpy3DParms peerCopy(const cudaMemcpy3DPeerParms &Copy) {
  return {Copy.srcArray, Copy.srcPos, Copy.srcPtr, Copy.dstArray,
          Copy.dstPos,   Copy.dstPtr, Copy.extent, cudaMemcpyDeviceToDevice};
}

/// Sets \p Address to the byte at \p Offset in a device variable.
cudaError_t findInSymbol(void **Address, const void *Symbol, size_t Offset);

} // namespace warpheat::cpu

#endif
