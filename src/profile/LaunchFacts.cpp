#include "profile/LaunchFacts.h"

#include "abi/Launches.h"
#include "support/Messages.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat {

/// Twice what one run keeps, so that a few different runs stay apart.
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
  for (auto &[Name, Own] : Fields) {
    const FieldFacts &Added = Other.Fields.at(Name);
    Own.Min = std::min(Own.Min, Added.Min);
    Own.Max = std::max(Own.Max, Added.Max);
    Own.Multiple = std::min(Own.Multiple, Added.Multiple);
    Own.Loose |= Added.Loose;
    Own.Steers |= Added.Steers;
    unite(Own.Shares, Added.Shares);
    unite(Own.Follows, Added.Follows);
  }
}

bool areAlike(const LaunchClass &A, const LaunchClass &B,
              function_ref<bool(StringRef)> Counts) {
  return all_of(A.Fields, [&](const auto &Field) {
    const auto Other = B.Fields.find(Field.first);
    return !Counts(Field.first) || Other == B.Fields.end() ||
           (Field.second.Min == Other->second.Min &&
            Field.second.Max == Other->second.Max);
  });
}

static bool joinToAlike(std::vector<LaunchClass> &Classes,
                        const LaunchClass &Added,
                        function_ref<bool(StringRef)> Counts) {
  for (LaunchClass &Class : reverse(Classes)) {
    if (areAlike(Class, Added, Counts)) {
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

struct Line : LaunchClass {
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
  unsigned Number = 0;
  for (const StringRef Row : split(Text, '\n')) {
    ++Number;
    if (Row.trim().empty())
      continue;
    Expected<Line> Read = parseJsonAs<Line>(Row);
    if (!Read)
      return failure("cannot read line {0} of {1} ({2}); remove that file, and "
                     "train again",
                     Number, Path, toString(Read.takeError()));
    addClass(Facts[Read->Kernel], *Read);
  }
  return Error::success();
}

void addTime(std::vector<LaunchClass> &Classes, ArrayRef<int64_t> Shape,
             uint64_t Nanoseconds) {
  auto Allows = [&](const LaunchClass &Class) {
    return all_of(zip(ShapeFields, Shape), [&](const auto &Pair) {
      const auto &[Name, Size] = Pair;
      const auto Seen = Class.Fields.find(Name);
      return Seen != Class.Fields.end() && Seen->second.Min <= Size &&
             Size <= Seen->second.Max;
    });
  };
  double Launches = 0;
  for (const LaunchClass &Class : make_filter_range(Classes, Allows))
    Launches += static_cast<double>(Class.Launches);
  for (LaunchClass &Class : make_filter_range(Classes, Allows))
    Class.Nanoseconds +=
        static_cast<uint64_t>(static_cast<double>(Nanoseconds) *
                              static_cast<double>(Class.Launches) / Launches);
}

} // namespace warpheat
