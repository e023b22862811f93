#include "support/CudaVersions.h"

#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;

namespace warpheat {

std::vector<unsigned> supportedCudaVersions() {
  std::set<unsigned> Versions = {WARPHEAT_MAIN_CUDA};
  for (StringRef Name : namesInFolder(libraryPath("")))
    if (unsigned Major = 0; Name.consume_front("cpu-cuda") &&
                            Name.consume_back(".so") && to_integer(Name, Major))
      Versions.insert(Major);
  return {Versions.rbegin(), Versions.rend()};
}

Expected<std::string> libraryForCuda(StringRef Stem, unsigned Major) {
  if (Major == WARPHEAT_MAIN_CUDA)
    return libraryPath((Stem + ".so").str());
  const std::vector<unsigned> Supported = supportedCudaVersions();
  if (is_contained(Supported, Major))
    return libraryPath(formatv("{0}-cuda{1}.so", Stem, Major).str());
  // A build for CUDA 11 supports no other version.
  const bool CanBeAdded = std::min<unsigned>(Major, WARPHEAT_MAIN_CUDA) >= 12;
  return failure("this Warpheat supports CUDA {0:$[ and ]}, and not CUDA {1}; "
                 "build it again with -D{2}=FOLDER, where FOLDER is a CUDA {1} "
                 "toolkit",
                 make_range(Supported.rbegin(), Supported.rend()), Major,
                 CanBeAdded ? "WARPHEAT_MORE_TOOLKITS" : "CUDAToolkit_ROOT");
}

Expected<std::string> cpuLibraryFor(std::optional<unsigned> Major) {
  Expected<std::string> Path =
      libraryForCuda("cpu", Major.value_or(WARPHEAT_MAIN_CUDA));
  if (Path)
    return Path;
  return failure("cannot build for the CPU device: {0}",
                 toString(Path.takeError()));
}

} // namespace warpheat
