#include "passes/count/CallHazards.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace warpheat {

/// Adds all of \p Group to both sets, if any of its functions is in \p Nodes or
/// calls a function in \p Nodes.
static void propagateToCallers(ArrayRef<CallGraphNode *> Group,
                               DenseSet<const CallGraphNode *> &Nodes,
                               DenseSet<const Function *> &Functions) {
  if (none_of(Group, [&](const CallGraphNode *Node) {
        return Nodes.contains(Node) || any_of(*Node, [&](const auto &Call) {
                 return Nodes.contains(Call.second);
               });
      }))
    return;
  for (const CallGraphNode *Node : Group) {
    Nodes.insert(Node);
    Functions.insert(Node->getFunction());
  }
}

CallHazards::CallHazards(Module &M, const GpuTarget &Target) {
  // LLVM's own graph sends indirect calls to a dead end. Here they go through
  // one node to every function whose address is taken.
  CallGraph Graph(M);
  CallGraphNode Indirect(&Graph, nullptr);
  DenseSet<const CallGraphNode *> Ending;
  DenseSet<const CallGraphNode *> Cancelling;
  for (Function &F : M) {
    CallGraphNode *Node = Graph[&F];
    Graph.getExternalCallingNode()->addCalledFunction(nullptr, Node);
    if (F.hasAddressTaken() && !F.hasKernelCallingConv())
      Indirect.addCalledFunction(nullptr, Node);
    for (const Instruction &I : instructions(F)) {
      const auto *Call = dyn_cast<CallBase>(&I);
      if (Call && Call->isIndirectCall())
        Node->addCalledFunction(nullptr, &Indirect);
      else if (Call && Target.endsThread(*Call))
        Ending.insert(Node);
      if (Call && Target.mayCancelBlocks(*Call))
        Cancelling.insert(Node);
    }
  }

  // Callees come before their callers.
  for (auto Group = scc_begin(&Graph); !Group.isAtEnd(); ++Group) {
    propagateToCallers(*Group, Ending, MayEndThread);
    propagateToCallers(*Group, Cancelling, MayCancelBlocks);
    if (Group.hasCycle())
      for (const CallGraphNode *Node : *Group)
        MayRecurse.insert(Node->getFunction());
  }
  Indirect.removeAllCalledFunctions();
}

StringRef CallHazards::reasonFor(const Function &F) const {
  if (MayEndThread.contains(&F))
    return "a thread may exit inside it";
  return MayRecurse.contains(&F) ? "it may be recursive" : "";
}

} // namespace warpheat
