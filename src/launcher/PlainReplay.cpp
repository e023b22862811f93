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
  Expected<Logged> Ran = runLogged(Words, {.Output = Log, .Errors = Log});
  if (!Ran)
    return Ran.takeError();
  if (Ran->Status != 0)
    return failure("the plain build of the device code failed:\n{0}",
                   Ran->Printed);
  return Ran->Printed;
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
