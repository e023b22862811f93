// Shares device memory between processes. These functions need the runtime's
// lock.

#ifndef WARPHEAT_CPU_CUDART_SHARING_H
#define WARPHEAT_CPU_CUDART_SHARING_H

#include "cpu/cudart/Allocations.h"

namespace warpheat::cpu {

/// Returns the descriptor of a new in-memory file of \p Size zeroed bytes, or
/// -1.
int makeMemoryFile(size_t Size);

/// Fills the 64 bytes at \p Handle, with which another process opens the
/// memory.
cudaError_t shareMemory(Allocation &Alloc, char *Handle);
cudaError_t openSharedMemory(void **Start, const char *Handle, int Device);
/// Returns false unless openSharedMemory returned \p Start.
bool closeSharedMemory(void *Start);

} // namespace warpheat::cpu

#endif
