// Minimal toolkits and compilers come in many packages. These functions name
// the ones that are missing, once a build has failed.

#ifndef WARPHEAT_WORKFLOW_MISSINGPIECES_H
#define WARPHEAT_WORKFLOW_MISSINGPIECES_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace warpheat {

/// Returns a message that names the files which \p Toolkit lacks for nvcc or
/// for Clang, and the packages to install. Toolkits have many layouts, so a
/// file that is not found may still exist. If \p Diagnostics are given, the
/// message is therefore empty unless they name a missing file too.
std::string missingFromToolkit(llvm::StringRef Toolkit, bool ForNvcc,
                               llvm::StringRef Diagnostics = "");

/// Returns a message that names the package to install, if \p Diagnostics name
/// a file that OpenMP needs. Otherwise returns an empty string.
std::string missingForOpenMp(llvm::StringRef Diagnostics);

} // namespace warpheat

#endif
