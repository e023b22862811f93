// Chooses what a function counts. The counters are a linear function of how
// often some events happen, and the host can evaluate any such function, so
// the device keeps only as many numbers as it must. There are two ways to
// share a slot:
//
//  - Events that are worth the same add to one slot. On the edges of
//    FlowGraph.cpp, this folds the copies of an unrolled `if`.
//  - Counters that are marked at the same places read one slot. This suits an
//    unrolled loop with a `break`, where each exit is worth something else.
//
// Each group of counters that edges tie together uses the method that needs
// fewer slots.

#include "passes/count/CounterPlan.h"

#include "counting/FlowGraph.h"
#include "passes/count/Marker.h"
#include "passes/openmp/OpenMp.h"

#include "llvm/ADT/EquivalenceClasses.h"

#include <numeric>

using namespace llvm;

namespace warpheat {

using Slots = std::vector<PlannedSlot>;

/// Returns one tally for each group of markers that share a block and a
/// condition.
static std::vector<Tally> tallyMarkers(Function &F, bool SplitAtCalls) {
  std::vector<Tally> Tallies;
  for (BasicBlock &Block : F) {
    SmallDenseMap<Value *, size_t> TallyOf;
    for (Instruction &I : Block) {
      auto *Mark = dyn_cast<Marker>(&I);
      if (!Mark) {
        if (SplitAtCalls && isa<CallBase>(I) && !I.willReturn())
          TallyOf.clear();
        continue;
      }
      Value *Condition = Mark->taken();
      if (isa<UndefValue>(Condition) ||
          Condition == ConstantInt::getFalse(F.getContext()))
        continue;
      if (isa<ConstantInt>(Condition))
        Condition = nullptr;
      const auto [Entry, IsNew] =
          TallyOf.try_emplace(Condition, Tallies.size());
      if (IsNew)
        Tallies.push_back({{.At = Mark, .Condition = Condition}, {}});
      ++Tallies[Entry->second].Worth[Mark->counter()];
    }
  }
  return Tallies;
}

static Slots shareByWorth(ArrayRef<Tally> Tallies) {
  Slots Shared;
  std::map<Weights, size_t> SlotOf;
  for (const Tally &T : Tallies) {
    const auto [Entry, IsNew] = SlotOf.try_emplace(T.Worth, Shared.size());
    if (IsNew)
      Shared.push_back({{}, T.Worth});
    Shared[Entry->second].Increments.push_back({T.When});
  }
  return Shared;
}

static Slots shareByPlaces(ArrayRef<Tally> Tallies) {
  using Places = std::vector<std::pair<size_t, int64_t>>;
  std::map<unsigned, Places> PlacesOf;
  for (auto [Index, T] : enumerate(Tallies))
    for (auto [Counter, Weight] : T.Worth)
      PlacesOf[Counter].emplace_back(Index, Weight);

  Slots Shared;
  std::map<Places, size_t> SlotOf;
  for (auto &[Counter, Marked] : PlacesOf) {
    int64_t Factor = 0;
    for (const int64_t Weight : make_second_range(Marked))
      Factor = std::gcd(Factor, Weight);
    for (int64_t &Weight : make_second_range(Marked))
      Weight /= Factor;

    const auto [Entry, IsNew] = SlotOf.try_emplace(Marked, Shared.size());
    if (IsNew) {
      PlannedSlot &Slot = Shared.emplace_back();
      for (auto [Index, Weight] : Marked)
        Slot.Increments.push_back(
            {Tallies[Index].When, static_cast<uint32_t>(Weight)});
    }
    Shared[Entry->second].Worth[Counter] = Factor;
  }
  return Shared;
}

/// Returns the counters for which \p ByPlaces needs fewer slots than
/// \p ByEdges.
static DenseSet<unsigned> cheaperByPlaces(const Slots &ByEdges,
                                          const Slots &ByPlaces) {
  EquivalenceClasses<unsigned> Tied;
  for (const PlannedSlot &Slot : concat<const PlannedSlot>(ByEdges, ByPlaces))
    for (const unsigned Counter : make_first_range(Slot.Worth))
      Tied.unionSets(Slot.Worth.begin()->first, Counter);

  DenseMap<unsigned, int> SlotsSaved;
  for (const PlannedSlot &Slot : ByEdges)
    ++SlotsSaved[Tied.getLeaderValue(Slot.Worth.begin()->first)];
  for (const PlannedSlot &Slot : ByPlaces)
    --SlotsSaved[Tied.getLeaderValue(Slot.Worth.begin()->first)];

  DenseSet<unsigned> Cheaper;
  for (const PlannedSlot &Slot : ByPlaces)
    for (const unsigned Counter : make_first_range(Slot.Worth))
      if (SlotsSaved[Tied.getLeaderValue(Counter)] > 0)
        Cheaper.insert(Counter);
  return Cheaper;
}

/// Appends a slot, and splits it if its amounts add up to more than
/// MaxSlotAmount.
static void appendInPieces(Slots &To, const PlannedSlot &Slot) {
  uint32_t Room = 0;
  size_t Piece = 0;
  for (const Increment &Inc : Slot.Increments) {
    if (Inc.Amount > MaxSlotAmount) {
      To.push_back({{{Inc.When}}, {}});
      addWeights(To.back().Worth, Slot.Worth, Inc.Amount);
      continue;
    }
    if (Inc.Amount > Room) {
      Room = MaxSlotAmount;
      Piece = To.size();
      To.push_back({{}, Slot.Worth});
    }
    Room -= Inc.Amount;
    To[Piece].Increments.push_back(Inc);
  }
}

CounterPlan planCounters(Function &F, bool RunsEveryBlock,
                         FunctionAnalysisManager &FAM) {
  const std::vector<Tally> Marked = tallyMarkers(F, /*SplitAtCalls=*/false);
  Slots Chosen = shareByPlaces(Marked);
  CounterPlan Plan;

  if (std::optional<EdgeTallies> Moved = moveToEdges(F, Marked, FAM)) {
    Slots ByEdges = shareByWorth(Moved->Tallies);
    const DenseSet<unsigned> KeepPlaces = cheaperByPlaces(ByEdges, Chosen);
    auto KeepsPlaces = [&](const PlannedSlot &Slot) {
      return KeepPlaces.contains(Slot.Worth.begin()->first);
    };
    erase_if(Chosen, std::not_fn(KeepsPlaces));
    erase_if(ByEdges, KeepsPlaces);
    append_range(Chosen, ByEdges);

    Weights &PerCall = Moved->PerCall;
    for (const unsigned Counter : KeepPlaces)
      PerCall.erase(Counter);
    if (F.hasKernelCallingConv() && RunsEveryBlock && !mayBeMirrored(F))
      Plan.PerThread = PerCall;
    else if (!PerCall.empty())
      Chosen.push_back({{{{F.getEntryBlock().getTerminator()}}}, PerCall});
  }

  for (const PlannedSlot &Slot : Chosen)
    appendInPieces(Plan.Slots, Slot);
  return Plan;
}

CounterPlan planCountersInPlace(Function &F) {
  return {shareByWorth(tallyMarkers(F, /*SplitAtCalls=*/true)), {}};
}

} // namespace warpheat
