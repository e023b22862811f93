#include "cli/Training.h"

#include "profile/Merge.h"
#include "support/Messages.h"
#include "support/Signals.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral RawFolder = "raw";

Error Training::run(StringRef Build, Environment Variables) {
  if (Error Failure = checkInterrupt())
    return Failure;
  Error Failure = Program->install(Build);
  if (!Failure) {
    Program->addVariables(Variables);
    Failure = Commands.run(Variables);
  }
  if (Error Interrupt = checkInterrupt()) {
    consumeError(std::move(Failure));
    return Interrupt;
  }
  if (Failure)
    return failure("with the {0} build, {1}", Build,
                   toString(std::move(Failure)));
  return Error::success();
}

Error Training::runCounting(StringRef Build) {
  if (Error Failure =
          run(Build, {{"LLVM_PROFILE_FILE",
                       joinPath(Scratch.file(RawFolder), "%m.profraw")}}))
    return Failure;
  relayMessages(Commands.errors());
  return Error::success();
}

bool Training::lostCounts() const {
  return StringRef(Commands.errors())
             .contains("warpheat: device counts were lost") ||
         !unsavedRuns(Scratch.file(RawFolder)).empty();
}

Expected<Profile> Training::counts() const {
  const std::string Folder = Scratch.file(RawFolder);
  if (const auto Files = expectedToOptional(findFiles(Folder, ".profraw"));
      Files && !Files->empty())
    return merge({Folder});
  if (!unsavedRuns(Folder).empty())
    say("device counts were lost: the run ended without saving them; "
        "WARPHEAT_CONTINUOUS=1 saves them after each kernel");
  return Profile();
}

} // namespace warpheat
