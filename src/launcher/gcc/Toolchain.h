// Finds what belongs to one installation of GCC. A machine may have several,
// and each has a format of its own for counts.

#ifndef WARPHEAT_LAUNCHER_GCC_TOOLCHAIN_H
#define WARPHEAT_LAUNCHER_GCC_TOOLCHAIN_H

#include "launcher/gcc/Steps.h"

namespace warpheat {

/// True if the command's program has one of GCC's names.
bool namesGcc(const Command &Words);

// The errors of these two can follow "since".
llvm::Expected<std::string> findGcov(const GccSteps &Gcc,
                                     const ScratchFolder &Scratch);
llvm::Expected<std::string> findLibgcov(const GccSteps &Gcc,
                                        const ScratchFolder &Scratch);

/// Returns the folders of the system's and NVIDIA's headers for a compile.
std::vector<std::string> systemFolders(const GccSteps &Gcc,
                                       const GccStep &Compiler,
                                       const ScratchFolder &Scratch);

} // namespace warpheat

#endif
