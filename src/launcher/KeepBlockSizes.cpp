// Counters and branch weights change how many registers a kernel gets, and that
// bounds its block size: at 65 registers, a launch of 1,024 threads fails.
// Capping all kernels at 64 would make the heavy ones spill, and only ptxas
// knows what the plain kernel needs. So, for the few kernels that come out
// above 64, the plain device code is compiled too, and those that would lose a
// block size are assembled again with a limit. That compile starts from the
// source, because Clang does not give the same code from saved bitcode.

#include "launcher/KeepBlockSizes.h"

#include "launcher/PlainReplay.h"
#include "launcher/Ptxas.h"
#include "support/Messages.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat {

static Expected<RegisterCounts> findLimits(RegisterCounts Used,
                                           const ptx::Module &Ptx,
                                           PlainAssembler AssemblePlain,
                                           const ScratchFolder &Scratch) {
  std::erase_if(Used, [&](const auto &Kernel) {
    return Kernel.second <= registerLimitLike(0) ||
           hasLaunchBounds(Ptx, Kernel.first);
  });
  RegisterCounts Limits;
  if (Used.empty())
    return Limits;

  // A file, since the names of template kernels outgrow a command line.
  const std::string Entries = Scratch.file("entries");
  if (Error Failure =
          writeFile(Entries, "--entry " + join(make_first_range(Used), ",")))
    return Failure;
  Expected<std::string> Printed =
      AssemblePlain({"-v", "--options-file", Entries});
  if (!Printed)
    return Printed.takeError();

  RegisterCounts PlainUsed = PtxasReport::parse(*Printed).Registers;
  for (const auto &[Kernel, Registers] : Used)
    if (const unsigned Limit = registerLimitLike(PlainUsed[Kernel]);
        Registers > Limit)
      Limits[Kernel] = Limit;
  return Limits;
}

Expected<int> assembleKeepingBlockSizes(const Invocation &Ptxas,
                                        StringRef PtxPath,
                                        PlainAssembler AssemblePlain,
                                        const ScratchFolder &Scratch) {
  // Relocatable code gets its registers at the link.
  if (Ptxas.has("-c") || Ptxas.has("--compile-only"))
    return run(Ptxas.Words);

  Command Verbose = Ptxas.Words;
  Verbose.emplace_back("-v");
  Expected<Logged> Ran =
      runLogged(Verbose, {.Errors = Scratch.file("ptxas.log")});
  if (!Ran)
    return Ran.takeError();
  const auto &[Status, Printed] = *Ran;
  Expected<ptx::Module> Ptx = ptx::Module::read(PtxPath);
  if (!Ptx)
    return Ptx.takeError();

  const PtxasReport Report = PtxasReport::parse(Printed);
  Expected<RegisterCounts> Limits =
      Status == 0 ? findLimits(Report.Registers, *Ptx, AssemblePlain, Scratch)
                  : RegisterCounts();
  if (!Limits)
    return Limits.takeError();
  if (Limits->empty()) {
    errs() << (Ptxas.has("-v") || Ptxas.has("--verbose") ? Printed
                                                         : Report.Diagnostics);
    return Status;
  }
  if (Error Failure = writeFile(PtxPath, withRegisterLimits(*Ptx, *Limits)))
    return Failure;
  return run(Ptxas.Words);
}

Expected<int> assembleKeepingBlockSizes(const Job &Ptxas, ArrayRef<Job> Jobs,
                                        const ScratchFolder &Scratch) {
  const Job *Compile = find_if(Jobs, [&](const Job &Other) {
    return Other.isCompile() && Ptxas.has(Other.valueOf("-o"));
  });
  if (Compile == Jobs.end() || !Compile->changesKernels())
    return run(Ptxas.Words);
  return assembleKeepingBlockSizes(
      Ptxas, Compile->valueOf("-o"),
      [&](const Command &Added) {
        Job Plain = Ptxas;
        append_range(Plain.Words, Added);
        return replayPlain(Plain, Jobs, Scratch);
      },
      Scratch);
}

} // namespace warpheat
