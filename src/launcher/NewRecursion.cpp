#include "launcher/NewRecursion.h"

#include "launcher/PlainReplay.h"
#include "launcher/Ptxas.h"
#include "support/Messages.h"

#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace warpheat {

Error reportNewRecursion(const Job &Step, ArrayRef<Job> Jobs,
                         const ScratchFolder &Scratch) {
  const StringRef Output = Step.valueOf("-o");
  if (!Step.isCudaDeviceCompile() || !Step.changesKernels() ||
      !Step.has("-S") || Output == "-")
    return Error::success();
  Expected<ptx::Module> Ptx = ptx::Module::read(Output);
  if (!Ptx)
    return Ptx.takeError();
  const std::set<std::string> Recursive = functionsThatCallThemselves(*Ptx);
  if (Recursive.empty())
    return Error::success();

  if (Error Failure = replayPlain(Step, Jobs, Scratch).takeError())
    return Failure;
  Ptx = ptx::Module::read(plainOutput(Output, Scratch));
  if (!Ptx)
    return Ptx.takeError();
  const std::set<std::string> PlainlyRecursive =
      functionsThatCallThemselves(*Ptx);
  for (const std::string &Name : Recursive)
    if (!PlainlyRecursive.contains(Name))
      say("{0}: {1} is a loop in the plain build, but recursive in this one; "
          "if it goes deep, raise cudaLimitStackSize or give it "
          "__attribute__((no_profile_instrument_function))",
          Step.valueOf("-main-file-name"), demangle(Name));
  return Error::success();
}

} // namespace warpheat
