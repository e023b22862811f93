#include "launcher/PlainReplay.h"

#include "support/Messages.h"

#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

std::string plainOutput(StringRef Output, const ScratchFolder &Scratch) {
  return Scratch.file("plain-" + sys::path::filename(Output));
}

Expected<std::string> runPlainStep(const Command &Words,
                                   const ScratchFolder &Scratch) {
  const std::string Log = Scratch.file("plain.log");
  Expected<int> Status = run(Words, {.Output = Log, .Errors = Log});
  if (!Status)
    return Status.takeError();
  Expected<std::string> Printed = readFile(Log);
  if (Printed && *Status != 0)
    return failure("the plain build of the device code failed:\n{0}", *Printed);
  return Printed;
}

Expected<std::string> replayPlain(Job Step, ArrayRef<Job> Jobs,
                                  const ScratchFolder &Scratch) {
  const std::string Output =
      Step.valueOf(Step.isPtxas() ? "--output-file" : "-o").str();
  for (std::string &Word : Step.Words) {
    const Job *Maker = find_if(Jobs, [&](const Job &Other) {
      return Other.isCompile() && Other.valueOf("-o") == Word;
    });
    if (Word != Output && Maker == Jobs.end())
      continue;
    if (Word != Output)
      if (Error Failure = replayPlain(*Maker, Jobs, Scratch).takeError())
        return Failure;
    Word = plainOutput(Word, Scratch);
  }

  return runPlainStep(Step.Words, Scratch);
}

} // namespace warpheat
