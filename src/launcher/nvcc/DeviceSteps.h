// Runs cicc and ptxas for nvcc, and then tells the host's stub what was added.

#ifndef WARPHEAT_LAUNCHER_NVCC_DEVICESTEPS_H
#define WARPHEAT_LAUNCHER_NVCC_DEVICESTEPS_H

#include "launcher/PtxSteps.h"
#include "launcher/nvcc/Counters.h"

namespace warpheat {

class DeviceSteps : public PtxSteps {
public:
  DeviceSteps(const DryRun &Run, const ProfileFlags &Flags,
              const LaunchOptions &Options, const ScratchFolder &Scratch)
      : PtxSteps(Flags, Options, Scratch), Run(Run), Toolkit(Run.toolkit()) {}

  /// Reads the profiles, and says which flags will not work.
  llvm::Error prepare();
  /// Runs that step, and each ptxas that follows. Returns the exit status.
  llvm::Expected<int> compile(const NvccStep &Cicc);
  /// After all of the unit's compiles.
  llvm::Error editStub(const NvccUnit &Unit);

  bool counts(const NvccUnit &Unit) const;

  /// The number of compiles whose PTX was kept, and their kernels' stable
  /// names.
  size_t NumKept = 0;
  std::vector<std::string> KeptKernels;

private:
  llvm::Error warnOfUnit(const NvccUnit &Unit) const;
  std::string obstacleToCounters(const NvccUnit &Unit) const;
  llvm::Error count(const NvccUnit &Unit, const CountedCompile &Counted,
                    const PtxFile &File, const ptx::Module &Ptx);
  llvm::Error addToLoadedModule(const NvccUnit &Unit,
                                const CountedCompile &Counted);
  llvm::Expected<int> compile(const NvccUnit &Unit,
                              const NvccDeviceCompile &Device);
  llvm::Error editPtx(const NvccUnit &Unit, const CountedCompile &Counted,
                      const ptx::Module &Ptx, bool &Assembled);

  const DryRun &Run;
  const std::string Toolkit;
  std::map<const NvccUnit *, DeviceResults> Units;
};

} // namespace warpheat

#endif
