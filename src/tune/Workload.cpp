#include "tune/Workload.h"

#include "support/Messages.h"
#include "support/Process.h"
#include "support/Signals.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat {

static std::string lastLines(StringRef Text) {
  constexpr size_t Shown = 15;
  SmallVector<StringRef> Lines;
  Text.split(Lines, '\n', -1, /*KeepEmpty=*/false);
  std::string Indented;
  for (const StringRef Line : ArrayRef(Lines).take_back(Shown))
    Indented += ("\n  " + Line).str();
  return Indented;
}

static std::string describeEnding(Expected<int> Status, unsigned TimeLimit) {
  constexpr int TimedOut = 124;
  if (!Status)
    return "did not finish (" + toString(Status.takeError()) + ")";
  if (*Status == TimedOut && TimeLimit != 0)
    return formatv("was stopped after {0} s", TimeLimit);
  return "exited with status " + std::to_string(*Status);
}

/// Makes Open MPI forward \p Variables to the ranks on other nodes, which get
/// only the variables that are listed. Listing them in a file leaves the user's
/// own -x options working.
static Error forwardToMpiRanks(Environment &Variables,
                               const ScratchFolder &Scratch) {
  constexpr char FilesVariable[] = "OMPI_MCA_mca_base_envar_file_prefix";
  std::string Lines;
  for (const std::string &Name : make_first_range(Variables))
    Lines += "-x " + Name + "\n";
  const std::string Path = Scratch.file("mpi-variables");
  const char *UserFiles = std::getenv(FilesVariable);
  Variables[FilesVariable] = UserFiles ? UserFiles + ("," + Path) : Path;
  return writeFile(Path, Lines);
}

Expected<std::string> Workload::runOne(const std::string &Line,
                                       Environment Variables) {
  if (Error Failure = forwardToMpiRanks(Variables, Scratch))
    return Failure;
  const std::string OutputPath = Scratch.file("run.out");
  const std::string ErrorsPath = Scratch.file("run.err");
  Command Words = {"/bin/sh", "-c", Line};
  // `timeout` stops the shell's children too.
  if (TimeLimit != 0)
    Words.insert(Words.begin(),
                 {"timeout", "--kill-after=5", utostr(TimeLimit)});
  Expected<int> Status = warpheat::run(
      Words, {.Variables = Variables,
              .Input = "",
              .Output = Commands.ShowsOutput ? std::nullopt
                                             : std::optional(OutputPath),
              .Errors = ErrorsPath});
  const bool Passed = Status && *Status == 0;
  const std::string Ending = describeEnding(std::move(Status), TimeLimit);
  std::string Output;
  std::string Printed;
  if (Error Failure = joinErrors(Commands.ShowsOutput
                                     ? Error::success()
                                     : readFile(OutputPath).moveInto(Output),
                                 readFile(ErrorsPath).moveInto(Printed)))
    return Failure;
  Errors += Printed;
  if (!Passed)
    return failure("`{0}` {1}{2}{3}", Line, Ending, lastLines(Output),
                   lastLines(Printed));
  return Output;
}

Error Workload::run(RunSettings Settings) {
  auto &[Job, Variables] = Settings;
  if (const std::string Text = printJob(Job); !Text.empty())
    if (Error Failure = writeJobText(Scratch.path(), Text)
                            .moveInto(Variables[abi::RunJobVariable]))
      return Failure;
  Errors.clear();
  std::string Output;
  for (const std::string &Line : Commands.Runs) {
    Expected<std::string> Printed = runOne(Line, Variables);
    if (!Printed)
      return Printed.takeError();
    if (Commands.CompareOutput)
      Output += *Printed;
  }
  if (!Commands.Check.empty())
    if (Error Failure =
            runOne(Commands.Check, {{"LLVM_PROFILE_FILE", "/dev/null"}})
                .takeError())
      return Failure;

  if (!FirstOutput)
    FirstOutput = Output;
  if (Output == *FirstOutput)
    return Error::success();
  const auto Differs = std::ranges::mismatch(Output, *FirstOutput).in1;
  return failure("line {0} of its output differs from the first plain run's",
                 1 + std::count(Output.begin(), Differs, '\n'));
}

Error runBuild(StringRef Build, function_ref<Error()> Run) {
  if (Error Failure = checkInterrupt())
    return Failure;
  Error Failure = Run();
  if (Error Interrupt = checkInterrupt()) {
    consumeError(std::move(Failure));
    return Interrupt;
  }
  if (Failure)
    return failure("with the {0} build, {1}", Build,
                   toString(std::move(Failure)));
  return Error::success();
}

} // namespace warpheat
