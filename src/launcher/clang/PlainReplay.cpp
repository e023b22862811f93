#include "launcher/clang/PlainReplay.h"

#include "launcher/KeepBlockSizes.h"

#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

std::string plainOutput(StringRef Output, const ScratchFolder &Scratch) {
  return Scratch.file("plain-" + sys::path::filename(Output));
}

Expected<std::string> replayPlain(Job Task, ArrayRef<Job> Jobs,
                                  const ScratchFolder &Scratch) {
  const std::string Output =
      Task.valueOf(Task.isPtxas() ? "--output-file" : "-o").str();
  for (std::string &Word : Task.Words) {
    const Job *Producer = find_if(Jobs, [&](const Job &Other) {
      return Other.isCompile() && Other.valueOf("-o") == Word;
    });
    if (Word != Output && Producer == Jobs.end())
      continue;
    if (Word != Output)
      if (Error Failure = replayPlain(*Producer, Jobs, Scratch).takeError())
        return Failure;
    Word = plainOutput(Word, Scratch);
  }

  return runPlainCommand(Task.Words, Scratch);
}

Expected<int> assembleKeepingBlockSizes(const Job &Ptxas, ArrayRef<Job> Jobs,
                                        const ScratchFolder &Scratch) {
  const Job *Compile = find_if(Jobs, [&](const Job &Other) {
    return Other.isCompile() && Ptxas.has(Other.valueOf("-o"));
  });
  if (Compile == Jobs.end() || !Compile->changesKernels())
    return run(Ptxas.Words);
  return assembleKeepingBlockSizes(Ptxas, *Compile, Jobs, Scratch);
}

Expected<int> assembleKeepingBlockSizes(const Job &Ptxas, const Job &Compile,
                                        ArrayRef<Job> Jobs,
                                        const ScratchFolder &Scratch) {
  return assembleKeepingBlockSizes(
      Ptxas, Compile.valueOf("-o"),
      [&](const Command &Added) {
        Job Plain = Ptxas;
        append_range(Plain.Words, Added);
        return replayPlain(Plain, Jobs, Scratch);
      },
      Scratch);
}

} // namespace warpheat
