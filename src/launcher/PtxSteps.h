// What is done to PTX between the compiler and ptxas, whichever compiler made
// it: nvcc, or a Clang that does not load the plugin.

#ifndef WARPHEAT_LAUNCHER_PTXSTEPS_H
#define WARPHEAT_LAUNCHER_PTXSTEPS_H

#include "launcher/Grafts.h"
#include "launcher/LaunchOptions.h"
#include "launcher/ProfileFlags.h"
#include "launcher/Registration.h"
#include "ptx/Instrument.h"

namespace warpheat {

/// What a source file's device compiles leave for its host compile.
struct DeviceResults {
  HostTables Added;
  /// BuiltKernels, a file for each target.
  std::vector<std::string> KernelFiles;
};

class PtxSteps {
public:
  PtxSteps(const ProfileFlags &Flags, const LaunchOptions &Options,
           const ScratchFolder &Scratch)
      : Flags(Flags), Options(Options), Scratch(Scratch) {}

protected:
  /// True if the flags ask for counters in the code of some target.
  bool wantsCounters() const;
  /// Fills in the candidates of each target that Wanted lists. \p TargetFlag is
  /// the compiler's for naming a GPU.
  llvm::Error readProfiles(llvm::StringRef Compiler,
                           llvm::StringRef TargetFlag);
  /// Says that a source file gets no counters, also to `cover`.
  llvm::Error leaveOut(llvm::StringRef Source, const std::string &Reason) const;

  /// Copies the PTX to the folder that the options name for it, if any.
  llvm::Error keepAside(const ptx::Module &Ptx) const;
  /// Describes the kernels for training, or grafts their variants. \p Counts
  /// says whether the source file gets counters. \p Assembled is set if ptxas
  /// has run.
  llvm::Error addKernels(const PtxFile &File, const ptx::Module &Ptx,
                         bool Counts, DeviceResults &Results, bool &Assembled);
  /// Defines the module's symbol in the PTX, with counters if its target gets
  /// any. \p Origin has only what depends on the compiler.
  llvm::Error addCounters(const PtxFile &File, const ptx::Module &Ptx,
                          ptx::InstrumentOptions Origin,
                          DeviceResults &Results) const;
  /// Defines only the module's symbol.
  static llvm::Error addNoCounters(const PtxFile &File, const ptx::Module &Ptx,
                                   DeviceResults &Results);
  /// Completes the tables, after all of the source file's device compiles.
  llvm::Error finishTables(DeviceResults &Results);

  const ProfileFlags &Flags;
  const LaunchOptions &Options;
  const ScratchFolder &Scratch;
  /// By target.
  std::map<std::string, Candidates> Wanted;

private:
  std::string newFile(llvm::StringRef Suffix) {
    return Scratch.file(llvm::Twine(NumFiles++) + Suffix);
  }

  unsigned NumFiles = 0;
};

/// Says which recursive functions need more stack, since \p Ptx is not
/// optimized.
void warnOfRecursion(const ptx::Module &Ptx);

/// Returns what a program for the CPU device has in place of a fat binary.
std::string cpuImageOf(const ptx::Module &Ptx, bool IsRelocatable);

} // namespace warpheat

#endif
