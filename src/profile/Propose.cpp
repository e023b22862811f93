// A candidate is a tier, which says what to assume, with some choices.
//
// The tiers "size1" to "size8" assume every value that stayed the same in one
// class of launches. The general tier, "any-size", assumes only what is likely
// to hold at any problem size: the block size, that sizes are neither negative
// nor huge, and how pointers are aligned and allocated. Three tiers lie
// between. "multiples" also assumes that sizes divide by 4. "settings" assumes
// the values that do not look like sizes, and "flags" only those that steer the
// kernel. No choice wins everywhere, so each that suits the launch is proposed,
// and timing decides.

#include "profile/Propose.h"

#include "support/RegionName.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace warpheat {

static constexpr size_t MaxKernels = 64;
static constexpr size_t MaxSizes = 8;
/// A size gets a tier only if it has these shares of its kernel's time, and of
/// all kernels' time.
static constexpr double MinSizeShare = 0.03;
static constexpr double MinSizeShareOfAll = 0.005;
/// Launches are grouped more coarsely until the size tiers cover this share of
/// the kernel's time.
static constexpr double MinCoverage = 0.9;
/// The sum of two numbers below this fits an int.
static constexpr int64_t SmallLimit = int64_t{1} << 30;
/// A larger integer is likely an address or a seed, and new in each run.
static constexpr int64_t StableLimit = int64_t{1} << 40;
/// The number of floats in the widest load.
static constexpr unsigned VectorWidth = 4;

/// Fewer threads than this leave most of a large GPU idle.
static constexpr uint64_t FewThreads = 1 << 16;
/// For a kernel this short, the cost of a guard's buffer checks matters.
static constexpr uint64_t ShortNs = 10000;
static constexpr unsigned WarpThreads = 32;

static constexpr StringLiteral MultiplesTier = "multiples";
static constexpr StringLiteral FlagsTier = "flags";
static constexpr StringLiteral SettingsTier = "settings";

static constexpr unsigned MaxGroups = 4;
static constexpr StringLiteral DroppedGroupsPrefix = "+fewer-facts-";

namespace {

enum class LaunchSize : uint8_t { Any, FewThreads, ManyThreads, Short };

struct ChoiceSet {
  Choices Chosen;
  LaunchSize Launches = LaunchSize::Any;
};

} // namespace

/// The likeliest winners come first, since only the first few are built for a
/// large kernel.
static constexpr ChoiceSet FirstChoices[] = {
    {{}},
    {{.Threads = 128, .Work = 4}, LaunchSize::ManyThreads},
    {{.ByRange = true}},
    {{.Threads = 128, .Work = 4, .ByRange = true}, LaunchSize::ManyThreads},
    {{.Unroll = true, .Deep = true}},
    {{.Blocks = 4}, LaunchSize::ManyThreads},
    {{.Weights = true}},
    {{.Registers = 64}},
    {{.PromoteCalls = true}},
    {{.Inline = true}},
    {{.Threads = 128, .Work = 2}},
    {{.Threads = 128, .Work = VectorWidth, .Adjacent = true},
     LaunchSize::ManyThreads},
    {{.Threads = 8, .Unroll = true, .Deep = true}, LaunchSize::FewThreads},
    {{.Threads = 32, .Unroll = true, .Deep = true}, LaunchSize::FewThreads},
    {{.Unroll = true, .Deep = true, .Flatten = true}, LaunchSize::FewThreads},
    {{.Unroll = true, .Flatten = true, .Registers = 128},
     LaunchSize::FewThreads},
    {{.Blocks = 8}, LaunchSize::ManyThreads},
    {{.Weights = true, .Unroll = true}},
    {{.Unroll = true, .Registers = 64}},
    {{.MayOverlap = true}, LaunchSize::Short},
    {{.Threads = 64}},
    {{.Threads = 256}, LaunchSize::ManyThreads},
    {{.Threads = 128, .Work = 8}, LaunchSize::ManyThreads},
    {{.Blocks = 2}, LaunchSize::ManyThreads},
    {{.Threads = 128, .Work = 4, .Weights = true}, LaunchSize::ManyThreads},
    {{.Registers = 128}},
    {{.Registers = 32}, LaunchSize::ManyThreads},
    {{.Threads = 128, .Work = 2, .ByRange = true}},
    {{.Threads = 128, .Work = VectorWidth, .Adjacent = true, .ByRange = true},
     LaunchSize::ManyThreads},
    {{.Unroll = true, .Deep = true, .ByRange = true}},
    {{.SplitArrays = true}},
    {{.Memory = MemoryFlags}},
    {{.Memory = MemoryCounts}},
    {{.Memory = MemoryValues}},
};

