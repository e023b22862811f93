// Counters and branch weights change how many registers a kernel gets, and that
// bounds its block size: at 65 registers, a launch of 1,024 threads fails.
// Capping all kernels at 64 would make the heavy ones spill, and only ptxas
// knows what the plain kernel needs. So, for the few kernels that come out
// above 64, the plain device code is compiled too, and those that would lose a
// block size are assembled again with a limit. That compile starts from the
// source, because Clang does not give the same code from saved bitcode.
//
// A kernel whose blocks may wait for each other needs more: as many blocks must
// fit on the GPU as in the plain build, or it could hang. So it gets no more
// registers than it has there.

#include "launcher/KeepBlockSizes.h"

#include "codegen/Kernels.h"
#include "launcher/Ptxas.h"
#include "support/Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace warpheat {

Expected<std::string> runPlainStep(const Command &Words,
                                   const ScratchFolder &Scratch) {
  const std::string Log = Scratch.file("plain.log");
  Expected<Logged> Ran = runLogged(Words, {.Output = Log, .Errors = Log});
  if (!Ran)
    return Ran.takeError();
  if (Ran->Status != 0)
    return failure("the plain build of the device code failed:\n{0}",
                   Ran->Printed);
  return Ran->Printed;
}

static bool hasCalls(const ptx::Symbol &Kernel) {
  return any_of(Kernel.Body,
                [](const ptx::Statement &Next) { return Next.is("call"); });
}

/// Registers are handed out in eights, and a GPU is full of threads with 32.
static unsigned limitForOccupancy(unsigned Registers) {
  return std::min<unsigned>(alignTo(std::max(Registers, 32U), 8), 255);
}

static Expected<RegisterCounts>
findLimits(RegisterCounts Used, const ptx::Module &Ptx, bool Relocatable,
           PlainAssembler AssemblePlain, const ScratchFolder &Scratch) {
  StringSet<> Waiting;
  std::erase_if(Used, [&](const auto &Entry) {
    const auto &[Name, Registers] = Entry;
    const ptx::Symbol *Kernel = Ptx.find(Name);
    // The device link refuses a limit that a callee does not keep to.
    if (!Kernel || !Kernel->isKernel() || (Relocatable && hasCalls(*Kernel)))
      return true;
    if (Registers > limitForOccupancy(0) && codegen::mayWait(Ptx, *Kernel))
      return !Waiting.insert(Name).second;
    return Registers <= registerLimitLike(0) || hasLaunchBounds(Ptx, Name);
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
    if (const unsigned Limit =
            (Waiting.contains(Kernel) ? limitForOccupancy
                                      : registerLimitLike)(PlainUsed[Kernel]);
        Registers > Limit)
      Limits[Kernel] = Limit;
  return Limits;
}

Expected<int> assembleKeepingBlockSizes(const Invocation &Ptxas,
                                        StringRef PtxPath,
                                        PlainAssembler AssemblePlain,
                                        const ScratchFolder &Scratch) {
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
      Status == 0 ? findLimits(Report.Registers, *Ptx,
                               Ptxas.has("-c") || Ptxas.has("--compile-only"),
                               AssemblePlain, Scratch)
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

} // namespace warpheat
