#include "profile/KernelsFile.h"

#include "profile/Counts.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

static constexpr int64_t FormatVersion = 1;

Expected<KernelsFile> parseKernelsFile(StringRef Path, StringRef Text) {
  auto Damaged = [&](const std::string &Cause) {
    return failure("{0} is damaged ({1}); restore it, or train again", Path,
                   Cause);
  };
  Expected<json::Value> Root = parseJson(Text);
  if (!Root)
    return Damaged(toString(Root.takeError()));

  json::Path::Root ErrorPath;
  json::ObjectMapper Fields(*Root, ErrorPath);
  int64_t Version = 0;
  if (!Fields || !Fields.map("version", Version))
    return Damaged(toString(ErrorPath.getError()));
  if (Version != FormatVersion)
    return failure(
        "{0} has format version {1}, and this Warpheat reads version "
        "{2}; upgrade Warpheat, or train again",
        Path, Version, FormatVersion);
  KernelsFile Targets;
  if (!Fields.map("targets", Targets))
    return Damaged(toString(ErrorPath.getError()));
  for (const std::string &Target : make_first_range(Targets))
    if (targetOfFile(Target) != Target)
      return Damaged("'" + Target + "' is not a target");
  return Targets;
}

std::string printKernelsFile(const KernelsFile &Targets) {
  return formatv("{0:2}\n",
                 json::Value(json::Object{{"version", FormatVersion},
                                          {"targets", asJson(Targets)}}));
}

} // namespace warpheat
