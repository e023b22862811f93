// Helpers for the command line of any compiler.

#ifndef WARPHEAT_LAUNCHER_COMPILERS_H
#define WARPHEAT_LAUNCHER_COMPILERS_H

#include "support/Process.h"

namespace warpheat {

/// Returns the command without a compiler cache in front.
Command withoutCache(const Command &Words);

/// Returns true for an nvcc command, also behind a compiler cache.
bool isNvcc(const Command &Words);

/// Returns the command with its response files expanded. An nvcc command is
/// returned unchanged, since nvcc has options files instead.
llvm::Expected<Command> expandResponseFiles(const Command &Words);

} // namespace warpheat

#endif
