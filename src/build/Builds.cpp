#include "build/Builds.h"

#include "support/Heartbeat.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral LogName = "build.log";

Builds::Builds(BuildCommand Given, const ScratchFolder &Scratch)
    : Given(std::move(Given)), Scratch(Scratch) {
  // This command may be a step of another's --build, whose job is not meant
  // for the compiles of this one.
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
                         Environment Variables, StringRef Shown,
                         bool Restores) const {
  Variables.insert(
      {{ProfileVariable, ""},
       {BuildAllVariable, ""},
       {DeviceVariable, DeviceNames[static_cast<size_t>(Given.RunsOn)]},
       // A build may run what it has built.
       {"LLVM_PROFILE_FILE", "/dev/null"}});
  const std::string Log = Scratch.file(LogName);
  const Heartbeat Alive("making the " + Name.str() + " build");
  Expected<Logged> Ran = runLogged(Words, {.Variables = Variables,
                                           .Output = Log,
                                           .Errors = Log,
                                           .Restores = Restores});
  if (!Ran)
    return Ran.takeError();
  const auto &[Status, Printed] = *Ran;
  if (Status == 0) {
    relayMessages(Printed);
    return Error::success();
  }
  errs() << Printed;
  return failure("the {0} build failed with exit status {1}: {2}", Name, Status,
                 Shown);
}

std::unique_ptr<Builds> Builds::of(const BuildCommand &Given,
                                   const ScratchFolder &Scratch) {
  if (Given.Compiler.empty())
    return treeBuilds(Given, Scratch);
  return programBuilds(Given, Scratch);
}

} // namespace warpheat
