#include "workflow/Training.h"

#include "abi/HostHooks.h"
#include "profile/Merge.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace warpheat {

Error Training::run(StringRef Build, RunSettings Settings) {
  return runBuild(Build, [&] {
    if (Error Failure = Program->install(Build))
      return Failure;
    if (Error Failure = Program->addVariables(Settings.Variables))
      return Failure;
    return Commands.run(Settings);
  });
}

std::string Training::fixedPattern() const {
  return rawFolder() + abi::FixedPatternEnd;
}

Error Training::runInstrumented(StringRef Build, RunSettings Settings) {
  // The build may have run what it built.
  std::ignore = sys::fs::remove_directories(rawFolder());
  Settings.Variables["LLVM_PROFILE_FILE"] = joinPath(rawFolder(), "%m.profraw");
  if (Error Failure = run(Build, std::move(Settings)))
    return Failure;
  relayMessages(Commands.errors());
  return Error::success();
}

bool Training::lostCounts() const {
  return StringRef(Commands.errors())
             .contains("warpheat: device counts were lost") ||
         !unsavedRuns(rawFolder()).empty();
}

Expected<Profile> Training::counts() const {
  const std::string Folder = rawFolder();
  if (const auto Files = expectedToOptional(findFiles(Folder, ".profraw"));
      Files && !Files->empty())
    return merge({Folder});
  if (!unsavedRuns(Folder).empty())
    say("device counts were lost: the run ended without saving them; "
        "WARPHEAT_CONTINUOUS=1 saves them after each kernel");
  return Profile();
}

} // namespace warpheat
