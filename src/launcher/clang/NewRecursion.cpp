#include "launcher/clang/NewRecursion.h"

#include "launcher/KeepBlockSizes.h"
#include "launcher/Ptxas.h"
#include "launcher/clang/PlainReplay.h"
#include "support/Messages.h"

#include "llvm/ADT/SetOperations.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace warpheat {

using Names = std::set<std::string>;

static Expected<Names> recursiveInPtx(StringRef Path) {
  Expected<ptx::Module> Ptx = ptx::Module::read(Path);
  if (!Ptx)
    return Ptx.takeError();
  return functionsThatCallThemselves(*Ptx);
}

static Expected<Names> recursiveInBitcode(StringRef Path) {
  Expected<std::string> Bytes = readFile(Path);
  if (!Bytes)
    return Bytes.takeError();
  LLVMContext Context;
  Expected<std::unique_ptr<Module>> Code =
      parseBitcodeFile({*Bytes, Path}, Context);
  if (!Code)
    return Code.takeError();
  Names Recursive;
  for (const Function &F : **Code)
    for (const User *By : F.users())
      if (const auto *Call = dyn_cast<CallBase>(By);
          Call && Call->getCalledFunction() == &F && Call->getFunction() == &F)
        Recursive.insert(F.getName().str());
  return Recursive;
}

/// Returns the compile, made to write bitcode to a file of its own.
static Job forBitcode(Job Step, const ScratchFolder &Scratch) {
  std::ranges::replace(Step.Words, "-emit-obj", "-emit-llvm-bc");
  find(Step.Words, "-o")[1] = Scratch.file("recursion.bc");
  return Step;
}

/// Machine code is compiled again, but only if its notes tell of a kernel that
/// needs a stack of unknown size.
static Expected<Names> recursiveInHip(const Job &Step,
                                      const ScratchFolder &Scratch) {
  if (Step.has("-emit-llvm-bc"))
    return recursiveInBitcode(Step.valueOf("-o"));
  Expected<std::string> Object = readFile(Step.valueOf("-o"));
  if (!Object)
    return Object.takeError();
  if (!StringRef(*Object).contains(".uses_dynamic_stack\xc3"))
    return Names();
  const Job Again = forBitcode(Step, Scratch);
  if (Error Failure = runPlainStep(Again.withAdded(), Scratch).takeError())
    return Failure;
  return recursiveInBitcode(Again.valueOf("-o"));
}

Expected<int> undoNewRecursion(const Job &Step, ArrayRef<Job> Jobs,
                               const ScratchFolder &Scratch) {
  const bool IsCuda = Step.isCudaDeviceCompile() && Step.has("-S");
  const bool IsHip = Step.isHipDeviceCompile() &&
                     (Step.has("-emit-obj") || Step.has("-emit-llvm-bc"));
  if (!(IsCuda || IsHip) || !Step.changesKernels() ||
      !sys::fs::is_regular_file(Step.valueOf("-o")))
    return 0;
  Names New;
  if (Error Failure = (IsCuda ? recursiveInPtx(Step.valueOf("-o"))
                              : recursiveInHip(Step, Scratch))
                          .moveInto(New))
    return Failure;
  if (New.empty())
    return 0;

  const Job Replayed = IsCuda ? Step : forBitcode(Step, Scratch);
  if (Error Failure = replayPlain(Replayed, Jobs, Scratch).takeError())
    return Failure;
  Expected<Names> Plain = (IsCuda ? recursiveInPtx : recursiveInBitcode)(
      plainOutput(Replayed.valueOf("-o"), Scratch));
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
