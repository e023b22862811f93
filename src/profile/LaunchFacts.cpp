#include "profile/LaunchFacts.h"

#include "abi/Launches.h"
#include "support/Messages.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat {

/// This is twice what one run keeps, so that the classes of a few different
/// runs stay separate.
static constexpr size_t MaxClasses = 16;

static void unite(std::vector<std::string> &Into, ArrayRef<std::string> Added) {
  append_range(Into, Added);
  sort(Into);
  Into.erase(unique(Into), Into.end());
}

void LaunchClass::join(const LaunchClass &Other) {
  Launches = SaturatingAdd(Launches, Other.Launches);
  Threads = SaturatingAdd(Threads, Other.Threads);
  Nanoseconds = SaturatingAdd(Nanoseconds, Other.Nanoseconds);
  std::erase_if(Fields, [&](const auto &Field) {
    return !Other.Fields.contains(Field.first);
  });
  for (auto &[Name, Facts] : Fields) {
    const FieldFacts &Added = Other.Fields.at(Name);
    Facts.Min = std::min(Facts.Min, Added.Min);
    Facts.Max = std::max(Facts.Max, Added.Max);
    Facts.Multiple = std::min(Facts.Multiple, Added.Multiple);
    Facts.Loose |= Added.Loose;
    Facts.Steers |= Added.Steers;
    unite(Facts.Shares, Added.Shares);
    unite(Facts.Follows, Added.Follows);
  }
}

bool areAlike(const LaunchClass &A, const LaunchClass &B,
              function_ref<bool(StringRef)> IsCompared) {
  return all_of(A.Fields, [&](const auto &Field) {
    const auto Other = B.Fields.find(Field.first);
    return !IsCompared(Field.first) || Other == B.Fields.end() ||
           (Field.second.Min == Other->second.Min &&
            Field.second.Max == Other->second.Max);
  });
}

static bool joinToAlike(std::vector<LaunchClass> &Classes,
                        const LaunchClass &Added,
                        function_ref<bool(StringRef)> IsCompared) {
  for (LaunchClass &Class : reverse(Classes)) {
    if (areAlike(Class, Added, IsCompared)) {
      Class.join(Added);
      return true;
    }
  }
  return false;
}

static void putHeaviestFirst(std::vector<LaunchClass> &Classes) {
  sort(Classes, [](const LaunchClass &A, const LaunchClass &B) {
    return A.Threads > B.Threads;
  });
}

void addClass(std::vector<LaunchClass> &Classes, const LaunchClass &Added) {
  if (!joinToAlike(Classes, Added, [](StringRef) { return true; }))
    Classes.push_back(Added);
  putHeaviestFirst(Classes);
  if (Classes.size() <= MaxClasses)
    return;
  const LaunchClass Lightest = std::move(Classes.back());
  Classes.pop_back();
  if (!joinToAlike(Classes, Lightest, isShapeField) &&
      !joinToAlike(Classes, Lightest, isBlockField))
    Classes.back().join(Lightest);
  putHeaviestFirst(Classes);
}

namespace {

struct LaunchesLine : LaunchClass {
  unsigned Version = 0;
  std::string Kernel;

  StringLiteral fault() const {
    if (Version != abi::LaunchesVersion)
      return "another version of Warpheat wrote it";
    return "";
  }
  void members(auto &Map) {
    Map("version", Version);
    if (Version != abi::LaunchesVersion)
      return;
    Map("kernel", Kernel);
    LaunchClass::members(Map);
  }
};

} // namespace

Error addLaunchesFile(LaunchFacts &Facts, StringRef Path, StringRef Text) {
  unsigned LineNumber = 0;
  for (const StringRef Row : split(Text, '\n')) {
    ++LineNumber;
    if (Row.trim().empty())
      continue;
    Expected<LaunchesLine> Parsed = parseJsonAs<LaunchesLine>(Row);
    if (!Parsed)
      return failure("cannot read line {0} of {1} ({2}); remove that file, and "
                     "train again",
                     LineNumber, Path, toString(Parsed.takeError()));
    addClass(Facts[Parsed->Kernel], *Parsed);
  }
  return Error::success();
}

void addTime(std::vector<LaunchClass> &Classes, ArrayRef<int64_t> Shape,
             uint64_t Nanoseconds) {
  auto FitsShape = [&](const LaunchClass &Class) {
    return all_of(zip(ShapeFields, Shape), [&](const auto &Pair) {
      const auto &[Name, Size] = Pair;
      const auto Seen = Class.Fields.find(Name);
      return Seen != Class.Fields.end() && Seen->second.Min <= Size &&
             Size <= Seen->second.Max;
    });
  };
  double Launches = 0;
  for (const LaunchClass &Class : make_filter_range(Classes, FitsShape))
    Launches += static_cast<double>(Class.Launches);
  for (LaunchClass &Class : make_filter_range(Classes, FitsShape))
    Class.Nanoseconds +=
        static_cast<uint64_t>(static_cast<double>(Nanoseconds) *
                              static_cast<double>(Class.Launches) / Launches);
}

} // namespace warpheat
