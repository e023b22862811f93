#ifndef WARPHEAT_CLI_OPTIMIZE_H
#define WARPHEAT_CLI_OPTIMIZE_H

#include "support/Process.h"
#include "tune/Workload.h"

namespace warpheat {

struct OptimizeOptions {
  Command Compiler;
  /// The file that the compiler command links.
  std::string Program;
  Workload::Options Commands;
  std::string ProfileFolder;
};

/// Leaves the program built the fastest way; on failure, built plainly.
llvm::Error optimize(const OptimizeOptions &Options);

} // namespace warpheat

#endif
