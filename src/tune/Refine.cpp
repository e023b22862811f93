// There are far too many tiers and choices to try them all together. So the
// first round tries each tier with no choice, and each choice on one or two
// tiers. Later rounds go on from what has won:
//
// - The best choices are given to every tier.
// - Choices that each gained are combined.
// - A winner's neighbours are tried: twice or half the block or the work, other
//   unrolling, and the steps of occupancy around its registers.
// - What the first round has found out is used: settings in memory, and the
//   counts of a lifted kernel's branches.
// - If no launch passed a guard, the candidates are tried without its check of
//   buffers, which an argument that only looks like a distance can fail.
// - Groups of facts are left out, to find those that give the gain.

#include "tune/Refine.h"

#include "tune/Tuner.h"

#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace warpheat {

/// A kernel with this share of the time is searched most widely.
static constexpr double MajorShare = 0.1;
static constexpr double LeastShareToCount = 0.03;
/// The new candidates of a round: some for each kernel, and these shared out by
/// time.
static constexpr size_t NewForEach = 6;
static constexpr double NewForAll = 100;
static constexpr size_t MostNew = 36;
/// The GPU's time for one launch of each of a round's candidates.
static constexpr double RoundNs = 6e9;
static constexpr size_t LeastInRound = 10;

/// At each of these, one more block of a usual size fits on a multiprocessor.
static constexpr unsigned RegisterSteps[] = {32, 40, 48,  56,  64, 72,
                                             80, 96, 128, 168, 255};

size_t mostCandidates(const Proposer &Kernel) {
  uint64_t Longest = 1;
  for (const auto &[Name, Class] : Kernel.tiers())
    Longest = std::max(Longest, Class.Nanoseconds /
                                    std::max<uint64_t>(Class.Launches, 1));
  return std::max(LeastInRound,
                  static_cast<size_t>(RoundNs / static_cast<double>(Longest)));
}

std::vector<Candidate> firstCandidates(const Proposer &Kernel, bool IsLifted) {
  std::vector<Candidate> First = Kernel.offers();
  const Proposer::Basis &Largest = Kernel.tiers().front();
  const Proposer::Basis &General =
      *find_if(Kernel.tiers(),
               [](const auto &Tier) { return Tier.Name == GeneralTier; });
  const bool HasMainSize =
      2 * Largest.Class.Nanoseconds >= General.Class.Nanoseconds;
  const bool TriesBoth =
      Kernel.Share >= MajorShare && First.size() <= 2 * mostCandidates(Kernel);
  erase_if(First, [&](const Candidate &Next) {
    const StringRef Name = tierOf(Next.Name);
    if (IsLifted && Next.needsCounts())
      return true;
    if (Name == Next.Name || kindOfTier(Name) == Tier::Multiples)
      return false;
    return TriesBoth ? Name != Largest.Name && Name != GeneralTier
                     : Name != (HasMainSize ? Largest : General).Name;
  });
  if (IsLifted && Kernel.Share >= LeastShareToCount)
    First.insert(First.begin(), Kernel.counting());
  return First;
}

static Choices combine(Choices Both, const Choices &Other) {
  if (Both.Threads == 0 && Both.Blocks == 1) {
    Both.Threads = Other.Threads;
    Both.Work = Other.Work;
    Both.Adjacent = Other.Adjacent;
    Both.Blocks = Other.Blocks;
  }
  for (bool Choices::*Switch :
       {&Choices::Weights, &Choices::Unroll, &Choices::Deep, &Choices::Flatten,
        &Choices::SplitArrays, &Choices::Inline, &Choices::PromoteCalls,
        &Choices::MayOverlap, &Choices::ByRange})
    Both.*Switch |= Other.*Switch;
  if (Both.Registers == 0)
    Both.Registers = Other.Registers;
  Both.Memory = std::max(Both.Memory, Other.Memory);
  return Both;
}

