#ifndef WARPHEAT_CLI_COVER_H
#define WARPHEAT_CLI_COVER_H

#include "cli/CoverageOutputs.h"
#include "cli/Training.h"
#include "report/coverage/Load.h"

namespace warpheat {

struct CoverOptions : CoverageOutputs {
  bool Mcdc = false;
  bool DeviceOnly = false;
};

/// Reports which code the commands run, even if one of them fails. Leaves the
/// program's file as it was.
llvm::Error cover(Subject Given, const CoverOptions &Options,
                  const PathFilter &Wanted);

} // namespace warpheat

#endif
