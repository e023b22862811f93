// Finds what belongs to one installation of a host compiler. A machine may have
// several, and each has a format of its own for counts.

#ifndef WARPHEAT_LAUNCHER_GCOV_TOOLCHAIN_H
#define WARPHEAT_LAUNCHER_GCOV_TOOLCHAIN_H

#include "launcher/gcov/GccSteps.h"

namespace warpheat {

/// Returns true if the command's program has one of GCC's names.
bool namesGcc(const Command &Words);

/// Returns true if the program identifies itself as GCC.
bool isGcc(const std::string &Driver, const ScratchFolder &Scratch);

// These two return the path of the library that saves the counts. Their errors
// are worded to follow "since" in a message.
llvm::Expected<std::string> findLibgcov(const GccSteps &Gcc,
                                        const ScratchFolder &Scratch);
llvm::Expected<std::string> findClangsRuntime(const std::string &Driver,
                                              const ScratchFolder &Scratch);

/// Returns the folders of the system's and NVIDIA's headers for a compile.
std::vector<std::string> systemFolders(const std::string &Driver,
                                       const Command &Compile, bool IsCpp,
                                       const ScratchFolder &Scratch);

bool optimizes(const Command &Compile);

} // namespace warpheat

#endif
