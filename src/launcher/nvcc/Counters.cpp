#include "launcher/nvcc/Counters.h"

#include "launcher/KeepBlockSizes.h"
#include "launcher/PlainReplay.h"
#include "launcher/Ptxas.h"
#include "launcher/nvcc/Preprocessed.h"
#include "profile/Mappings.h"
#include "profile/NvccNames.h"
#include "ptx/Instrument.h"
#include "support/Messages.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace warpheat {

NvccStep CountedCompile::cicc() const {
  // The CPU device's messages name source lines.
  if (Mode.Counters == CounterKind::None && !Options.onCpu())
    return Device.Cicc;
  Command Added;
  if (!Device.Cicc.has("-g") && !Device.Cicc.has("-generate-line-info"))
    Added.emplace_back("-generate-line-info");
  // Optimized code runs both arms of a branch, and loses lines.
  if (Mode.mapsCoverage() && !Device.Cicc.has("-O0"))
    Added.emplace_back("-O0");
  if (Mode.mapsCoverage() && !Device.isRelocatable() &&
      !Device.Cicc.has("--keep-device-functions"))
    Added.emplace_back("--keep-device-functions");
  return Device.Cicc.with(Added);
}

Expected<std::string>
CountedCompile::addCounters(const ptx::Module &Ptx,
                            StringRef ModuleSymbol) const {
  if (Mode.Counters == CounterKind::None) {
    if (Error Failure = writeFile(Device.ptxPath(),
                                  ptx::withoutManifest(Ptx, ModuleSymbol)))
      return Failure;
    return "";
  }
  Expected<std::string> Preprocessed = readFile(Device.Preprocess.output());
  if (!Preprocessed)
    return Preprocessed;
  StringSet<> SystemFiles;
  for (const IncludedFile &File : includedFiles(*Preprocessed))
    if (File.IsSystem)
      SystemFiles.insert(normalPath(File.Path));

  if (Mode.mapsCoverage() && !Device.Cicc.has("-O0"))
    for (const std::string &Name : functionsThatCallThemselves(Ptx))
      say("{0} is recursive, and needs more stack in a coverage build, which "
          "is not optimized; if it goes deep, raise cudaLimitStackSize",
          readableName(stableName(Name)));

  Expected<ptx::Instrumented> Counted = ptx::instrument(
      Ptx, {.Target = Device.target(),
            .ModuleSymbol = ModuleSymbol.str(),
            .Coverage = Mode.mapsCoverage(),
            .Divergence = Options.Divergence,
            .WholeProgram = !Device.isRelocatable(),
            .LikeFrontEnd = Mode.Counters == CounterKind::FrontEnd,
            .Update = StringSwitch<CounterUpdate>(Options.CounterUpdate)
                          .Case("warp-atomics", CounterUpdate::WarpAtomics)
                          .Case("thread-atomics", CounterUpdate::ThreadAtomics)
                          .Default(CounterUpdate::Registers),
            .IsSystemFile =
                [&](StringRef Path) {
                  const std::string Normal = normalPath(Path);
                  return SystemFiles.contains(Normal) ||
                         isInToolkit(Normal, Toolkit);
                },
            .NameOf = stableName});
  if (!Counted)
    return createFileError(Device.Preprocess.input(), Counted.takeError());
  if (Error Failure = writeFile(Device.ptxPath(), Counted->Ptx))
    return Failure;
  // An empty mapping says that all of the kernels are in system headers.
  const bool HasMapping =
      !Counted->Mapping.empty() ||
      (Mode.mapsCoverage() &&
       any_of(Ptx.symbols(), std::mem_fn(&ptx::Symbol::isKernel)));
  return HasMapping ? encode({Device.target(), Counted->Mapping}) : "";
}

Expected<int> CountedCompile::assemble(const NvccStep &Ptxas,
                                       const ScratchFolder &Scratch) const {
  // ptxas only checks the PTX for a virtual architecture.
  if (Mode.Counters == CounterKind::None ||
      !Ptxas.joinedValueOf("-arch=").starts_with("sm_"))
    return run(Ptxas.shellCommand());
  auto AssemblePlain = [&](const Command &Added) -> Expected<std::string> {
    const std::string PlainPtx = Scratch.file("plain.ptx");
    const NvccStep Cicc =
        Device.Cicc.without("--gen_module_id_file").writingTo(PlainPtx);
    if (Error Failure = runPlainStep(Cicc.shellCommand(), Scratch).takeError())
      return Failure;
    Command Words = Ptxas.writingTo(Scratch.file("plain.cubin")).Words;
    std::ranges::replace(Words, Device.ptxPath().str(), PlainPtx);
    append_range(Words, Added);
    return runPlainStep(Words, Scratch);
  };
  return assembleKeepingBlockSizes(Ptxas, Device.ptxPath(), AssemblePlain,
                                   Scratch);
}

} // namespace warpheat
