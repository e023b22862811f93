#include "profile/KernelsFile.h"

#include "profile/Counts.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

static constexpr int64_t FormatVersion = 1;
/// LLVM's parser recurses; the format itself nests six deep.
static constexpr int MaxNesting = 256;

// NOLINTBEGIN(misc-use-internal-linkage): llvm::json finds these by lookup.
json::Value toJSON(const KernelResult &Kernel) {
  return json::Object{{"name", Kernel.Name},
                      {"launches", Kernel.Launches},
                      {"before_ns", Kernel.BeforeNs},
                      {"after_ns", Kernel.AfterNs}};
}

json::Value toJSON(const Tuning &Tuned) {
  return json::Object{{"gpu", Tuned.Gpu},
                      {"branch_weights", Tuned.BranchWeights},
                      {"reason", Tuned.Reason},
                      {"kernels", Tuned.Kernels}};
}

json::Value toJSON(const TargetEntry &Entry) {
  return json::Object{{"checksum", Entry.Checksum}, {"tuning", Entry.Tuned}};
}

bool fromJSON(const json::Value &Value, KernelResult &Kernel, json::Path Path) {
  json::ObjectMapper Fields(Value, Path);
  return Fields && Fields.map("name", Kernel.Name) &&
         Fields.map("launches", Kernel.Launches) &&
         Fields.map("before_ns", Kernel.BeforeNs) &&
         Fields.map("after_ns", Kernel.AfterNs);
}

bool fromJSON(const json::Value &Value, Tuning &Tuned, json::Path Path) {
  json::ObjectMapper Fields(Value, Path);
  return Fields && Fields.map("gpu", Tuned.Gpu) &&
         Fields.map("branch_weights", Tuned.BranchWeights) &&
         Fields.map("reason", Tuned.Reason) &&
         Fields.map("kernels", Tuned.Kernels);
}

bool fromJSON(const json::Value &Value, TargetEntry &Entry, json::Path Path) {
  json::ObjectMapper Fields(Value, Path);
  return Fields && Fields.map("checksum", Entry.Checksum) &&
         Fields.map("tuning", Entry.Tuned);
}
// NOLINTEND(misc-use-internal-linkage)

static bool nestsTooDeep(StringRef Text) {
  int Depth = 0;
  bool InString = false;
  for (size_t I = 0; I < Text.size() && Depth <= MaxNesting; ++I) {
    if (Text[I] == '"')
      InString = !InString;
    else if (InString)
      I += Text[I] == '\\' ? 1 : 0;
    else if (Text[I] == '[' || Text[I] == '{')
      ++Depth;
    else if (Text[I] == ']' || Text[I] == '}')
      --Depth;
  }
  return Depth > MaxNesting;
}

Expected<KernelsFile> parseKernelsFile(StringRef Path, StringRef Text) {
  auto Damaged = [&](const std::string &Cause) {
    return failure("{0} is damaged ({1}); restore it, or train again", Path,
                   Cause);
  };
  Text.consume_front("\xEF\xBB\xBF");
  if (nestsTooDeep(Text))
    return Damaged(formatv("it nests more than {0} deep", MaxNesting));
  Expected<json::Value> Root = json::parse(Text);
  if (!Root)
    return Damaged(toString(Root.takeError()));

  json::Path::Root Where;
  json::ObjectMapper Fields(*Root, Where);
  int64_t Version = 0;
  if (!Fields || !Fields.map("version", Version))
    return Damaged(toString(Where.getError()));
  if (Version != FormatVersion)
    return failure(
        "{0} has format version {1}, and this Warpheat reads version "
        "{2}; upgrade Warpheat, or train again",
        Path, Version, FormatVersion);
  KernelsFile Targets;
  if (!Fields.map("targets", Targets))
    return Damaged(toString(Where.getError()));
  for (const std::string &Target : make_first_range(Targets))
    if (targetOfFile(Target) != Target)
      return Damaged("'" + Target + "' is not a target");
  return Targets;
}

std::string printKernelsFile(const KernelsFile &Targets) {
  json::Object Entries;
  for (const auto &[Target, Entry] : Targets)
    Entries[Target] = Entry;
  return formatv("{0:2}\n",
                 json::Value(json::Object{{"version", FormatVersion},
                                          {"targets", std::move(Entries)}}));
}

} // namespace warpheat
