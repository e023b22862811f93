// Which of a loaded module's source files are reported, and where their text
// is.

#ifndef WARPHEAT_JIT_SOURCEFILES_H
#define WARPHEAT_JIT_SOURCEFILES_H

#include "abi/CodeRecords.h"
#include "ptx/Module.h"

namespace warpheat::jit {

struct SourceFolders {
  /// The files in here are gone when `cover` ends.
  std::string Temporary;
  /// The folder that keeps the sources that exist only as strings.
  std::string Strings;
};

/// Removes the files of toolkits, compilers and Python packages from \p Ptx.
/// Each of \p Sources that no lasting file holds is saved, and \p Ptx gets that
/// file's path, so that any tool that reads the report finds the text.
llvm::Error locateSources(ptx::Module &Ptx,
                          llvm::ArrayRef<abi::SourceString> Sources,
                          const SourceFolders &Folders);

} // namespace warpheat::jit

#endif