/// Returns true if choices for \p Launches fit \p Class. All choices fit
/// launches that were not timed.
static bool suits(LaunchSize Launches, const LaunchClass &Class) {
  if (Launches == LaunchSize::Any || Class.Nanoseconds == 0)
    return true;
  if (Launches == LaunchSize::Short)
    return Class.Nanoseconds < ShortNs * Class.Launches;
  // Near the border, either may win.
  return Launches == LaunchSize::FewThreads
             ? Class.Threads < 2 * FewThreads * Class.Launches
             : Class.Threads >= FewThreads / 2 * Class.Launches;
}

static double weight(const LaunchClass &Class, bool Timed) {
  return static_cast<double>(Timed ? Class.Nanoseconds : Class.Threads);
}

static double weight(ArrayRef<LaunchClass> Classes, bool Timed) {
  double Sum = 0;
  for (const LaunchClass &Class : Classes)
    Sum += weight(Class, Timed);
  return Sum;
}

/// Joins the classes that agree in the fields that \p IsCompared selects, and
/// returns the groups, heaviest first.
static std::vector<LaunchClass>
group(ArrayRef<LaunchClass> Classes, bool Timed,
      function_ref<bool(StringRef)> IsCompared) {
  std::vector<LaunchClass> Groups;
  for (const LaunchClass &Class : Classes) {
    const auto Alike = find_if(Groups, [&](const LaunchClass &Group) {
      return areAlike(Group, Class, IsCompared);
    });
    if (Alike == Groups.end())
      Groups.push_back(Class);
    else
      Alike->join(Class);
  }
  sort(Groups, [&](const LaunchClass &A, const LaunchClass &B) {
    return weight(A, Timed) > weight(B, Timed);
  });
  return Groups;
}

static std::vector<LaunchClass> findSizes(ArrayRef<LaunchClass> Classes,
                                          double ProgramNs) {
  const bool Timed = ProgramNs > 0;
  const double Total = weight(Classes, Timed);
  std::vector<LaunchClass> Sizes;
  for (const auto IsCompared :
       {+[](StringRef) { return true; }, &isShapeField, &isBlockField}) {
    Sizes = group(Classes, Timed, IsCompared);
    Sizes.resize(std::min(Sizes.size(), MaxSizes));
    erase_if(Sizes, [&](const LaunchClass &Size) {
      return weight(Size, Timed) <
             std::max(MinSizeShare * Total, MinSizeShareOfAll * ProgramNs);
    });
    if (weight(Sizes, Timed) >= MinCoverage * Total)
      break;
  }
  return Sizes;
}

static void assumePointer(Candidate &Result, const std::string &Name,
                          const FieldFacts &Seen) {
  if (Seen.Max == 0)
    Result.Values[Name] = {0, 0};
  else if (Seen.Multiple == 16)
    Result.Values[Name] = {.Multiple = Seen.Multiple};
  if (Seen.Min != 0 && !Seen.Loose)
    Result.Buffers[Name] = {Seen.Shares, Seen.Follows};
}

