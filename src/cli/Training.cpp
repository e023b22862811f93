#include "cli/Training.h"

#include "profile/Merge.h"
#include "support/Messages.h"

#include <csignal>

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral RawFolder = "raw";

static volatile std::sig_atomic_t Interrupted = 0;

void stopCleanlyOnSignals() {
  for (const int Signal : {SIGINT, SIGTERM, SIGHUP})
    std::ignore = std::signal(Signal, [](int Received) {
      Interrupted = 1;
      signalRunningChild(Received);
    });
}

Error Training::run(StringRef Build, Environment Variables) {
  Error Failure = Interrupted ? Error::success() : Program->install(Build);
  if (!Failure && !Interrupted) {
    Program->addVariables(Variables);
    Failure = Commands.run(Variables);
  }
  if (Interrupted) {
    consumeError(std::move(Failure));
    return failure("interrupted");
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
