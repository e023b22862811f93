#ifndef WARPHEAT_RUNTIME_CUDA_WAITING_H
#define WARPHEAT_RUNTIME_CUDA_WAITING_H

#include <stdint.h>

namespace warpheat::runtime::backend {

/// Implements kernelsEndSoon for a context that is already current.
bool contextEndsWorkSoon(uint64_t Timeout);

/// A GPU allows no reads once a kernel has failed, but the CPU device can. On a
/// GPU, this does nothing.
void allowReadsAfterFailure(bool Allows);

} // namespace warpheat::runtime::backend

#endif