static std::vector<Choices> neighboursOf(const Choices &Best,
                                         unsigned Registers) {
  std::vector<Choices> Near;
  auto Try = [&]<typename T>(T Choices::*Member,
                             std::type_identity_t<T> Value) {
    Near.emplace_back(Best).*Member = Value;
  };
  const unsigned *Step = lower_bound(RegisterSteps, Registers);
  auto TryStep = [&](ptrdiff_t Distance) {
    if (const ptrdiff_t Index = Step - RegisterSteps + Distance;
        Registers != 0 && Index >= 0 && Index < std::ssize(RegisterSteps))
      Try(&Choices::Registers, RegisterSteps[Index]);
  };
  TryStep(-1);
  if (Best.Threads != 0) {
    Try(&Choices::Threads, Best.Threads * 2);
    Try(&Choices::Work, Best.Work * 2);
    if (Best.Threads > 8)
      Try(&Choices::Threads, Best.Threads / 2);
    if (Best.Work > (Best.Adjacent ? 2 : 1))
      Try(&Choices::Work, Best.Work / 2);
  }
  if (Best.Blocks > 1) {
    Try(&Choices::Blocks, Best.Blocks * 2);
    Try(&Choices::Blocks, Best.Blocks / 2);
  }
  TryStep(1);
  if (Best.Unroll)
    Try(&Choices::Deep, !Best.Deep);
  TryStep(-2);
  TryStep(3);
  return Near;
}

namespace {

class Refiner {
public:
  Refiner(const Proposer &Kernel, const Standings &SoFar)
      : Kernel(Kernel), SoFar(SoFar) {}

  std::vector<Candidate> run();

private:
  /// The candidates that take some of a tier's launches, each with its speedup
  /// on those over its own tier without choices; the best first.
  using Ranking = std::multimap<double, const Candidate *, std::greater<>>;

  Ranking rankFor(StringRef TierName) const;
  void refine(StringRef TierName, const Ranking &Ranked, bool Leads);
  void retryWithoutBuffers();
  void leaveOutFacts(const Candidate &Winner, const Ranking &Ranked);
  void add(double Priority, StringRef TierName, const Choices &Chosen,
           unsigned LeftOpen = 0);

  const Proposer &Kernel;
  const Standings &SoFar;
  /// By priority, of which the lowest goes first.
  std::multimap<double, Candidate> Queue;
};

} // namespace

void Refiner::add(double Priority, StringRef TierName, const Choices &Chosen,
                  unsigned LeftOpen) {
  if (std::optional<Candidate> Made = Kernel.make(TierName, Chosen, LeftOpen);
      Made && !findCandidate(SoFar.Tried, Made->Name))
    Queue.emplace(Priority, std::move(*Made));
}

Refiner::Ranking Refiner::rankFor(StringRef TierName) const {
  Ranking Ranked;
  for (const std::string &Name : SoFar.Running) {
    Margin Sum;
    for (const LaunchKind &Kind : SoFar.Kinds) {
      if (!Kind.ByVariant.contains(Name) ||
          none_of(make_first_range(Kind.ByVariant),
                  [&](StringRef Other) { return tierOf(Other) == TierName; }))
        continue;
      const auto Bare = Kind.ByVariant.find(tierOf(Name).str());
      Sum.BeforeNs +=
          Bare == Kind.ByVariant.end() ? Kind.GenericNs : Bare->second;
      Sum.AfterNs += Kind.ByVariant.at(Name);
    }
    if (Sum.AfterNs != 0)
      Ranked.emplace(Sum.speedup(), findCandidate(SoFar.Tried, Name));
  }
  return Ranked;
}

/// Leaves out each group by itself, and once that has been timed, all of those
/// that were not missed.
void Refiner::leaveOutFacts(const Candidate &Winner, const Ranking &Ranked) {
  const StringRef TierName = tierOf(Winner.Name);
  const double Best = find_if(Ranked, [&](const auto &Next) {
                        return Next.second == &Winner;
                      })->first;
  const Candidate *Pattern = nullptr;
  unsigned NotMissed = 0;
  for (const auto &[Speedup, Next] : Ranked) {
    if (tierOf(Next->Name) != TierName || groupsLeftOpen(Next->Name) == 0)
      continue;
    Pattern = Pattern ? Pattern : Next;
    const auto Whole = find_if(Ranked, [&](const auto &Other) {
      return Other.second->Name == StringRef(Next->Name).rsplit('+').first;
    });
    if (Speedup * MinSpeedup >= (Whole == Ranked.end() ? Best : Whole->first))
      NotMissed |= groupsLeftOpen(Next->Name);
  }
  if (Pattern)
    return add(0, TierName, Winner, NotMissed);
  for (const unsigned Group : seq(Kernel.numGroups(TierName)))
    add(4, TierName, Winner, 1U << Group);
}

