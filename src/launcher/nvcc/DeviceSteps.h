// Runs cicc and ptxas for nvcc, and then tells the host's stub what was added.

#ifndef WARPHEAT_LAUNCHER_NVCC_DEVICESTEPS_H
#define WARPHEAT_LAUNCHER_NVCC_DEVICESTEPS_H

#include "launcher/Launcher.h"
#include "launcher/ProfileFlags.h"
#include "launcher/nvcc/DryRun.h"
#include "launcher/nvcc/Stub.h"
#include "ptx/Module.h"

namespace warpheat {

struct CountedCompile;

class DeviceSteps {
public:
  DeviceSteps(const DryRun &Run, const ProfileFlags &Flags,
              const LaunchOptions &Options, const ScratchFolder &Scratch)
      : Run(Run), Flags(Flags), Options(Options), Scratch(Scratch),
        Toolkit(Run.toolkit()) {}

  /// Reads the profiles, and says which flags will not work.
  llvm::Error prepare();
  /// Runs that step, and each ptxas that follows. Returns the exit status.
  llvm::Expected<int> compile(const NvccStep &Cicc);
  /// After all of the unit's compiles.
  llvm::Error editStub(const NvccUnit &Unit);

  bool counts(const NvccUnit &Unit) const;

  /// Where to keep the PTX aside; or empty.
  std::string PtxFolder;
  /// The number of compiles whose PTX was kept, and their kernels' stable
  /// names.
  size_t NumKept = 0;
  std::vector<std::string> KeptKernels;

private:
  struct Progress {
    StubAdditions Added;
    std::vector<std::string> KernelFiles;
  };

  llvm::Error readProfiles();
  llvm::Error keepAside(const NvccDeviceCompile &Device,
                        const ptx::Module &Ptx);
  llvm::Error warnOfUnit(const NvccUnit &Unit) const;
  bool wantsCounters() const;
  std::string obstacleToCounters(const NvccUnit &Unit) const;
  llvm::Error addToLoadedModule(const NvccUnit &Unit,
                                const CountedCompile &Counted);
  llvm::Expected<int> compile(const NvccUnit &Unit,
                              const NvccDeviceCompile &Device);
  llvm::Error addKernels(const NvccUnit &Unit, const NvccDeviceCompile &Device,
                         const ptx::Module &Ptx, bool &Assembled);

  const DryRun &Run;
  const ProfileFlags &Flags;
  const LaunchOptions &Options;
  const ScratchFolder &Scratch;
  const std::string Toolkit;
  /// By target.
  std::map<std::string, Candidates> Wanted;
  std::map<const NvccUnit *, Progress> Units;
};

} // namespace warpheat

#endif