/// Returns the block size, or zero if it was not always the same.
static int64_t threadsPerBlock(const LaunchClass &Class) {
  int64_t Threads = 1;
  for (const auto &[Name, Seen] : Class.Fields)
    if (isBlockField(Name))
      Threads *= Seen.isExact() && Seen.Min <= MaxBlockThreads
                     ? std::max<int64_t>(Seen.Min, 0)
                     : 0;
  return Threads;
}

/// Returns true if the field does not look like a problem size. A grid is
/// usually computed from the sizes, and so is no larger than they are.
static bool isSetting(StringRef Name, const LaunchClass &Class) {
  if (isShapeField(Name))
    return false;
  return !Name.contains(":i") ||
         any_of(ArrayRef(ShapeFields).take_front(3), [&](const char *Axis) {
           const auto Grid = Class.Fields.find(Axis);
           return Grid != Class.Fields.end() &&
                  Class.Fields.at(Name.str()).Max < Grid->second.Max;
         });
}

/// Returns the range of grid widths for the guard to allow. A launch shape that
/// won could lose badly on a far smaller or far larger grid.
static Range widthsFor(const Choices &Chosen, const Range &Seen,
                       int64_t Limit) {
  const bool WastesLanes = Chosen.Threads != 0 && Chosen.Threads < WarpThreads;
  return {Chosen.Work * Chosen.Blocks > 1 ? std::max<int64_t>(Seen.Min / 8, 1)
                                          : 1,
          std::min(WastesLanes ? 2 * Seen.Max : Limit, Limit - 1)};
}

/// Returns a candidate that has the tier's assumptions, and no choices. An
/// OpenMP region receives every number as an integer, even a double, so a large
/// value there need not be an address or a seed.
static Candidate assume(const LaunchClass &Class, Tier Level, bool IsRegion) {
  Candidate Result;
  for (const auto &[Name, Seen] : Class.Fields) {
    if (isMemoryField(Name))
      continue;
    const bool IsInteger = StringRef(Name).contains(":i");
    const bool IsStable = !IsInteger || IsRegion ||
                          (Seen.Min > -StableLimit && Seen.Max < StableLimit);
    const bool IsFixed =
        Level == Tier::Exact ||
        ((Level == Tier::Settings || (Level == Tier::Flags && Seen.Steers)) &&
         isSetting(Name, Class));
    if (isPointerField(Name))
      assumePointer(Result, Name, Seen);
    else if (Seen.isExact() && (isBlockField(Name) || (IsFixed && IsStable)))
      Result.Values[Name] = {Seen.Min, Seen.Max};
    else if (IsInteger && Seen.Min >= 0 && Seen.Max < SmallLimit)
      Result.Values[Name] = {
          0, SmallLimit - 1,
          Level == Tier::Multiples && Seen.Multiple >= VectorWidth ? VectorWidth
                                                                   : 1};
  }
  return Result;
}

static Candidate choose(Candidate Result, const Choices &Chosen,
                        const LaunchClass &Class) {
  static_cast<Choices &>(Result) = Chosen;
  const int64_t Limit =
      SmallLimit / std::max<int64_t>(threadsPerBlock(Class), 1);
  if (const auto Width = Class.Fields.find(ShapeFields[0]);
      Width != Class.Fields.end() && Width->second.Max < Limit)
    Result.Values.try_emplace(Width->first,
                              widthsFor(Chosen, Width->second, Limit));
  for (const auto &[Name, Seen] : Class.Fields)
    if (isMemoryField(Name) && Chosen.Memory != NoMemory)
      Result.Values[Name] = {Seen.Min, Seen.Max};
    else if (isPointerField(Name) && Chosen.ByRange && Seen.Min != 0)
      Result.Buffers[Name] = {.Shares = Seen.Shares};
    else if (isPointerField(Name) && Chosen.MayOverlap && Seen.Max == 0 &&
             !Seen.Steers)
      // Unless the kernel tests the pointer, its being null only helps to tell
      // buffers apart. It may have been uninitialized, and null by chance.
      Result.Values.erase(Name);
  return Result;
}

