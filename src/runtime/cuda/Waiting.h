#ifndef WARPHEAT_RUNTIME_CUDA_WAITING_H
#define WARPHEAT_RUNTIME_CUDA_WAITING_H

#include <stdint.h>

namespace warpheat::runtime::backend {

/// Does kernelsEndSoon for the context that is current already.
bool contextEndsWorkSoon(uint64_t Patience);

/// A GPU lets nothing be read once a kernel has failed, but the CPU device can.
void allowReadsAfterFailure(bool Allows);

} // namespace warpheat::runtime::backend

#endif
