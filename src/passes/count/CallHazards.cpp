#include "passes/count/CallHazards.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace warpheat {

CallHazards::CallHazards(Module &M, const GpuTarget &Target) {
  // LLVM's own graph sends indirect calls to a dead end. Here they go through
  // one node to every function whose address is taken.
  CallGraph Graph(M);
  CallGraphNode Indirect(&Graph, nullptr);
  DenseSet<const CallGraphNode *> Ending;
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
    }
  }

  // Callees come before their callers.
  for (auto Group = scc_begin(&Graph); !Group.isAtEnd(); ++Group) {
    const bool Ends = any_of(*Group, [&](const CallGraphNode *Node) {
      return Ending.contains(Node) || any_of(*Node, [&](const auto &Call) {
               return Ending.contains(Call.second);
             });
    });
    for (const CallGraphNode *Node : *Group) {
      if (Ends) {
        Ending.insert(Node);
        MayEndThread.insert(Node->getFunction());
      }
      if (Group.hasCycle())
        MayRecurse.insert(Node->getFunction());
    }
  }
  Indirect.removeAllCalledFunctions();
}

StringRef CallHazards::reasonFor(const Function &F) const {
  if (MayEndThread.contains(&F))
    return "a thread may exit inside it";
  return MayRecurse.contains(&F) ? "it may be recursive" : "";
}

} // namespace warpheat
