// Updates an executable graph from another graph with the same topology.

#include "cpu/cudart/GraphNodes.h"

using namespace llvm;
using namespace warpheat::cpu;

/// Returns why \p New cannot update \p Old, or success. Nodes are paired in the
/// order in which they were added.
static GraphUpdate compare(const CUgraph_st &Old, CUgraph_st &New) {
  if (Old.Nodes.size() != New.Nodes.size())
    return {.Result = cudaGraphExecUpdateErrorTopologyChanged};
  for (auto [Before, After] : zip(Old.Nodes, New.Nodes)) {
    if (Before.Type != After.Type)
      return {cudaGraphExecUpdateErrorNodeTypeChanged, &After};
    if (!llvm::equal(
            Before.Dependencies, After.Dependencies,
            [](CUgraphNode A, CUgraphNode B) { return A->Index == B->Index; }))
      return {cudaGraphExecUpdateErrorTopologyChanged, &After};
    if (Before.Child)
      if (const auto Inner = compare(*Before.Child, *After.Child); Inner.Result)
        return Inner;
  }
  return {};
}

/// After an update, the program still refers to an executable graph's nodes by
/// the nodes of the graph that it instantiated, and disabled nodes stay
/// disabled.
static void keepOriginals(CUgraph_st &New, const CUgraph_st &Old) {
  for (auto [After, Before] : zip(New.Nodes, Old.Nodes)) {
    After.Original = Before.Original;
    After.IsEnabled = Before.IsEnabled;
    if (After.Child)
      keepOriginals(*After.Child, *Before.Child);
  }
}

GraphUpdate warpheat::cpu::updateGraph(CUgraph_st &Old, CUgraph_st &New) {
  if (const GraphUpdate Compared = compare(Old, New); Compared.Result)
    return Compared;
  CUgraph_st Updated;
  if (copyGraph(Updated, New))
    return {.Result = cudaGraphExecUpdateError};
  keepOriginals(Updated, Old);
  Old.Nodes.swap(Updated.Nodes);
  Old.Conditions.swap(Updated.Conditions);
  for (CUgraphNode_st &Node : Old.Nodes)
    Node.Graph = &Old;
  return {};
}

#if CUDART_VERSION >= 12000
cudaError_t cudaGraphExecUpdate(cudaGraphExec_t Exec, cudaGraph_t Graph,
                                cudaGraphExecUpdateResultInfo *Info) {
  if (!Exec || !Graph || !Info)
    return record(cudaErrorInvalidValue);
  const GraphUpdate Update = updateGraph(*Exec, *Graph);
  *Info = {Update.Result, Update.ErrorNode, nullptr};
  return record(Update.Result ? cudaErrorGraphExecUpdateFailure : cudaSuccess);
}
#endif
