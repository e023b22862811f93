// Names that tell the source files of one program apart.

#ifndef WARPHEAT_LAUNCHER_FILENAMES_H
#define WARPHEAT_LAUNCHER_FILENAMES_H

#include "abi/Manifest.h"
#include "launcher/LaunchOptions.h"
#include "profile/BuiltKernels.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

namespace warpheat {

/// Returns a suffix for the symbols that are added to a source file, from any
/// text \p Id that identifies the file. Relocatable device code needs the
/// suffix, since all of its files share one namespace.
inline std::string suffixFor(llvm::StringRef Id) {
  return "_" + llvm::utohexstr(llvm::xxh3_64bits(Id), /*LowerCase=*/false,
                               abi::ModuleSymbolDigits);
}

/// Returns where a device compile writes its BuiltKernels: in the folder that
/// \p Options name for them, or else at \p Temporary.
inline std::string kernelsFileFor(const std::string &Temporary,
                                  const LaunchOptions &Options) {
  return Options.KernelsFolder
             ? joinPath(*Options.KernelsFolder,
                        llvm::utohexstr(llvm::xxh3_64bits(Temporary)) +
                            BuiltKernelsSuffix)
             : Temporary;
}

} // namespace warpheat

#endif
