#ifndef WARPHEAT_WORKFLOW_COVER_H
#define WARPHEAT_WORKFLOW_COVER_H

#include "report/coverage/Load.h"
#include "workflow/CoverageOutputs.h"
#include "workflow/Training.h"

namespace warpheat {

struct CoverOptions : CoverageOutputs {
  bool Mcdc = false;
  bool DeviceOnly = false;
};

/// Reports which code the commands run, even if one of them fails. Leaves the
/// program's file as it was.
llvm::Error cover(UserProject Project, const CoverOptions &Options,
                  const PathFilter &Filter);

} // namespace warpheat

#endif
