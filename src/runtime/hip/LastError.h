#ifndef WARPHEAT_RUNTIME_HIP_LASTERROR_H
#define WARPHEAT_RUNTIME_HIP_LASTERROR_H

#include "abi/HipCalls.h"

namespace warpheat::runtime::backend {

/// Returns true if there is an error that the program has yet to read.
inline bool hasError() { return hipPeekAtLastError() != 0; }
inline void clearError() { hipGetLastError(); }

} // namespace warpheat::runtime::backend

#endif
