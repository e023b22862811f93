// The CPU device and the timer are built for each major version of CUDA that an
// installation supports; see cmake/CudaToolkits.cmake.

#ifndef WARPHEAT_SUPPORT_CUDAVERSIONS_H
#define WARPHEAT_SUPPORT_CUDAVERSIONS_H

#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace warpheat {

/// Returns the major versions that this installation supports, newest first.
std::vector<unsigned> supportedCudaVersions();

/// Returns the path of the library \p Stem, "cpu" or "timer", for that major
/// version. If this installation has none, the error says how to get one.
llvm::Expected<std::string> libraryForCuda(llvm::StringRef Stem,
                                           unsigned Major);

/// Returns the CPU device's library for a program of that major version, or for
/// one that does not use CUDA's headers.
llvm::Expected<std::string> cpuLibraryFor(std::optional<unsigned> Major);

} // namespace warpheat

#endif
