// Moves counting from blocks to the fewest and coldest edges.
//
// A thread that enters a block leaves it. So, with an edge from the returns
// back to the entry, the counts of the edges outside any spanning tree fix all
// the others (Knuth and Stevenson, 1973): each such edge closes one cycle, and
// is worth the blocks on that cycle, with a minus where the cycle runs against
// an edge. Clang does this for each source function. Doing it again after
// inlining and unrolling removes far more, and lets us pick the edges:
//
//   entry: mark A; br (i < n), body, done       A = threads
//   body:  mark B; br done                      B = threads - [entry -> done]
//
// The number of threads comes free with the launch, and only the last warp of
// the grid takes the counted edge; the others have nothing to report.
//
// A loop with a constant trip count needs no edge at all: its back edge runs a
// fixed number of times for each run of its preheader. A block that cannot
// reach a return ends in a trap, after which the table cannot be read, so it
// is left out.

#include "counting/FlowGraph.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace warpheat {
namespace {

struct Edge {
  unsigned From = 0;
  unsigned To = 0;
  unsigned LoopDepth = 0;
  double Frequency = 0;
  /// This is set on the back edge of a loop whose trip count is constant.
  const Loop *FixedLoop = nullptr;
  int64_t TimesTaken = 0;
  bool InTree = false;
};

struct Node {
  /// This is null for the exit node, which all returns lead to.
  BasicBlock *Block = nullptr;
  Weights Worth;
  const Edge *ToParent = nullptr;
  unsigned Depth = 0;
};

class FlowGraph {
public:
  FlowGraph(Function &F, FunctionAnalysisManager &FAM);
  std::optional<EdgeTallies> tally(ArrayRef<Tally> Markers);

private:
  void addNodes(Function &F);
  void addEdges(unsigned From, FunctionAnalysisManager &FAM);
  void chooseTree();
  Weights cycleWorth(unsigned From, unsigned To);
  Event eventOf(const Edge &E) const;

  static constexpr unsigned Exit = 0;
  static constexpr unsigned Entry = 1;
  /// This limits the work, since many early returns make long cycles and so
  /// quadratic time.
  static constexpr int64_t WorkPerElement = 256;

  std::vector<Node> Nodes;
  DenseMap<const BasicBlock *, unsigned> NodeOf;
  std::vector<Edge> Edges;
  int64_t WorkLeft = 0;
};

} // namespace

FlowGraph::FlowGraph(Function &F, FunctionAnalysisManager &FAM) {
  addNodes(F);
  for (unsigned From = Entry; From < Nodes.size(); ++From)
    addEdges(From, FAM);
  chooseTree();
}

void FlowGraph::addNodes(Function &F) {
  df_iterator_default_set<BasicBlock *> ReachReturn;
  for (BasicBlock &Block : F)
    if (isa<ReturnInst>(Block.getTerminator()))
      for (BasicBlock *Visited : inverse_depth_first_ext(&Block, ReachReturn))
        (void)Visited;

  Nodes.emplace_back();
  for (BasicBlock *Block : depth_first(&F))
    if (ReachReturn.contains(Block)) {
      NodeOf[Block] = Nodes.size();
      Nodes.emplace_back().Block = Block;
    }
}

void FlowGraph::addEdges(unsigned From, FunctionAnalysisManager &FAM) {
  BasicBlock *Block = Nodes[From].Block;
  Function &F = *Block->getParent();
  const BlockFrequency Runs =
      FAM.getResult<BlockFrequencyAnalysis>(F).getBlockFreq(Block);
  if (isa<ReturnInst>(Block->getTerminator()))
    Edges.push_back({From, Exit, 0, std::numeric_limits<double>::infinity()});

  const SmallSetVector<BasicBlock *, 4> Successors(succ_begin(Block),
                                                   succ_end(Block));
  for (BasicBlock *Successor : Successors) {
    if (!NodeOf.contains(Successor))
      continue;
    Edge E = {From, NodeOf[Successor]};
    E.Frequency = static_cast<double>(
        (Runs * FAM.getResult<BranchProbabilityAnalysis>(F).getEdgeProbability(
                    Block, Successor))
            .getFrequency());
    // Among equally frequent edges, prefer to count at a branch, which leaves
    // its arms free to become selects. The side that skips work is best, since
    // it is the rarer.
    if (Successors.size() > 1)
      E.Frequency *= Successor->getUniquePredecessor() ? 0.9 : 0.8;

    const Loop *L = FAM.getResult<LoopAnalysis>(F).getLoopFor(Block);
    while (L && !L->contains(Successor))
      L = L->getParentLoop();
    E.LoopDepth = L ? L->getLoopDepth() : 0;
    if (L && L->isLoopSimplifyForm() && Successor == L->getHeader()) {
      const auto *Taken = dyn_cast<SCEVConstant>(
          FAM.getResult<ScalarEvolutionAnalysis>(F).getBackedgeTakenCount(L));
      if (Taken && Taken->getAPInt().isIntN(63)) {
        E.FixedLoop = L;
        E.TimesTaken = static_cast<int64_t>(Taken->getAPInt().getZExtValue());
      }
    }
    Edges.push_back(E);
  }
}