/// A tier that \p Leads is searched further than the others.
void Refiner::refine(StringRef TierName, const Ranking &Ranked, bool Leads) {
  SmallVector<Choices> Gaining;
  const Candidate *Closest = nullptr;
  for (const auto &[Speedup, Next] : Ranked) {
    if (Speedup >= MinSpeedup && !is_contained(Gaining, Choices(*Next)))
      Gaining.push_back(*Next);
    if (!Closest && tierOf(Next->Name) == TierName)
      Closest = Next;
  }
  if (!Closest)
    return;
  for (const auto &[Place, Chosen] : enumerate(ArrayRef(Gaining).take_front(3)))
    add(2.5 * static_cast<double>(Place), TierName, Chosen);
  if (!Leads)
    return;

  // What has won on another tier is likely better than all that this one has
  // had.
  Choices Best = *Closest;
  if (const auto Moved = Gaining.empty()
                             ? std::nullopt
                             : Kernel.make(TierName, Gaining.front());
      Moved && !findCandidate(SoFar.Tried, Moved->Name)) {
    Best = Gaining.front();
    Closest = Ranked.begin()->second;
  }
  double Priority = 1;
  for (const Choices &Other : Gaining)
    if (const Choices Both = combine(Best, Other); Both != Best)
      add(Priority++, TierName, Both);
  Priority = 1.5;
  const auto Registers = SoFar.Registers.find(Closest->Name);
  for (const Choices &Near : neighboursOf(
           Best, Registers == SoFar.Registers.end() ? Best.Registers
                                                    : Registers->second)) {
    add(Priority, TierName, Near);
    Priority += 0.5;
  }
  for (const unsigned Level : {MemoryFlags, MemoryCounts, MemoryValues})
    add((1.1 * Level) - 1, TierName, combine(Best, {.Memory = Level}));
  if (Best != Choices())
    add(2, TierName, {.Memory = MemoryFlags});
  // The elements need registers, and more loops unrolled free more of them.
  if (any_of(SoFar.Running,
             [](StringRef Name) { return Name.contains("split-arrays"); })) {
    Choices Split = combine(Best, {.SplitArrays = true});
    add(0.5, TierName, Split);
    Split.Registers = std::end(RegisterSteps)[-1];
    add(1.1, TierName, Split);
    add(1.6, TierName, combine(Split, {.Unroll = true, .Deep = true}));
  }
  if (Kernel.SiteCounts.empty())
    return;
  add(1.2, TierName, combine(Best, {.Weights = true}));
  add(1.2, TierName, combine(Best, {.PromoteCalls = true}));
  add(2.2, TierName, combine(Best, {.Weights = true, .Unroll = true}));
}

/// The general tier's values are those of most launches. So if it never ran,
/// nor any other candidate that checks allocations, that check is the cause.
void Refiner::retryWithoutBuffers() {
  auto ChecksAllocations = [&](StringRef Name) {
    const Candidate &Ran = *findCandidate(SoFar.Tried, Name);
    return !Ran.MayOverlap && !Ran.ByRange;
  };
  if (!is_contained(SoFar.NeverRan, GeneralTier) ||
      any_of(SoFar.Running, ChecksAllocations))
    return;
  for (const Candidate &Next : SoFar.Tried)
    if (const StringRef TierName = tierOf(Next.Name);
        is_contained(SoFar.NeverRan, Next.Name) && Next.CountsEvery == 0)
      add(Next.Name == TierName ? 0 : 1, TierName,
          combine(Next, {.MayOverlap = true}));
}

std::vector<Candidate> Refiner::run() {
  retryWithoutBuffers();
  for (const auto &[Name, Class] : Kernel.tiers()) {
    const Ranking Ranked = rankFor(Name);
    const std::string *Winner = find_if(
        SoFar.Winners, [&](StringRef Next) { return tierOf(Next) == Name; });
    const bool HasWon = Winner != SoFar.Winners.end();
    refine(Name, Ranked, HasWon || Name == GeneralTier);
    if (HasWon && Kernel.Share >= MajorShare && kindOfTier(Name) != Tier::Exact)
      leaveOutFacts(*findCandidate(SoFar.Tried, *Winner), Ranked);
  }
  const size_t Most =
      std::min({NewForEach + static_cast<size_t>(NewForAll * Kernel.Share),
                MostNew, mostCandidates(Kernel)});
  std::vector<Candidate> New;
  for (Candidate &Next : make_second_range(Queue))
    if (New.size() < Most && !findCandidate(New, Next.Name))
      New.push_back(std::move(Next));
  return New;
}

std::vector<Candidate> nextCandidates(const Proposer &Kernel,
                                      const Standings &SoFar) {
  return Refiner(Kernel, SoFar).run();
}

} // namespace warpheat
