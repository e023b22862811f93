#include "launcher/UseProfile.h"

#include "launcher/Instrument.h"
#include "profile/Counts.h"
#include "profile/Profile.h"
#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;

namespace warpheat {

/// A lone .profdata is for the target in its name, or else for any.
static Expected<Profile> readEither(StringRef Path, StringRef Target) {
  if (sys::fs::is_directory(Path))
    return readProfile(Path);
  const StringRef Folder = sys::path::parent_path(Path);
  if (Path == countsPath(Folder, HostTarget) && isProfile(Folder))
    return failure("{0} holds only host counts; name the folder that it is in",
                   Path);
  Expected<std::string> Bytes = readFile(Path);
  if (!Bytes)
    return Bytes.takeError();
  const StringRef Named = targetOfFile(Path);
  return Profile{{(Named == HostTarget ? Target : Named).str(),
                  {std::move(*Bytes), std::nullopt}}};
}

static std::string describeMissing(StringRef Path, StringRef Target,
                                   const Profile &Contents) {
  const std::vector<std::string> Others = deviceTargets(Contents);
  if (Others.empty())
    return formatv("{0} has no counts for device code; train on a GPU, or put "
                   "the flag behind -Xarch_host",
                   Path);
  return formatv(
      "{0} has no counts for {1} (it has {2}); train on that GPU, or "
      "build with --offload-arch={3}",
      Path, Target, join(Others, ", "), Others.front());
}

static Error addBranchWeights(Job &Compile, StringRef Path, StringRef Bytes) {
  Expected<Counts> Read =
      readCounts(Path, Bytes, [](NamedInstrProfRecord &) {});
  if (!Read)
    return Read.takeError();
  if (!Read->Indexed)
    return failure("{0} is a raw file; `warpheat merge` makes a profile of it",
                   Path);

  Compile.Added.push_back(("-fprofile-instrument-use-path=" + Path).str());
  // Control height reduction copies barriers into both sides of a divergent
  // branch, which is a miscompile.
  Compile.Added.insert(Compile.Added.end(), {"-mllvm", "-disable-chr"});
  if (Read->fromFrontEnd()) {
    // Clang itself says how many functions no longer match.
    Compile.Added.insert(Compile.Added.end(),
                         {"-fprofile-instrument-use=clang",
                          "-Wno-error=profile-instr-out-of-date",
                          "-Wno-error=profile-instr-missing",
                          "-Wno-error=profile-instr-unprofiled"});
  } else {
    Compile.Added.insert(Compile.Added.end(), {"-fprofile-instrument-use=llvm",
                                               "-Wno-error=backend-plugin"});
    addPlugin(Compile, {"-no-pgo-warn-mismatch",
                        ("-warpheat-used-profile=" + Path).str()});
  }
  return Error::success();
}

Error useProfiles(MutableArrayRef<Job> Jobs, const ProfileFlags &Flags) {
  std::set<std::string> Missing;
  bool AnyFound = false;
  for (Job &Compile :
       make_filter_range(Jobs, std::mem_fn(&Job::isDeviceCompile))) {
    const StringRef Target = Compile.valueOf("-target-cpu");
    const std::string &Path = Flags.deviceMode(Target).Use;
    if (Path.empty())
      continue;
    Expected<Profile> Contents = readEither(Path, Target);
    if (!Contents)
      return Contents.takeError();
    const auto Found = Contents->find(Target);
    if (Found == Contents->end()) {
      Missing.insert(describeMissing(Path, Target, *Contents));
      continue;
    }

    AnyFound = true;
    const auto &[Bytes, Tuned] = Found->second;
    if (Tuned && !Tuned->BranchWeights)
      continue;
    if (Error Failure = addBranchWeights(
            Compile, isProfile(Path) ? countsPath(Path, Target) : Path, Bytes))
      return Failure;
  }

  if (!AnyFound && !Missing.empty())
    return createStringError(*Missing.begin());
  for (const std::string &Message : Missing)
    say("{0}", Message);
  return Error::success();
}

} // namespace warpheat