/// Inner loops come first, so that the cycle of an edge in a loop stays in it.
void FlowGraph::chooseTree() {
  auto Priority = [](const Edge &E) {
    return std::tuple(E.LoopDepth, !E.FixedLoop, E.Frequency, E.From, E.To);
  };
  sort(Edges,
       [&](const Edge &A, const Edge &B) { return Priority(A) > Priority(B); });

  IntEqClasses Joined(Nodes.size());
  std::vector<SmallVector<const Edge *, 3>> TreeEdges(Nodes.size());
  for (Edge &E : Edges) {
    E.InTree = Joined.findLeader(E.From) != Joined.findLeader(E.To);
    if (!E.InTree)
      continue;
    Joined.join(E.From, E.To);
    TreeEdges[E.From].push_back(&E);
    TreeEdges[E.To].push_back(&E);
  }

  for (SmallVector<unsigned> Pending = {Exit}; !Pending.empty();) {
    const unsigned Parent = Pending.pop_back_val();
    for (const Edge *E : TreeEdges[Parent]) {
      if (E == Nodes[Parent].ToParent)
        continue;
      const unsigned Child = E->From == Parent ? E->To : E->From;
      Nodes[Child].ToParent = E;
      Nodes[Child].Depth = Nodes[Parent].Depth + 1;
      Pending.push_back(Child);
    }
  }
}

/// Returns what the counters gain if one thread takes the edge and comes back
/// through the tree. A block's weights are charged to the edges that leave it.
Weights FlowGraph::cycleWorth(unsigned From, unsigned To) {
  Weights Worth = Nodes[From].Worth;
  while (From != To && WorkLeft > 0) {
    const bool Climbing = Nodes[To].Depth >= Nodes[From].Depth;
    unsigned &End = Climbing ? To : From;
    const Edge &E = *Nodes[End].ToParent;
    const bool PointsUp = E.From == End;
    addWeights(Worth, Nodes[E.From].Worth, PointsUp == Climbing ? 1 : -1);
    WorkLeft -= static_cast<int64_t>(1 + Nodes[E.From].Worth.size());
    End = PointsUp ? E.To : E.From;
  }
  return Worth;
}

Event FlowGraph::eventOf(const Edge &E) const {
  BasicBlock *Block = Nodes[E.From].Block;
  return {.At = Block->getTerminator(),
          .Successor =
              Block->getUniqueSuccessor() ? nullptr : Nodes[E.To].Block};
}

std::optional<EdgeTallies> FlowGraph::tally(ArrayRef<Tally> Markers) {
  EdgeTallies Result;
  if (NodeOf.empty())
    return Result;

  WorkLeft = WorkPerElement * static_cast<int64_t>(Edges.size());
  for (const Tally &Marked : Markers) {
    WorkLeft += WorkPerElement * static_cast<int64_t>(Marked.Worth.size());
    const unsigned Index = NodeOf.lookup(Marked.When.At->getParent());
    if (Index == Exit)
      continue;
    if (Marked.When.Condition)
      Result.Tallies.push_back(Marked);
    else
      Nodes[Index].Worth = Marked.Worth;
  }

  // In this order, the loops inside a cycle are folded before it is walked.
  for (const Edge &E : Edges)
    if (E.FixedLoop)
      addWeights(Nodes[NodeOf[E.FixedLoop->getLoopPreheader()]].Worth,
                 cycleWorth(E.From, E.To), E.TimesTaken);
  for (const Edge &E : Edges)
    if (!E.InTree && !E.FixedLoop)
      if (Weights Worth = cycleWorth(E.From, E.To); !Worth.empty())
        Result.Tallies.push_back({eventOf(E), std::move(Worth)});
  Result.PerCall = cycleWorth(Exit, Entry);
  return WorkLeft > 0 ? std::optional(std::move(Result)) : std::nullopt;
}

std::optional<EdgeTallies> moveToEdges(Function &F, ArrayRef<Tally> Markers,
                                       FunctionAnalysisManager &FAM) {
  return FlowGraph(F, FAM).tally(Markers);
}

} // namespace warpheat
