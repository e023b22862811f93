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
    for (const User *FunctionUser : F.users())
      if (const auto *Call = dyn_cast<CallBase>(FunctionUser);
          Call && Call->getCalledFunction() == &F && Call->getFunction() == &F)
        Recursive.insert(F.getName().str());
  return Recursive;
}

/// Returns \p Compile, changed to write bitcode to a temporary file.
static Job forBitcode(Job Compile, const ScratchFolder &Scratch) {
  std::ranges::replace(Compile.Words, "-emit-obj", "-emit-llvm-bc");
  find(Compile.Words, "-o")[1] = Scratch.file("recursion.bc");
  return Compile;
}

/// Returns the recursive functions in the output of a HIP compile. Machine code
/// is compiled again to bitcode, but only if its metadata shows that a kernel
/// needs a stack of unknown size.
static Expected<Names> recursiveInHip(const Job &Compile,
                                      const ScratchFolder &Scratch) {
  if (Compile.has("-emit-llvm-bc"))
    return recursiveInBitcode(Compile.valueOf("-o"));
  Expected<std::string> Object = readFile(Compile.valueOf("-o"));
  if (!Object)
    return Object.takeError();
  if (!StringRef(*Object).contains(".uses_dynamic_stack\xc3"))
    return Names();
  const Job ToBitcode = forBitcode(Compile, Scratch);
  if (Error Failure =
          runPlainCommand(ToBitcode.withAdded(), Scratch).takeError())
    return Failure;
  return recursiveInBitcode(ToBitcode.valueOf("-o"));
}

Expected<int> undoNewRecursion(const Job &Compile, ArrayRef<Job> Jobs,
                               const ScratchFolder &Scratch) {
  const bool IsCuda = Compile.isCudaDeviceCompile() && Compile.has("-S");
  const bool IsHip = Compile.isHipDeviceCompile() &&
                     (Compile.has("-emit-obj") || Compile.has("-emit-llvm-bc"));
  if (!(IsCuda || IsHip) || !Compile.changesKernels() ||
      !sys::fs::is_regular_file(Compile.valueOf("-o")))
    return 0;
  Names NewlyRecursive;
  if (Error Failure = (IsCuda ? recursiveInPtx(Compile.valueOf("-o"))
                              : recursiveInHip(Compile, Scratch))
                          .moveInto(NewlyRecursive))
    return Failure;
  if (NewlyRecursive.empty())
    return 0;

  const Job Replayed = IsCuda ? Compile : forBitcode(Compile, Scratch);
  if (Error Failure = replayPlain(Replayed, Jobs, Scratch).takeError())
    return Failure;
  Expected<Names> Plain = (IsCuda ? recursiveInPtx : recursiveInBitcode)(
      plainOutput(Replayed.valueOf("-o"), Scratch));
  if (!Plain)
    return Plain.takeError();
  set_subtract(NewlyRecursive, *Plain);
  if (NewlyRecursive.empty())
    return 0;

  std::string SkipList;
  for (const std::string &Name : NewlyRecursive) {
    SkipList += "function:" + Name + "=skip\n";
    say("{0}: {1} is not counted, since counters would turn its loop back into "
        "recursion, which could overflow the GPU's stack",
        Compile.valueOf("-main-file-name"), demangle(Name));
  }
  const std::string Path = Scratch.file("uncounted-functions");
  if (Error Failure = writeFile(Path, SkipList))
    return Failure;
  Command Recompile = Compile.withAdded();
  // The first compile has printed its warnings.
  append_values(Recompile, "-fprofile-list=" + Path, "-w");
  return run(Recompile);
}

} // namespace warpheat
