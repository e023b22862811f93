// Minimal toolkits and compilers come in many packages. These functions name
// the ones that are missing, once a build has failed.

#ifndef WARPHEAT_WORKFLOW_MISSINGPIECES_H
#define WARPHEAT_WORKFLOW_MISSINGPIECES_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace warpheat {

/// Says what \p Toolkit lacks for nvcc or for Clang, and what to install.
/// Toolkits have many layouts, so a file that is not found may yet be there.
/// Hence this returns nothing unless the compiler's \p Complaint, if there is
/// one, names such a file too.
std::string missingFromToolkit(llvm::StringRef Toolkit, bool ForNvcc,
                               llvm::StringRef Complaint = "");

/// Says what to install, if \p Complaint names a piece that OpenMP needs.
std::string missingForOpenMp(llvm::StringRef Complaint);

} // namespace warpheat

#endif
