#ifndef WARPHEAT_WORKFLOW_SURVEY_H
#define WARPHEAT_WORKFLOW_SURVEY_H

#include "codegen/SideModules.h"
#include "tune/KernelTimes.h"

#include <list>

namespace warpheat {

/// What one run of a program has loaded and launched.
class Survey {
public:
  /// A module of which the run has launched a kernel.
  struct UsedModule {
    /// Where its image was saved, and the file that it came from.
    std::string Path;
    std::string Origin;
    /// Why its image gives no PTX; empty if it does.
    std::string Obstacle;
    /// By symbol: the kernels that were launched, and their PTX if it is known.
    std::map<std::string, std::optional<codegen::LoadedKernel>> Kernels;
  };

  /// Reads what a run with those times has left in the folder of a survey's
  /// job. \p Target is the GPU's, such as "sm_90"; or empty for any.
  static llvm::Expected<Survey> read(llvm::StringRef Folder,
                                     llvm::StringRef Target, KernelTimes Times);

  /// Takes in the PTX that a build has kept aside in \p Folder, for the modules
  /// that have none. Returns true if side modules can stand for that build: it
  /// has compiled just the hot kernels that were seen, and each can be
  /// detached.
  llvm::Expected<bool> addBuild(llvm::StringRef Folder);

  /// Names the modules whose kernels cannot be tuned, with their share of the
  /// time.
  void sayWhatIsOutOfReach() const;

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