static std::string nameOf(std::string Name, const Choices &Chosen) {
  if (Chosen.Threads != 0)
    Name += formatv("+{0}x{1}{2}", Chosen.Work, Chosen.Threads,
                    Chosen.Adjacent ? "-adjacent" : "");
  if (Chosen.Blocks != 1)
    Name += formatv("+{0}-blocks", Chosen.Blocks);
  Name += Chosen.Weights ? "+weights" : "";
  Name += Chosen.Unroll ? "+unroll" : "";
  Name += Chosen.Deep ? "-deep" : "";
  Name += Chosen.Flatten ? "+flatten" : "";
  Name += Chosen.SplitArrays ? "+split-arrays" : "";
  Name += Chosen.Inline ? "+inline" : "";
  Name += Chosen.PromoteCalls ? "+direct-calls" : "";
  Name += Chosen.MayOverlap ? "+may-overlap" : "";
  Name += Chosen.ByRange ? "+by-range" : "";
  if (Chosen.Registers != 0)
    Name += formatv("+{0}-registers", Chosen.Registers);
  constexpr const char *MemoryNames[] = {"", "+memory-flags", "+memory-counts",
                                         "+memory-values"};
  return Name + MemoryNames[Chosen.Memory];
}

Proposer::Proposer(ArrayRef<LaunchClass> Classes, double ProgramNs,
                   bool IsRegion)
    : IsRegion(IsRegion) {
  if (ProgramNs > 0)
    Share = weight(Classes, /*Timed=*/true) / ProgramNs;
  for (LaunchClass &Size : findSizes(Classes, ProgramNs))
    Tiers.push_back({formatv("size{0}", Tiers.size() + 1), std::move(Size)});
  const LaunchClass Common =
      group(Classes, ProgramNs > 0, isBlockField).front();
  std::vector<std::map<std::string, Range>> EarlierValues;
  for (const StringRef Name :
       {GeneralTier, SettingsTier, FlagsTier, MultiplesTier})
    if (auto Values = assume(Common, kindOfTier(Name), IsRegion).Values;
        !is_contained(EarlierValues, Values)) {
      EarlierValues.push_back(std::move(Values));
      Tiers.push_back({Name.str(), Common});
    }
}

const Proposer::TierFacts &Proposer::factsOf(StringRef TierName) const {
  return *find_if(
      Tiers, [&](const TierFacts &Other) { return Other.Name == TierName; });
}

/// Returns the arguments whose exact values \p Result assumes.
static std::vector<std::string> exactArguments(const Candidate &Result) {
  std::vector<std::string> Names;
  for (const auto &[Name, Values] : Result.Values)
    if (Values.isExact() && !isShapeField(Name) && !isPointerField(Name))
      Names.push_back(Name);
  return Names;
}

unsigned Proposer::numGroups(StringRef TierName) const {
  return std::min<unsigned>(
      exactArguments(
          assume(factsOf(TierName).Class, kindOfTier(TierName), IsRegion))
          .size(),
      MaxGroups);
}

