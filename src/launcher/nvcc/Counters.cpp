#include "launcher/nvcc/Counters.h"

#include "launcher/KeepBlockSizes.h"
#include "launcher/nvcc/Preprocessed.h"

using namespace llvm;

namespace warpheat {

NvccStep InstrumentedCompile::cicc() const {
  // The CPU device's messages name source lines.
  if (Mode.Counters == CounterKind::None && !Options.OnCpu)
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

Expected<int>
InstrumentedCompile::assemble(const NvccStep &Ptxas,
                              const ScratchFolder &Scratch) const {
  // For a virtual architecture, ptxas only checks the PTX.
  if (Mode.Counters == CounterKind::None ||
      !Ptxas.joinedValueOf("-arch=").starts_with("sm_"))
    return run(Ptxas.shellCommand());
  auto AssemblePlain = [&](const Command &Added) -> Expected<std::string> {
    const std::string PlainPtx = Scratch.file("plain.ptx");
    const NvccStep Cicc =
        Device.Cicc.without("--gen_module_id_file").writingTo(PlainPtx);
    if (Error Failure =
            runPlainCommand(Cicc.shellCommand(), Scratch).takeError())
      return Failure;
    Command Words = Ptxas.writingTo(Scratch.file("plain.cubin")).Words;
    std::ranges::replace(Words, Device.ptxPath().str(), PlainPtx);
    append_range(Words, Added);
    return runPlainCommand(Words, Scratch);
  };
  return assembleKeepingBlockSizes(Ptxas, Device.ptxPath(), AssemblePlain,
                                   Scratch);
}

} // namespace warpheat
