// What holds for the command line of any compiler.

#ifndef WARPHEAT_LAUNCHER_COMPILERS_H
#define WARPHEAT_LAUNCHER_COMPILERS_H

#include "support/Process.h"

namespace warpheat {

/// Returns the command without a compiler cache in front.
Command withoutCache(const Command &Words);

/// Returns true for an nvcc command, also behind a compiler cache.
bool isNvcc(const Command &Words);

/// Returns the command with its response files read in. nvcc has another kind,
/// which it keeps.
llvm::Expected<Command> expandResponseFiles(const Command &Words);

} // namespace warpheat

#endif
