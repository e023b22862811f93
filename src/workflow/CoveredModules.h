// The part of `cover` for modules that have no host code, and that a program
// loads through the driver (abi/LoadedModules.h).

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

  /// Returns true if the build has made any such module, or the run may.
  bool exist() const;
  /// Adds the environment variables with which a run finds the driver, and
  /// collects these modules' counts.
  llvm::Error prepareRun(llvm::StringRef RawPattern,
                         Environment &Variables) const;

  /// Adds the mappings of the modules that a process loaded to \p Mappings, and
  /// the sources of the other modules to \p LeftOut.
  llvm::Error collect(std::vector<Mapping> &Mappings,
                      std::vector<LeftOutFile> &LeftOut) const;

  const std::string Folder;

private:
  const bool IsOnCpu;
};

} // namespace warpheat

#endif
