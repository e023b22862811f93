#ifndef WARPHEAT_CLI_COVER_H
#define WARPHEAT_CLI_COVER_H

#include "cli/Training.h"

namespace warpheat {

/// Prints which device code the commands run, even if one of them fails. Leaves
/// the program's file as it was.
llvm::Error cover(Subject Given);

} // namespace warpheat

#endif
