// Names the program's calls in messages. Each \p Address is where the call
// returns to.

#ifndef WARPHEAT_CPU_CUDART_CALLSITE_H
#define WARPHEAT_CPU_CUDART_CALLSITE_H

#include <string>

namespace warpheat::cpu {

/// Returns "file:line: " for the call, past CUDA's wrappers; or nothing.
std::string callSite(const void *Address);

/// Each library has error codes of its own, so such a call cannot just fail.
[[noreturn]] void stopForLibraryCall(const char *Name, const void *Address);

} // namespace warpheat::cpu

#endif
