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

void sayUnusedTargets(ArrayRef<Job> Jobs, const ProfileFlags &Flags) {
  const bool HasDeviceCode = any_of(Jobs, std::mem_fn(&Job::isDeviceCompile));
  for (const std::string &Target : Flags.namedTargets())
    if (HasDeviceCode && none_of(Jobs, [&](const Job &Step) {
          return Step.valueOf("-target-cpu") == Target;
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
  // Some steps leave their own temporary files when they are interrupted.
  setenv("TMPDIR", Scratch.path().c_str(), /*overwrite=*/1);
  for (const Job &Step : Listing.Jobs) {
    if (Verbose)
      errs() << ' ' << quoted(Step.withAdded()) << '\n';
    if (Verbose && Step.Plugin)
      for (const std::string Text = printJob(*Step.Plugin);
           const StringRef Line : split(StringRef(Text).rtrim('\n'), '\n'))
        errs() << "#   " << Line << '\n';
    if (DryRun)
      continue;
    Expected<int> Status = Run(Step);
    if (Status && *Status != 0 && !Step.isCompile())
      say("{0} failed with exit status {1}",
          sys::path::filename(Step.Words.front()), *Status);
    if (!Status || *Status != 0)
      return Status;
  }
  return 0;
}

Error leaveOutHostCode(ArrayRef<Job> Jobs, const LaunchOptions &Options,
                       const std::string &Reason) {
  for (const Job &Step : Jobs)
    if (Options.CoversHost && Step.runsPasses() && !Step.isDeviceCompile())
      if (Error Failure = Options.noteLeftOut(
              {normalPath(Step.sourcePath()), HostSide, Reason}))
        return Failure;
  return Error::success();
}

Compiled summarize(ArrayRef<Job> Jobs, const ScratchFolder &Scratch) {
  const Job *Compile = find_if(Jobs, std::mem_fn(&Job::runsPasses));
  if (Compile == Jobs.end())
    return {};
  Compiled Made = {
      .ResourceFolder = Compile->valueOf("-resource-dir").str(),
      .HostArchitecture =
          Compile
              ->valueOf(Compile->isDeviceCompile() ? "-aux-triple" : "-triple")
              .split('-')
              .first.str()};
  for (const Job &Step : Jobs) {
    Made.HasDeviceCode |= Step.isDeviceCompile();
    if (Step.isCompile())
      Made.addSource(Step.sourcePath());
    Made.HasCodeObject |=
        Step.isHipDeviceCompile() && none_of(Jobs, [&](const Job &Host) {
          return Host.hasSameSource(Step) && !Host.isDeviceCompile();
        });
    for (const StringRef Path :
         {Step.valueOf("-o"), Step.valueOf("--output-file"),
          Step.valueOf("--create"), Step.joinedValueOf("-output=")})
      Made.addOutput(Path, Scratch);
    if (const StringRef Path = Step.valueOf("-dependency-file");
        sys::fs::is_regular_file(Path))
      Made.Depfile = absolutePath(Path);
  }
  return Made;
}

} // namespace warpheat
