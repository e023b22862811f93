#ifndef WARPHEAT_LAUNCHER_OBJECTFILES_H
#define WARPHEAT_LAUNCHER_OBJECTFILES_H

#include "llvm/ADT/StringSet.h"
#include "llvm/ObjCopy/ConfigManager.h"

namespace warpheat {

/// Returns the names of an object file's undefined symbols.
llvm::Expected<llvm::StringSet<>> undefinedSymbols(llvm::StringRef Path);

/// Copies an object file or an archive with changes, as objcopy would. The two
/// paths may be the same.
llvm::Error copyWithChanges(llvm::StringRef From, llvm::StringRef To,
                            llvm::objcopy::ConfigManager &Changes);
void addName(llvm::objcopy::NameMatcher &Names, llvm::StringRef Name);

/// Assembles \p Definitions into an object file of read-only data.
llvm::Error assembleData(const llvm::Twine &Definitions,
                         const std::string &Object);

} // namespace warpheat

#endif
