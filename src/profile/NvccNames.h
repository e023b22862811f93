// nvcc puts an ID of the file into the symbols of what is static or in an
// unnamed namespace. That ID changes with the file's path, or even with each
// compile. The library in front of the driver uses this too, and has no LLVM.

#ifndef WARPHEAT_PROFILE_NVCCNAMES_H
#define WARPHEAT_PROFILE_NVCCNAMES_H

#include <string>
#include <string_view>

namespace warpheat {

/// The symbol without that ID; a profile uses these. Others are unchanged.
std::string stableName(std::string_view Symbol);

} // namespace warpheat

#endif
