// Runs cicc and ptxas for nvcc, and then edits the host's stub file to register
// what was added.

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

  /// Reads the profiles, and warns of flags that will not work.
  llvm::Error prepare();
  /// Runs \p Cicc, and each ptxas that follows it. Returns the exit status.
  llvm::Expected<int> compile(const NvccStep &Cicc);
  /// Makes the unit's stub file register what was added. Call it after all of
  /// the unit's device compiles.
  llvm::Error editStub(const NvccUnit &Unit);

  bool isInstrumented(const NvccUnit &Unit) const;

  /// The number of compiles whose PTX was saved, and their kernels' stable
  /// names.
  size_t NumSaved = 0;
  std::vector<std::string> SavedKernels;

private:
  llvm::Error warnIfLeftOut(const NvccUnit &Unit) const;
  std::string whyNoCounters(const NvccUnit &Unit) const;
  llvm::Error instrumentPtx(const NvccUnit &Unit,
                            const InstrumentedCompile &Compile,
                            const PtxFile &File, const ptx::Module &Ptx);
  llvm::Error addToLoadedModule(const NvccUnit &Unit,
                                const InstrumentedCompile &Compile);
  llvm::Expected<int> compile(const NvccUnit &Unit,
                              const NvccDeviceCompile &Device);
  llvm::Error editPtx(const NvccUnit &Unit, const InstrumentedCompile &Compile,
                      const ptx::Module &Ptx, bool &Assembled);

  const DryRun &Run;
  const std::string Toolkit;
  std::map<const NvccUnit *, DeviceResults> Units;
};

} // namespace warpheat

#endif
