// nvcc puts an ID of the file into symbols that are static or in an unnamed
// namespace. That ID changes with the file's path, or even with each compile.
// The driver library uses this code too, so it must not use LLVM.

#ifndef WARPHEAT_PROFILE_NVCCNAMES_H
#define WARPHEAT_PROFILE_NVCCNAMES_H

#include <string>
#include <string_view>

namespace warpheat {

/// Returns the symbol without nvcc's file ID or Numba's tags, as profiles
/// store it. Other symbols are returned unchanged.
std::string stableName(std::string_view Symbol);

} // namespace warpheat

#endif
