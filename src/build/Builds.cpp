#include "build/Builds.h"

#include "support/Heartbeat.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral LogName = "build.log";

Builds::Builds(BuildCommand UserBuild, const ScratchFolder &Scratch)
    : UserBuild(std::move(UserBuild)), Scratch(Scratch) {
  // Another warpheat command's --build may have started this one. Its BuildJob
  // must not apply to this command's compiles.
  unsetenv(BuildJobVariable);
  unsetenv(KeptVariable);
}

std::string Builds::log() const {
  return expectedToOptional(readFile(Scratch.file(LogName))).value_or("");
}

Error Builds::addJob(const BuildJob &Job, Environment &Variables) const {
  return writeJobFile(Scratch.path(), Job)
      .moveInto(Variables[BuildJobVariable]);
}

Error Builds::runQuietly(StringRef Name, const Command &Words,
                         Environment Variables, StringRef ShownCommand,
                         bool Restores) const {
  Variables.insert(
      {{ProfileVariable, ""},
       {BuildAllVariable, ""},
       {DeviceVariable, DeviceNames[static_cast<size_t>(UserBuild.RunsOn)]},
       // A build may run what it has built.
       {"LLVM_PROFILE_FILE", "/dev/null"}});
  const std::string Log = Scratch.file(LogName);
  const Heartbeat Alive("making the " + Name.str() + " build");
  Expected<Logged> Result = runLogged(Words, {.Variables = Variables,
                                              .Output = Log,
                                              .Errors = Log,
                                              .Restores = Restores});
  if (!Result)
    return Result.takeError();
  const auto &[Status, Printed] = *Result;
  if (Status == 0) {
    relayMessages(Printed);
    return Error::success();
  }
  errs() << Printed;
  return failure("the {0} build failed with exit status {1}: {2}", Name, Status,
                 ShownCommand);
}

namespace {

/// A program that is taken as it is.
class NoBuilds : public Builds {
public:
  NoBuilds(const BuildCommand &UserBuild, const ScratchFolder &Scratch)
      : Builds(UserBuild, Scratch) {}

  Error make(StringRef /*Name*/, const BuildConfig & /*Config*/) override {
    return Error::success();
  }
  Error install(StringRef /*Name*/) override { return Error::success(); }
  Expected<std::vector<Mapping>> mappings() override {
    return std::vector<Mapping>();
  }
  Expected<std::vector<std::string>> objects() override {
    return std::vector<std::string>();
  }
  std::vector<LeftOutFile> leftOut() const override { return {}; }
  Error undo() override { return Error::success(); }
};

} // namespace

std::unique_ptr<Builds> Builds::of(const BuildCommand &UserBuild,
                                   const ScratchFolder &Scratch) {
  if (UserBuild.Kind == BuildKind::None)
    return std::make_unique<NoBuilds>(UserBuild, Scratch);
  if (UserBuild.Kind == BuildKind::Shell)
    return treeBuilds(UserBuild, Scratch);
  return programBuilds(UserBuild, Scratch);
}

} // namespace warpheat
