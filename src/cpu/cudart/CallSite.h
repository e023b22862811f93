// Finds the source positions of the program's calls, for messages. Each
// \p Address is a call's return address.

#ifndef WARPHEAT_CPU_CUDART_CALLSITE_H
#define WARPHEAT_CPU_CUDART_CALLSITE_H

#include <string>

namespace warpheat::cpu {

/// Returns "file:line: " for the call, skipping CUDA's inline wrappers, or an
/// empty string if the position is unknown.
std::string callSite(const void *Address);

/// Stops the program at an unsupported call of a GPU library. Each library has
/// its own error codes, so the call cannot just return one.
[[noreturn]] void stopForLibraryCall(const char *Name, const void *Address);

} // namespace warpheat::cpu

#endif
