#ifndef WARPHEAT_TUNE_RUNSETTINGS_H
#define WARPHEAT_TUNE_RUNSETTINGS_H

#include "support/JobFiles.h"
#include "support/Process.h"

namespace warpheat {

/// How a run of the user's commands differs from a plain one.
struct RunSettings {
  RunJob Job = {};
  Environment Variables = {};
};

/// Runs the user's commands with these settings.
using RunWith = llvm::function_ref<llvm::Error(RunSettings)>;

} // namespace warpheat

#endif
