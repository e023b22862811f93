// The commands that only read and write files: merge, show, report and extract.

#ifndef WARPHEAT_WORKFLOW_PROFILECOMMANDS_H
#define WARPHEAT_WORKFLOW_PROFILECOMMANDS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace warpheat {

llvm::Error mergeIntoProfile(llvm::ArrayRef<std::string> Inputs,
                             llvm::StringRef ProfileFolder, bool SkipBad);
llvm::Error showProfile(llvm::StringRef ProfileFolder, bool Json);
/// Writes the profile's pages into the folder \p Output.
llvm::Error reportProfile(llvm::StringRef ProfileFolder,
                          llvm::StringRef Output);
/// Writes a program's device coverage mappings. \p Target may be empty if the
/// program was built for only one.
llvm::Error extractMappings(llvm::StringRef Program, llvm::StringRef Target,
                            llvm::StringRef Output);

} // namespace warpheat

#endif
