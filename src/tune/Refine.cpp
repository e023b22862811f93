// There are far too many tiers and choices to try them all together. So the
// first round tries each tier with no choice, and each choice on one or two
// tiers. Later rounds build on the winners:
//
// - The best choices are given to every tier.
// - Choices that each gained are combined.
// - A winner's neighbours are tried: twice or half the block or the work, other
//   unrolling, and the register limits for the nearby occupancy levels.
// - What the first round has measured is used: settings in memory, and the
//   counts of a lifted kernel's branches.
// - If no launch passed a guard, the candidates are tried without its check of
//   buffers, which can fail for an argument that only looks like a stride.
// - Groups of facts are left out, to find those that give the gain.
// - A major kernel's winners are tried without their checks of buffers, as
//   backups for other inputs; see Choose.cpp.

#include "tune/Refine.h"

#include "tune/Tuner.h"

#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace warpheat {

/// A kernel with this share of the time is searched most widely.
static constexpr double MajorShare = 0.1;
static constexpr double MinShareToCount = 0.03;
/// A round has some new candidates for each kernel, and more that are
/// distributed by the kernels' shares of the time.
static constexpr size_t NewPerKernel = 6;
static constexpr double NewByShare = 100;
static constexpr size_t MaxNew = 36;
/// The GPU time that a round allows for one launch of each of a kernel's
/// candidates.
static constexpr double RoundNs = 6e9;
static constexpr size_t MinPerRound = 10;

/// At each of these register limits, one more block of a usual size fits on a
/// multiprocessor.
static constexpr unsigned RegisterLimits[] = {32, 40, 48,  56,  64, 72,
                                              80, 96, 128, 168, 255};

size_t mostCandidates(const Proposer &Kernel) {
  uint64_t Longest = 1;
  for (const auto &[Name, Class] : Kernel.tiers())
    Longest = std::max(Longest, Class.Nanoseconds /
                                    std::max<uint64_t>(Class.Launches, 1));
  return std::max(MinPerRound,
                  static_cast<size_t>(RoundNs / static_cast<double>(Longest)));
}

std::vector<Candidate> firstCandidates(const Proposer &Kernel, bool IsLifted) {
  std::vector<Candidate> First = Kernel.fixedCandidates();
  const Proposer::TierFacts &Largest = Kernel.tiers().front();
  const Proposer::TierFacts &General =
      *find_if(Kernel.tiers(),
               [](const auto &Tier) { return Tier.Name == GeneralTier; });
  const bool HasMainSize =
      2 * Largest.Class.Nanoseconds >= General.Class.Nanoseconds;
  const bool TriesBoth =
      Kernel.Share >= MajorShare && First.size() <= 2 * mostCandidates(Kernel);
  erase_if(First, [&](const Candidate &Proposed) {
    const StringRef Name = tierOf(Proposed.Name);
    if (IsLifted && Proposed.needsCounts())
      return true;
    if (Name == Proposed.Name || kindOfTier(Name) == Tier::Multiples)
      return false;
    return TriesBoth ? Name != Largest.Name && Name != GeneralTier
                     : Name != (HasMainSize ? Largest : General).Name;
  });
  if (IsLifted && Kernel.Share >= MinShareToCount)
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
  std::vector<Choices> Neighbours;
  auto Try = [&]<typename T>(T Choices::*Member,
                             std::type_identity_t<T> Value) {
    Neighbours.emplace_back(Best).*Member = Value;
  };
  const unsigned *Current = lower_bound(RegisterLimits, Registers);
  auto TryLimit = [&](ptrdiff_t Distance) {
    if (const ptrdiff_t Index = Current - RegisterLimits + Distance;
        Registers != 0 && Index >= 0 && Index < std::ssize(RegisterLimits))
      Try(&Choices::Registers, RegisterLimits[Index]);
  };
  TryLimit(-1);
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
  TryLimit(1);
  if (Best.Unroll)
    Try(&Choices::Deep, !Best.Deep);
  TryLimit(-2);
  TryLimit(3);
  return Neighbours;
}

namespace {

class Refiner {
public:
  Refiner(const Proposer &Kernel, const SearchState &State)
      : Kernel(Kernel), State(State) {}

  std::vector<Candidate> run();

private:
  /// The candidates whose guards pass some of a tier's launches, best first.
  /// The key is a candidate's speedup on those launches over its own tier
  /// without choices.
  using Ranking = std::multimap<double, const Candidate *, std::greater<>>;

