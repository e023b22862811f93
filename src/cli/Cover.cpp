#include "cli/Cover.h"

#include "profile/Mappings.h"
#include "report/Coverage.h"
#include "support/Messages.h"
#include "tune/Gpu.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral CoverageBuild = "coverage";

static Error chooseDevice(std::string &Device) {
  if (Device == "cpu")
    return Error::success();
  Error Missing = findGpus().takeError();
  if (!Missing || Device == "gpu")
    return Missing;
  say("using the CPU device, since there is {0}", toString(std::move(Missing)));
  Device = "cpu";
  return Error::success();
}

/// LLVM's reader takes only files.
static Error printTarget(StringRef Target, ArrayRef<Mapping> Mappings,
                         const Profile &Counted, const ScratchFolder &Scratch) {
  std::vector<std::string> Paths;
  for (const Mapping &Entry : Mappings)
    if (Entry.Target == Target)
      if (Error Failure = writeFile(Paths.emplace_back(Scratch.file(
                                        utostr(Paths.size()) + ".covmap")),
                                    Entry.Bytes))
        return Failure;
  std::optional<std::string> Counts;
  if (const auto Found = Counted.find(Target); Found != Counted.end())
    if (Error Failure = writeFile(Counts.emplace(Scratch.file("counts")),
                                  Found->second.Counts))
      return Failure;

  auto Coverage = coverage::CoverageMapping::load(
      to_vector_of<StringRef>(Paths), Counts, *vfs::getRealFileSystem());
  if (!Coverage)
    return Coverage.takeError();
  printCoverage(outs(), **Coverage);
  return Error::success();
}

static Error report(const Subject &Given, const Training &Runs, bool Failed,
                    const ScratchFolder &Scratch) {
  // Only now, since the run may have compiled more.
  std::vector<Mapping> Mappings;
  if (Error Failure = Runs.Program->mappings().moveInto(Mappings))
    return Failure;
  Expected<Profile> Counted = Runs.counts();
  if (!Counted)
    return Counted.takeError();
  std::vector<std::string> Targets = deviceTargets(*Counted);
  erase_if(Targets, [&](StringRef Target) {
    return none_of(Mappings,
                   [&](const Mapping &M) { return M.Target == Target; });
  });
  // Zeros would say that nothing ran.
  if (Targets.empty() && Failed)
    return failure("no device counts were saved, so there is no table");
  if (Targets.empty()) {
    say("the run left no device counts; it must launch kernels of {0}, and "
        "exit normally",
        Given.Build.Program);
    Targets.push_back(Mappings.front().Target);
  }
  for (const std::string &Target : Targets) {
    outs() << formatv("\nDevice code for {0}, run on {1}:\n", Target,
                      Given.Build.onCpu() ? "the CPU device" : "a GPU");
    if (Error Failure = printTarget(Target, Mappings, *Counted, Scratch))
      return Failure;
  }
  outs().flush();
  return Error::success();
}

static Error buildAndReport(const Subject &Given, Training &Runs,
                            const ScratchFolder &Scratch) {
  say("[1/2] building with counters");
  if (Error Failure = Runs.Program->make(
          CoverageBuild, {.Flags = {"-fprofile-instr-generate-gpu",
                                    "-Xarch_device", "-fcoverage-mapping"}}))
    return Failure;
  Expected<std::vector<Mapping>> Mappings = Runs.Program->mappings();
  if (!Mappings)
    return Mappings.takeError();
  if (Mappings->empty())
    return failure("{0} has no device code to cover; the command must compile "
                   "the kernels' source",
                   Given.Build.Program);
  say("[2/2] running");
  Error RunFailure = Runs.runCounting(CoverageBuild);
  if (!RunFailure && Runs.lostCounts())
    RunFailure = failure("some device code ran without being counted");
  const bool Failed = static_cast<bool>(RunFailure);
  return joinErrors(std::move(RunFailure),
                    report(Given, Runs, Failed, Scratch));
}

Error cover(Subject Given) {
  if (Error Failure = chooseDevice(Given.Build.Device))
    return Failure;
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  stopCleanlyOnSignals();
  Training Runs(Given, *Scratch);
  Error Failure = buildAndReport(Given, Runs, *Scratch);
  return joinErrors(std::move(Failure), Runs.Program->undo());
}

} // namespace warpheat
