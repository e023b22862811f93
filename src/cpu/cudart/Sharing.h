// Device memory that several processes use. These need the runtime's lock.

#ifndef WARPHEAT_CPU_CUDART_SHARING_H
#define WARPHEAT_CPU_CUDART_SHARING_H

#include "cpu/cudart/Allocations.h"

namespace warpheat::cpu {

/// Returns a new file of \p Size zero bytes in memory, or -1.
int makeMemoryFile(size_t Size);

/// Fills the 64 bytes at \p Handle, with which another process opens the
/// memory.
cudaError_t shareMemory(Allocation &Alloc, char *Handle);
cudaError_t openSharedMemory(void **Start, const char *Handle, int Device);
/// Returns false unless openSharedMemory gave that address.
bool closeSharedMemory(void *Start);

} // namespace warpheat::cpu

#endif
