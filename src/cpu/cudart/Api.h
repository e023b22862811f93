// The CUDA runtime's functions, which the files in this folder define and the
// library exports. Every call runs synchronously, so streams hold no work.

#ifndef WARPHEAT_CPU_CUDART_API_H
#define WARPHEAT_CPU_CUDART_API_H

#include <cstddef>

#pragma GCC visibility push(default)
#include "abi/CpuImage.h"

#include <cuda_runtime_api.h>

// The code that the compilers generate calls these functions.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
void **__cudaRegisterFatBinary(const warpheat::abi::FatbinWrapper *Wrapper);
void __cudaRegisterFunction(void **Handle, const void *Stub, const char *Name);
void __cudaRegisterVar(void **Handle, const void *Shadow, const char *Name);
void __cudaRegisterManagedVar(void **Handle, void **Pointer,
                              const char *Address, const char *Name);
/// Sets the host's pointers to a file's __managed__ variables.
char __cudaInitModule(void **Handle);
unsigned __cudaPushCallConfiguration(dim3 Grid, dim3 Block, size_t SharedBytes,
                                     cudaStream_t Stream);
cudaError_t __cudaPopCallConfiguration(dim3 *Grid, dim3 *Block,
                                       size_t *SharedBytes,
                                       cudaStream_t *Stream);
}
// NOLINTEND(bugprone-reserved-identifier)
#pragma GCC visibility pop

#endif
