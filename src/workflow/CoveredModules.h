// `cover`'s side of abi/LoadedModules.h.

#ifndef WARPHEAT_WORKFLOW_COVEREDMODULES_H
#define WARPHEAT_WORKFLOW_COVEREDMODULES_H

#include "profile/Mappings.h"
#include "support/Files.h"
#include "support/LeftOut.h"
#include "support/Process.h"

namespace warpheat {

class CoveredModules {
public:
  CoveredModules(llvm::StringRef CoverFolder, bool IsOnCpu);

  /// True if the build has made any.
  bool exist() const;
  /// Adds what lets a run find the driver, and count in these modules.
  llvm::Error prepareRun(llvm::StringRef RawPattern,
                         Environment &Variables) const;

  /// Adds the mappings of those that a process loaded, and names the others.
  llvm::Error collect(std::vector<Mapping> &Mappings,
                      std::vector<LeftOutFile> &LeftOut) const;

private:
  const std::string Folder;
  const bool IsOnCpu;
};

} // namespace warpheat

#endif
