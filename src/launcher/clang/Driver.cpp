#include "launcher/clang/Driver.h"

#include "support/JobFiles.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace warpheat {

Expected<int> listJobs(Command Words, const ScratchFolder &Scratch,
                       JobListing &Listing) {
  Words.insert(Words.begin() + 1, "-###");
  if (sys::Process::StandardErrHasColors() &&
      sys::Process::GetEnv("NO_COLOR").value_or("").empty())
    Words.insert(Words.begin() + 1, "-fcolor-diagnostics");
  Expected<Logged> Ran =
      runLogged(Words, {.Variables = {{"TMPDIR", Scratch.path()}},
                        .Output = "",
                        .Errors = Scratch.file("jobs")});
  if (!Ran)
    return Ran.takeError();
  Listing = JobListing::parse(Ran->Printed);
  return Ran->Status;
}

void warnOfUnusedTargets(ArrayRef<Job> Jobs, const ProfileFlags &Flags) {
  const bool HasDeviceCode = any_of(Jobs, std::mem_fn(&Job::isDeviceCompile));
  for (const std::string &Target : Flags.namedTargets())
    if (HasDeviceCode && none_of(Jobs, [&](const Job &Compile) {
          return Compile.valueOf("-target-cpu") == Target;
        }))
      say("the profile flags behind -Xarch_{0} do nothing, since there is no "
          "--offload-arch={0}",
          Target);
}

Expected<int> runJobs(const JobListing &Listing, const Command &Driver,
                      const ScratchFolder &Scratch, JobRunner Run) {
  const bool DryRun = is_contained(Driver, "-###");
  const bool Verbose = DryRun || is_contained(Driver, "-v");
  errs() << (Verbose ? Listing.Banner : "") << Listing.Messages;
  // Some jobs leave their own temporary files behind when they are interrupted.
  setenv("TMPDIR", Scratch.path().c_str(), /*overwrite=*/1);
  for (const Job &Task : Listing.Jobs) {
    if (Verbose)
      errs() << ' ' << quoted(Task.withAdded()) << '\n';
    if (Verbose && Task.Plugin)
      for (const std::string Text = printJob(*Task.Plugin);
           const StringRef Line : split(StringRef(Text).rtrim('\n'), '\n'))
        errs() << "#   " << Line << '\n';
    if (DryRun)
      continue;
    Expected<int> Status = Run(Task);
    if (Status && *Status != 0 && !Task.isCompile())
      say("{0} failed with exit status {1}",
          sys::path::filename(Task.Words.front()), *Status);
    if (!Status || *Status != 0)
      return Status;
  }
  return 0;
}

Error leaveOutHostCode(ArrayRef<Job> Jobs, const LaunchOptions &Options,
                       const std::string &Reason) {
  for (const Job &Compile : Jobs)
    if (Options.CoversHost && Compile.runsPasses() &&
        !Compile.isDeviceCompile())
      if (Error Failure = Options.noteLeftOut(
              {normalPath(Compile.sourcePath()), HostSide, Reason}))
        return Failure;
  return Error::success();
}

Compiled summarize(ArrayRef<Job> Jobs, const ScratchFolder &Scratch) {
  const Job *Compile = find_if(Jobs, std::mem_fn(&Job::runsPasses));
  if (Compile == Jobs.end())
    return {};
  Compiled Summary = {
      .ResourceFolder = Compile->valueOf("-resource-dir").str(),
      .HostArchitecture =
          Compile
              ->valueOf(Compile->isDeviceCompile() ? "-aux-triple" : "-triple")
              .split('-')
              .first.str()};
  for (const Job &Task : Jobs) {
    Summary.HasDeviceCode |= Task.isDeviceCompile();
    if (Task.isCompile())
      Summary.addSource(Task.sourcePath());
    Summary.HasCodeObject |=
        Task.isHipDeviceCompile() && none_of(Jobs, [&](const Job &Host) {
          return Host.hasSameSource(Task) && !Host.isDeviceCompile();
        });
    for (const StringRef Path :
         {Task.valueOf("-o"), Task.valueOf("--output-file"),
          Task.valueOf("--create"), Task.joinedValueOf("-output=")})
      Summary.addOutput(Path, Scratch);
    if (const StringRef Path = Task.valueOf("-dependency-file");
        sys::fs::is_regular_file(Path))
      Summary.Depfile = absolutePath(Path);
  }
  return Summary;
}

} // namespace warpheat
