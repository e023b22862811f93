#include "launcher/NewRecursion.h"

#include "launcher/PlainReplay.h"
#include "launcher/Ptxas.h"
#include "support/Messages.h"

#include "llvm/ADT/SetOperations.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace warpheat {

static Expected<std::set<std::string>> recursiveIn(StringRef PtxPath) {
  Expected<ptx::Module> Ptx = ptx::Module::read(PtxPath);
  if (!Ptx)
    return Ptx.takeError();
  return functionsThatCallThemselves(*Ptx);
}

Expected<int> undoNewRecursion(const Job &Step, ArrayRef<Job> Jobs,
                               const ScratchFolder &Scratch) {
  const StringRef Output = Step.valueOf("-o");
  if (!Step.isCudaDeviceCompile() || !Step.changesKernels() ||
      !Step.has("-S") || Output == "-")
    return 0;
  std::set<std::string> New;
  if (Error Failure = recursiveIn(Output).moveInto(New))
    return Failure;
  if (New.empty())
    return 0;

  if (Error Failure = replayPlain(Step, Jobs, Scratch).takeError())
    return Failure;
  Expected<std::set<std::string>> Plain =
      recursiveIn(plainOutput(Output, Scratch));
  if (!Plain)
    return Plain.takeError();
  set_subtract(New, *Plain);
  if (New.empty())
    return 0;

  std::string List;
  for (const std::string &Name : New) {
    List += "function:" + Name + "=skip\n";
    say("{0}: {1} is not counted, since counters would turn its loop back into "
        "recursion, which could overflow the GPU's stack",
        Step.valueOf("-main-file-name"), demangle(Name));
  }
  const std::string Path = Scratch.file("uncounted-functions");
  if (Error Failure = writeFile(Path, List))
    return Failure;
  Command Again = Step.withAdded();
  // The first compile has printed its warnings.
  append_values(Again, "-fprofile-list=" + Path, "-w");
  return run(Again);
}

} // namespace warpheat
