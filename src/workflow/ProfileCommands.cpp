#include "workflow/ProfileCommands.h"

#include "profile/Mappings.h"
#include "profile/Merge.h"
#include "report/Show.h"
#include "report/coverage/Heat.h"
#include "report/html/Site.h"
#include "support/Messages.h"
#include "support/Outputs.h"
#include "support/Signals.h"

#include <set>

using namespace llvm;

namespace warpheat {

Error mergeIntoProfile(ArrayRef<std::string> Inputs, StringRef ProfileFolder,
                       bool SkipBad) {
  if (Error Failure = checkWritable(ProfileFolder))
    return Failure;
  Expected<Profile> Merged = merge(Inputs, SkipBad);
  if (!Merged)
    return Merged.takeError();
  deferSignals();
  if (Error Failure = writeProfile(ProfileFolder, *Merged))
    return Failure;
  if (deviceTargets(*Merged).empty())
    say("{0} has no counts for device code; build with warpheat before the "
        "compiler, and run on a GPU or with WARPHEAT_DEVICE=cpu",
        ProfileFolder);
  return Error::success();
}

Error showProfile(StringRef ProfileFolder, bool Json) {
  Expected<Profile> Contents = readProfile(ProfileFolder);
  if (!Contents)
    return Contents.takeError();
  return (Json ? printProfileAsJson : printProfile)(outs(), ProfileFolder,
                                                    *Contents);
}

Error reportProfile(StringRef ProfileFolder, StringRef Output) {
  if (Error Failure = checkSite(Output))
    return Failure;
  Expected<Profile> Contents = readProfile(ProfileFolder);
  if (!Contents)
    return Contents.takeError();
  const CoverageReport Heat = heatOf(*Contents);
  if (Heat.Files.empty())
    say("{0} has no counts by source line; for those, train with `warpheat "
        "optimize`, or put --heat or --divergence before the compiler",
        ProfileFolder);
  Heat.warnOfStaleSources();
  deferSignals();
  return writeSite(Output, Heat, &*Contents);
}

Error extractMappings(StringRef Program, StringRef Target, StringRef Output) {
  // This is how the format of `llvm-cov convert-for-testing` starts.
  constexpr OutputKind Kind = {
      "a file of coverage mappings",
      [](StringRef Bytes) { return Bytes.starts_with("llvmcovm"); }};
  if (Error Failure = checkOutput(Output, Kind))
    return Failure;
  Expected<std::vector<Mapping>> Mappings = readMappings(Program);
  if (!Mappings)
    return Mappings.takeError();
  std::set<std::string> Targets;
  for (const Mapping &Entry : *Mappings)
    Targets.insert(Entry.Target);
  if (Targets.empty())
    return failure("{0} has no device coverage mappings; build it with "
                   "warpheat before the compiler, "
                   "and -fprofile-instr-generate -fcoverage-mapping",
                   Program);
  if (Target.empty() ? Targets.size() > 1 : !Targets.contains(Target.str()))
    return failure("{0} has mappings for {1}; name one of them with --target",
                   Program, join(Targets, ", "));
  Expected<std::string> Joined = joinMappings(
      *Mappings, Target.empty() ? StringRef(*Targets.begin()) : Target);
  deferSignals();
  return Joined ? writeOutput(Output, Kind, *Joined) : Joined.takeError();
}

} // namespace warpheat
