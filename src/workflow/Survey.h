#ifndef WARPHEAT_WORKFLOW_SURVEY_H
#define WARPHEAT_WORKFLOW_SURVEY_H

#include "codegen/SideModules.h"
#include "tune/KernelTimes.h"

#include <list>

namespace warpheat {

/// What one run of a program has loaded and launched.
class Survey {
public:
  /// A module from which the run has launched a kernel.
  struct UsedModule {
    /// Where its image was saved, and the file that it came from.
    std::string Path;
    std::string Origin;
    /// Why its image gives no PTX; empty if it does.
    std::string Obstacle;
    /// Maps each launched kernel's symbol to its PTX, if that is known.
    std::map<std::string, std::optional<codegen::LoadedKernel>> Kernels;
  };

  /// Reads what a survey run has left in its job's \p Folder. \p Target is the
  /// GPU's, such as "sm_90", or is empty for any GPU. \p Times are from that
  /// run.
  static llvm::Expected<Survey> read(llvm::StringRef Folder,
                                     llvm::StringRef Target, KernelTimes Times);

  /// Adds the PTX that a build has saved in \p Folder, for the modules that
  /// have none. Returns true if side modules can replace rebuilding: each hot
  /// kernel of the run's modules has PTX and can be detached, and each hot
  /// kernel of the build was seen in one of those modules.
  llvm::Expected<bool> addBuild(llvm::StringRef Folder);

  /// Prints the modules whose kernels cannot be tuned, with their share of the
  /// time.
  void reportUntunableKernels() const;

  KernelTimes Times;
  std::vector<UsedModule> Modules;
  /// The GPU's compute capability.
  unsigned Architecture = 0;
  /// The variables whose addresses the program has asked for.
  std::vector<std::string> Exposed;

private:
  /// The kernels above point into these.
  std::list<std::optional<ptx::Module>> AllPtx;
};

} // namespace warpheat

#endif
