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
// registers than it has in the plain build.

#include "launcher/KeepBlockSizes.h"

#include "codegen/Kernels.h"
#include "launcher/Ptxas.h"
#include "support/Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace warpheat {

Expected<std::string> runPlainCommand(const Command &Words,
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
  return any_of(Kernel.Body, [](const ptx::Statement &Statement) {
    return Statement.is("call");
  });
}

/// Returns the most registers that keep the occupancy of \p Registers.
/// Registers are allocated in multiples of 8, and 32 of them allow full
/// occupancy.
static unsigned limitForOccupancy(unsigned Registers) {
  return std::min<unsigned>(alignTo(std::max(Registers, 32U), 8), 255);
}

/// Returns the register limit for each kernel that needs one.
static Expected<RegisterCounts>
findLimits(RegisterCounts Used, const ptx::Module &Ptx, bool Relocatable,
           PlainAssembler AssemblePlain, const ScratchFolder &Scratch) {
  StringSet<> WaitingKernels;
  std::erase_if(Used, [&](const auto &Entry) {
    const auto &[Name, Registers] = Entry;
    const ptx::Symbol *Kernel = Ptx.find(Name);
    // The device link fails if a callee uses more registers than the limit.
    if (!Kernel || !Kernel->isKernel() || (Relocatable && hasCalls(*Kernel)))
      return true;
    if (Registers > limitForOccupancy(0) && codegen::mayWait(Ptx, *Kernel))
      return !WaitingKernels.insert(Name).second;
    return Registers <= registerLimitLike(0) || hasLaunchBounds(Ptx, Name);
  });
  RegisterCounts Limits;
  if (Used.empty())
    return Limits;

  // The names of template kernels can be too long for a command line, so they
  // go in a file.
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
    if (const unsigned Limit = (WaitingKernels.contains(Kernel)
                                    ? limitForOccupancy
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
