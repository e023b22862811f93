// nvcc puts an ID of the file into the symbols of what is static or in an
// unnamed namespace. That ID changes with the file's path, or even with each
// compile.

#ifndef WARPHEAT_PROFILE_NVCCNAMES_H
#define WARPHEAT_PROFILE_NVCCNAMES_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace warpheat {

/// The symbol without that ID; a profile uses these. Others are unchanged.
std::string stableName(llvm::StringRef Symbol);

} // namespace warpheat

#endif
