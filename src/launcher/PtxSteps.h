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
  /// The files of BuiltKernels, one for each target.
  std::vector<std::string> KernelFiles;
};

class PtxSteps {
public:
  PtxSteps(const ProfileFlags &Flags, const LaunchOptions &Options,
           const ScratchFolder &Scratch)
      : Flags(Flags), Options(Options), Scratch(Scratch) {}

protected:
  /// Returns true if the flags ask for counters in the code of some target.
  bool wantsCounters() const;
  /// Fills in the candidates of each target in TargetCandidates. \p TargetFlag
  /// is the compiler's flag for naming a GPU.
  llvm::Error readProfiles(llvm::StringRef Compiler,
                           llvm::StringRef TargetFlag);
  /// Reports that a source file gets no counters, and records that for `cover`.
  llvm::Error leaveOut(llvm::StringRef Source, const std::string &Reason) const;

  /// Copies the PTX to the folder that the options name for it, if any.
  llvm::Error savePtxCopy(const ptx::Module &Ptx) const;
  /// Describes the kernels for training, or grafts their variants.
  /// \p HasCounters is true if the source file is instrumented. \p Assembled is
  /// set if ptxas has run.
  llvm::Error addKernels(const PtxFile &File, const ptx::Module &Ptx,
                         bool HasCounters, DeviceResults &Results,
                         bool &Assembled);
  /// Defines the module's symbol in the PTX, and adds counters if its target
  /// gets any. The caller sets only the \p CompilerOptions that depend on the
  /// compiler.
  llvm::Error addCounters(const PtxFile &File, const ptx::Module &Ptx,
                          ptx::InstrumentOptions CompilerOptions,
                          DeviceResults &Results) const;
  /// Defines only the module's symbol.
  static llvm::Error addNoCounters(const PtxFile &File, const ptx::Module &Ptx,
                                   DeviceResults &Results);
  /// Completes the tables, after all of the source file's device compiles.
  llvm::Error finishTables(DeviceResults &Results);

  const ProfileFlags &Flags;
  const LaunchOptions &Options;
  const ScratchFolder &Scratch;
  /// The candidates to build, by target.
  std::map<std::string, Candidates> TargetCandidates;

private:
  std::string newFile(llvm::StringRef Suffix) {
    return Scratch.file(llvm::Twine(NumFiles++) + Suffix);
  }

  unsigned NumFiles = 0;
};

/// Warns that the recursive functions in \p Ptx need more stack, since it is
/// not optimized.
void warnOfRecursion(const ptx::Module &Ptx);

/// Returns the image that replaces the fat binary in a program for the CPU
/// device.
std::string cpuImageOf(const ptx::Module &Ptx, bool IsRelocatable);

} // namespace warpheat

#endif
