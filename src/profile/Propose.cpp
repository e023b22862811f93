// A candidate is a tier, which says what to assume, with some choices.
//
// The tiers "size1" to "size3" assume every value that stayed the same in one
// kind of launch. The general tier assumes only what is likely to hold at any
// problem size: the block, that sizes are neither negative nor huge, and where
// pointers lie. No choice wins everywhere, so each is offered in each tier, and
// the clock decides.

#include "profile/Propose.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace warpheat {

/// A kernel with less of the time cannot repay the runs that tune it.
static constexpr double MinKernelShare = 0.01;
static constexpr size_t MaxKernels = 64;
static constexpr size_t MaxSizes = 3;
static constexpr double MinSizeShare = 0.1;
/// Sizes are told apart less finely until they hold this much of the time.
static constexpr double WantedCoverage = 0.9;
/// The sum of two numbers below this fits an int.
static constexpr int64_t SmallLimit = int64_t{1} << 30;
/// A larger integer is likely an address or a seed, and new in each run.
static constexpr int64_t StableLimit = int64_t{1} << 40;
/// Elements in the widest load of floats.
static constexpr unsigned VectorWidth = 4;

static constexpr Choices Offered[] = {
    {},
    {.Threads = 128, .Work = 4},
    {.Threads = 128, .Work = 2},
    {.Inline = true},
    {.Blocks = 4},
    {.Blocks = 2},
    {.Weights = true},
    {.PromoteCalls = true},
    {.Threads = 128, .Work = VectorWidth, .Adjacent = true},
    {.Threads = 64},
    {.Threads = 256},
    {.Threads = 128, .Work = 8},
    {.Unroll = true},
    {.Weights = true, .Unroll = true},
    {.Registers = 32},
    {.Registers = 64},
    {.Registers = 128},
};

static double weight(const LaunchClass &Class, bool Timed) {
  return static_cast<double>(Timed ? Class.Nanoseconds : Class.Threads);
}

static double weight(ArrayRef<LaunchClass> Classes, bool Timed) {
  double Sum = 0;
  for (const LaunchClass &Class : Classes)
    Sum += weight(Class, Timed);
  return Sum;
}

/// Joins the classes that are alike in the fields that count; heaviest first.
static std::vector<LaunchClass> group(ArrayRef<LaunchClass> Classes, bool Timed,
                                      function_ref<bool(StringRef)> Counts) {
  std::vector<LaunchClass> Groups;
  for (const LaunchClass &Class : Classes) {
    const auto Alike = find_if(Groups, [&](const LaunchClass &Group) {
      return areAlike(Group, Class, Counts);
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
                                          bool Timed) {
  const double Total = weight(Classes, Timed);
  std::vector<LaunchClass> Sizes;
  for (const auto Counts :
       {+[](StringRef) { return true; }, &isShapeField, &isBlockField}) {
    Sizes = group(Classes, Timed, Counts);
    Sizes.resize(std::min(Sizes.size(), MaxSizes));
    erase_if(Sizes, [&](const LaunchClass &Size) {
      return weight(Size, Timed) < MinSizeShare * Total;
    });
    if (weight(Sizes, Timed) >= WantedCoverage * Total)
      break;
  }
  return Sizes;
}

static void assumePointer(Candidate &Made, const std::string &Name,
                          const FieldFacts &Seen) {
  if (Seen.Max == 0)
    Made.Values[Name] = {0, 0};
  else if (Seen.Multiple == 16)
    Made.Values[Name] = {.Multiple = Seen.Multiple};
  if (Seen.Min != 0 && !Seen.Loose)
    Made.Buffers[Name] = {Seen.Shares, Seen.Follows};
}

/// Zero if the block was not always the same.
static int64_t threadsPerBlock(const LaunchClass &Class) {
  int64_t Threads = 1;
  for (const auto &[Name, Seen] : Class.Fields)
    if (isBlockField(Name))
      Threads *= Seen.isExact() && Seen.Min <= MaxBlockThreads
                     ? std::max<int64_t>(Seen.Min, 0)
                     : 0;
  return Threads;
}

static Candidate assume(const LaunchClass &Class, bool Exact,
                        const Choices &Chosen) {
  Candidate Made;
  static_cast<Choices &>(Made) = Chosen;
  for (const auto &[Name, Seen] : Class.Fields) {
    const bool IsInteger = StringRef(Name).contains(":i");
    const bool IsStable =
        !IsInteger || (Seen.Min > -StableLimit && Seen.Max < StableLimit);
    const int64_t Limit =
        SmallLimit /
        (IsInteger ? 1 : std::max<int64_t>(threadsPerBlock(Class), 1));
    if (isPointerField(Name))
      assumePointer(Made, Name, Seen);
    else if (Seen.isExact() && (isBlockField(Name) || (Exact && IsStable)))
      Made.Values[Name] = {Seen.Min, Seen.Max};
    else if (Name == ShapeFields[0] && Seen.Max < Limit)
      Made.Values[Name] = {1, Limit - 1};
    // A new size may be odd, so only the choice that needs a multiple risks it.
    else if (IsInteger && Seen.Min >= 0 && Seen.Max < Limit)
      Made.Values[Name] = {
          0, Limit - 1,
          Chosen.Adjacent && Seen.Multiple >= VectorWidth ? VectorWidth : 1};
  }
  return Made;
}

static std::string nameOf(StringRef Tier, const Choices &Chosen) {
  std::string Name = Tier.str();
  if (Chosen.Threads != 0)
    Name += formatv("+{0}x{1}{2}", Chosen.Work, Chosen.Threads,
                    Chosen.Adjacent ? "-adjacent" : "");
  if (Chosen.Blocks != 1)
    Name += formatv("+{0}-blocks", Chosen.Blocks);
  Name += Chosen.Weights ? "+weights" : "";
  Name += Chosen.Unroll ? "+unroll" : "";
  Name += Chosen.Deep ? "-deep" : "";
  Name += Chosen.Inline ? "+inline" : "";
  Name += Chosen.PromoteCalls ? "+direct-calls" : "";
  if (Chosen.Registers != 0)
    Name += formatv("+{0}-registers", Chosen.Registers);
  return Name;
}

static std::vector<Candidate> proposeFor(ArrayRef<LaunchClass> Classes,
                                         bool Timed) {
  const std::vector<LaunchClass> Sizes = findSizes(Classes, Timed);
  const LaunchClass Common = group(Classes, Timed, isBlockField).front();
  std::vector<Candidate> Proposed;
  for (const Choices &Chosen : Offered) {
    auto Offer = [&](const Twine &Tier, const LaunchClass &Class, bool Exact) {
      if (Chosen.Work == 1 && Chosen.Threads != 0 &&
          Chosen.Threads == threadsPerBlock(Class))
        return;
      Proposed.push_back(assume(Class, Exact, Chosen));
      Proposed.back().Name = nameOf(Tier.str(), Chosen);
    };
    for (const auto [Index, Size] : enumerate(Sizes))
      Offer("size" + Twine(Index + 1), Size, /*Exact=*/true);
    Offer(GeneralTier, Common, /*Exact=*/false);
  }
  return Proposed;
}

Candidates propose(const LaunchFacts &Facts) {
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
  Candidates Proposed;
  for (const auto &[Weight, Kernel] : ArrayRef(Hot).take_front(MaxKernels))
    Proposed[Kernel] = proposeFor(Facts.at(Kernel), Timed);
  return Proposed;
}

} // namespace warpheat