std::optional<Candidate> Proposer::make(StringRef TierName,
                                        const Choices &Chosen,
                                        unsigned DroppedGroups) const {
  const LaunchClass &Class = factsOf(TierName).Class;
  const bool KeepsShape = Chosen.Work == 1 && Chosen.Threads != 0 &&
                          Chosen.Threads == threadsPerBlock(Class);
  // If every pointer starts an allocation, ranges cannot separate more buffers.
  const bool NeedsNoRanges =
      Chosen.ByRange &&
      (Chosen.MayOverlap || none_of(make_second_range(Class.Fields),
                                    std::mem_fn(&FieldFacts::Loose)));
  if (KeepsShape || NeedsNoRanges || (IsRegion && !Chosen.suitsRegions()) ||
      (Chosen.Memory != NoMemory &&
       none_of(make_first_range(Class.Fields), isMemoryField)))
    return std::nullopt;

  Candidate Result = assume(Class, kindOfTier(TierName), IsRegion);
  const Candidate General = assume(Class, Tier::General, IsRegion);
  const std::vector<std::string> Exact = exactArguments(Result);
  const size_t NumGroups = std::min<size_t>(Exact.size(), MaxGroups);
  for (const auto &[Index, Name] : enumerate(Exact))
    if ((DroppedGroups >> (Index * NumGroups / Exact.size())) & 1) {
      Result.Values.erase(Name);
      if (const auto Wider = General.Values.find(Name);
          Wider != General.Values.end())
        Result.Values.insert(*Wider);
    }
  Result = choose(std::move(Result), Chosen, Class);
  if (!Result.fault().empty())
    return std::nullopt;
  Result.Name = nameOf(TierName.str(), Chosen);
  if (Chosen.needsCounts())
    Result.SiteCounts = SiteCounts;
  if (DroppedGroups != 0)
    Result.Name += formatv("{0}{1}", DroppedGroupsPrefix, DroppedGroups);
  return Result;
}

Candidate Proposer::counting() const {
  // More counting threads would only contend for the counters.
  constexpr uint64_t SampledThreads = 256;
  const LaunchClass &Class = factsOf(GeneralTier).Class;
  Candidate Result = choose(assume(Class, Tier::General, IsRegion), {}, Class);
  Result.Name = abi::CountingName;
  Result.CountsEvery = std::clamp<uint64_t>(
      Class.Threads / std::max<uint64_t>(Class.Launches, 1) / SampledThreads, 1,
      UINT32_MAX);
  return Result;
}

unsigned droppedGroups(StringRef CandidateName) {
  unsigned Groups = 0;
  to_integer(CandidateName.split(DroppedGroupsPrefix).second, Groups);
  return Groups;
}

std::vector<Candidate> Proposer::fixedCandidates() const {
  std::vector<Candidate> Proposed;
  for (const auto &[Chosen, Launches] : FirstChoices) {
    // The "multiples" tier helps only choices that can use vector loads.
    const bool LoadsWide =
        Chosen == Choices() || Chosen.Adjacent ||
        (Chosen.Deep && !Chosen.Flatten && Chosen.Threads == 0);
    for (const auto &[Name, Class] : Tiers)
      if (suits(Launches, Class) && (LoadsWide || Name != MultiplesTier))
        if (std::optional<Candidate> Result = make(Name, Chosen))
          Proposed.push_back(std::move(*Result));
  }
  return Proposed;
}

Tier kindOfTier(StringRef CandidateName) {
  return StringSwitch<Tier>(tierOf(CandidateName))
      .Case(GeneralTier, Tier::General)
      .Case(MultiplesTier, Tier::Multiples)
      .Case(FlagsTier, Tier::Flags)
      .Case(SettingsTier, Tier::Settings)
      .Default(Tier::Exact);
}

std::map<std::string, Proposer> proposersFor(const LaunchFacts &Facts) {
  double Time = 0;
  for (const auto &Classes : make_second_range(Facts))
    Time += weight(Classes, /*Timed=*/true);
  const bool Timed = Time > 0;

  std::vector<std::pair<double, std::string>> Hot;
  for (const auto &[Kernel, Classes] : Facts)
    if (const double Weight = weight(Classes, Timed);
        Weight > 0 && Weight >= MinKernelShare * Time)
      Hot.emplace_back(-Weight, Kernel);
  sort(Hot);
  std::map<std::string, Proposer> Proposers;
  for (const auto &[Weight, Kernel] : ArrayRef(Hot).take_front(MaxKernels))
    Proposers.try_emplace(Kernel, Facts.at(Kernel), Time, isRegion(Kernel));
  return Proposers;
}

Candidates propose(const LaunchFacts &Facts) {
  Candidates Proposed;
  for (const auto &[Kernel, KernelProposer] : proposersFor(Facts))
    Proposed[Kernel] = KernelProposer.fixedCandidates();
  return Proposed;
}

} // namespace warpheat
