#ifndef WARPHEAT_RUNTIME_HIP_LASTERROR_H
#define WARPHEAT_RUNTIME_HIP_LASTERROR_H

#include "abi/HipCalls.h"

namespace warpheat::runtime::backend {

/// True while an error waits for the program to read it.
inline bool hasError() { return hipPeekAtLastError() != 0; }
inline void clearError() { hipGetLastError(); }

} // namespace warpheat::runtime::backend

#endif