  Ranking rankFor(StringRef TierName) const;
  void refine(StringRef TierName, const Ranking &Ranked, bool IsLeading);
  void retryWithoutBuffers();
  void leaveOutFacts(const Candidate &Winner, const Ranking &Ranked);
  void addBackups(std::vector<Candidate> &New) const;
  void add(double Priority, StringRef TierName, const Choices &Chosen,
           unsigned LeftOpen = 0);

  const Proposer &Kernel;
  const SearchState &State;
  /// The new candidates by priority. The lowest number goes first.
  std::multimap<double, Candidate> Queue;
};

} // namespace

void Refiner::add(double Priority, StringRef TierName, const Choices &Chosen,
                  unsigned LeftOpen) {
  if (std::optional<Candidate> Proposal =
          Kernel.make(TierName, Chosen, LeftOpen);
      Proposal && !findCandidate(State.Tried, Proposal->Name))
    Queue.emplace(Priority, std::move(*Proposal));
}

Refiner::Ranking Refiner::rankFor(StringRef TierName) const {
  Ranking Ranked;
  for (const std::string &Name : State.Remaining) {
    TimeComparison Sum;
    for (const LaunchKind &Kind : State.Kinds) {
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
      Ranked.emplace(Sum.speedup(), findCandidate(State.Tried, Name));
  }
  return Ranked;
}

/// Proposes to leave out each group of facts by itself. Once those candidates
/// have been timed, proposes to leave out all the groups that gave no gain.
void Refiner::leaveOutFacts(const Candidate &Winner, const Ranking &Ranked) {
  const StringRef TierName = tierOf(Winner.Name);
  const double Best = find_if(Ranked, [&](const auto &Entry) {
                        return Entry.second == &Winner;
                      })->first;
  const Candidate *BestWithFewerFacts = nullptr;
  unsigned Unneeded = 0;
  for (const auto &[Speedup, Tried] : Ranked) {
    if (tierOf(Tried->Name) != TierName || droppedGroups(Tried->Name) == 0)
      continue;
    BestWithFewerFacts = BestWithFewerFacts ? BestWithFewerFacts : Tried;
    const auto WithAllFacts = find_if(Ranked, [&](const auto &Other) {
      return Other.second->Name == StringRef(Tried->Name).rsplit('+').first;
    });
    if (Speedup * MinSpeedup >=
        (WithAllFacts == Ranked.end() ? Best : WithAllFacts->first))
      Unneeded |= droppedGroups(Tried->Name);
  }
  if (BestWithFewerFacts)
    return add(0, TierName, Winner, Unneeded);
  for (const unsigned Group : seq(Kernel.numGroups(TierName)))
    add(4, TierName, Winner, 1U << Group);
}

/// Proposes candidates for one tier. If \p IsLeading, the tier is searched
/// further than the others.
void Refiner::refine(StringRef TierName, const Ranking &Ranked,
                     bool IsLeading) {
  SmallVector<Choices> Gaining;
  const Candidate *Closest = nullptr;
  for (const auto &[Speedup, Tried] : Ranked) {
    Choices WithCheck = *Tried;
    WithCheck.MayOverlap = false;
    if (Speedup >= MinSpeedup && !is_contained(Gaining, Choices(*Tried)) &&
        !is_contained(Gaining, WithCheck))
      Gaining.push_back(*Tried);
    if (!Closest && tierOf(Tried->Name) == TierName)
      Closest = Tried;
  }
  if (!Closest)
    return;
  for (const auto &[Rank, Chosen] : enumerate(ArrayRef(Gaining).take_front(3)))
    add(2.5 * static_cast<double>(Rank), TierName, Chosen);
  if (!IsLeading)
    return;

  // Choices that have won on another tier are likely better than any that this
  // tier has tried.
  Choices Best = *Closest;
  if (const auto OnThisTier = Gaining.empty()
                                  ? std::nullopt
                                  : Kernel.make(TierName, Gaining.front());
      OnThisTier && !findCandidate(State.Tried, OnThisTier->Name)) {
    Best = Gaining.front();
    Closest = Ranked.begin()->second;
  }
  double Priority = 1;
  for (const Choices &Other : Gaining)
    if (const Choices Both = combine(Best, Other); Both != Best)
      add(Priority++, TierName, Both);
  Priority = 1.5;
  const auto Registers = State.Registers.find(Closest->Name);
  for (const Choices &Neighbour : neighboursOf(
           Best, Registers == State.Registers.end() ? Best.Registers
                                                    : Registers->second)) {
    add(Priority, TierName, Neighbour);
    Priority += 0.5;
  }
  for (const unsigned Level : {MemoryFlags, MemoryCounts, MemoryValues})
    add((1.1 * Level) - 1, TierName, combine(Best, {.Memory = Level}));
  if (Best != Choices())
    add(2, TierName, {.Memory = MemoryFlags});
  // The arrays' elements need registers, and more unrolling moves more elements
  // there.
  if (any_of(State.Remaining,
             [](StringRef Name) { return Name.contains("split-arrays"); })) {
    Choices Split = combine(Best, {.SplitArrays = true});
    add(0.5, TierName, Split);
    Split.Registers = std::end(RegisterLimits)[-1];
    add(1.1, TierName, Split);
    add(1.6, TierName, combine(Split, {.Unroll = true, .Deep = true}));
  }
  if (Kernel.SiteCounts.empty())
    return;
  add(1.2, TierName, combine(Best, {.Weights = true}));
  add(1.2, TierName, combine(Best, {.PromoteCalls = true}));
  add(2.2, TierName, combine(Best, {.Weights = true, .Unroll = true}));
}

/// Most launches have the values that the general tier assumes. So if no
/// candidate that checks allocations ever passed its guard, that check must be
/// what failed.
void Refiner::retryWithoutBuffers() {
  auto ChecksAllocations = [&](StringRef Name) {
    const Candidate &Ran = *findCandidate(State.Tried, Name);
    return !Ran.MayOverlap && !Ran.ByRange;
  };
  if (!is_contained(State.NeverRan, GeneralTier) ||
      any_of(State.Remaining, ChecksAllocations))
    return;
  for (const Candidate &Tried : State.Tried)
    if (const StringRef TierName = tierOf(Tried.Name);
        is_contained(State.NeverRan, Tried.Name) && Tried.CountsEvery == 0)
      add(Tried.Name == TierName ? 0 : 1, TierName,
          combine(Tried, {.MayOverlap = true}));
}

/// Adds each winner without its check of buffers to \p New. These take no other
/// candidate's place, since they cannot gain on the inputs of this search.
void Refiner::addBackups(std::vector<Candidate> &New) const {
  for (const std::string &Name : State.Winners) {
    const Candidate &Winner = *findCandidate(State.Tried, Name);
    if (Winner.Buffers.empty() || kindOfTier(Name) == Tier::Exact)
      continue;
    Choices Unchecked = Winner;
    Unchecked.MayOverlap = true;
    Unchecked.ByRange = false;
    if (std::optional<Candidate> Backup =
            Kernel.make(tierOf(Name), Unchecked, droppedGroups(Name));
        Backup && New.size() < mostCandidates(Kernel) &&
        !findCandidate(State.Tried, Backup->Name) &&
        !findCandidate(New, Backup->Name))
      New.push_back(std::move(*Backup));
  }
}

std::vector<Candidate> Refiner::run() {
  retryWithoutBuffers();
  for (const auto &[Name, Class] : Kernel.tiers()) {
    const Ranking Ranked = rankFor(Name);
    const std::string *Winner = find_if(
        State.Winners, [&](StringRef Other) { return tierOf(Other) == Name; });
    const bool HasWon = Winner != State.Winners.end();
    refine(Name, Ranked, HasWon || Name == GeneralTier);
    if (HasWon && Kernel.Share >= MajorShare && kindOfTier(Name) != Tier::Exact)
      leaveOutFacts(*findCandidate(State.Tried, *Winner), Ranked);
  }
  const size_t Limit =
      std::min({NewPerKernel + static_cast<size_t>(NewByShare * Kernel.Share),
                MaxNew, mostCandidates(Kernel)});
  std::vector<Candidate> New;
  for (Candidate &Proposal : make_second_range(Queue))
    if (New.size() < Limit && !findCandidate(New, Proposal.Name))
      New.push_back(std::move(Proposal));
  if (Kernel.Share >= MajorShare)
    addBackups(New);
  return New;
}

std::vector<Candidate> nextCandidates(const Proposer &Kernel,
                                      const SearchState &State) {
  return Refiner(Kernel, State).run();
}

} // namespace warpheat
