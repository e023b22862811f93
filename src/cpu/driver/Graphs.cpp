// Creates, clones, instantiates, updates and launches whole graphs.

#include "cpu/cudart/GraphNodes.h"

using namespace llvm;
using namespace warpheat::cpu;

CUresult cuGraphCreate(CUgraph *Made, unsigned Flags) {
  return asDriver([&] { return cudaGraphCreate(Made, Flags); });
}

CUresult cuGraphDestroy(CUgraph Graph) {
  return asDriver([&] { return cudaGraphDestroy(Graph); });
}

CUresult cuGraphGetNodes(CUgraph Graph, CUgraphNode *Nodes, size_t *Count) {
  return asDriver([&] { return cudaGraphGetNodes(Graph, Nodes, Count); });
}

CUresult cuGraphClone(CUgraph *Made, CUgraph Graph) {
  return asDriver([&] {
    if (!Made || !Graph)
      return cudaErrorInvalidValue;
    auto Clone = std::make_unique<CUgraph_st>();
    const cudaError_t Refused = copyGraph(*Clone, *Graph);
    if (!Refused)
      *Made = Clone.release();
    return Refused;
  });
}

CUresult cuGraphNodeFindInClone(CUgraphNode *Found, CUgraphNode Original,
                                CUgraph Clone) {
  CUgraphNode Copy = findCopy(Clone, Original);
  return asDriver(
      [&] { return Copy ? give(Found, Copy) : cudaErrorInvalidValue; });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *Made, CUgraph Graph,
                                     unsigned long long Flags) {
  return inContext(
      [&] { return cudaGraphInstantiateWithFlags(Made, Graph, Flags); });
}

CUresult cuGraphInstantiateWithParams(CUgraphExec *Made, CUgraph Graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS *Params) {
  if (!Params)
    return CUDA_ERROR_INVALID_VALUE;
  const CUresult Failure =
      cuGraphInstantiateWithFlags(Made, Graph, Params->flags);
  Params->hErrNode_out = nullptr;
  Params->result_out =
      Failure ? CUDA_GRAPH_INSTANTIATE_ERROR : CUDA_GRAPH_INSTANTIATE_SUCCESS;
  return Failure;
}

CUresult cuGraphLaunch(CUgraphExec Ready, CUstream Stream) {
  return inContext([&] {
    const cudaError_t Refused = checkStreamHandle(Stream);
    return Refused ? Refused : cudaGraphLaunch(Ready, Stream);
  });
}

CUresult cuGraphExecDestroy(CUgraphExec Ready) {
  return asDriver([&] { return cudaGraphExecDestroy(Ready); });
}

/// Says why \p New cannot update \p Old. Nodes are paired in the order in which
/// they were added.
static CUgraphExecUpdateResultInfo compare(const CUgraph_st &Old,
                                           CUgraph_st &New) {
  if (Old.Nodes.size() != New.Nodes.size())
    return {.result = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED};
  for (auto [Before, After] : zip(Old.Nodes, New.Nodes)) {
    if (Before.Type != After.Type)
      return {CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED, &After, nullptr};
    if (!llvm::equal(
            Before.Dependencies, After.Dependencies,
            [](CUgraphNode A, CUgraphNode B) { return A->Index == B->Index; }))
      return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, &After, nullptr};
    if (Before.Child)
      if (const auto Inner = compare(*Before.Child, *After.Child); Inner.result)
        return Inner;
  }
  return {.result = CU_GRAPH_EXEC_UPDATE_SUCCESS};
}

/// After an update, a program still names an executable graph's nodes by those
/// of the graph that it instantiated.
static void keepOriginals(CUgraph_st &New, const CUgraph_st &Old) {
  for (auto [After, Before] : zip(New.Nodes, Old.Nodes)) {
    After.Original = Before.Original;
    if (After.Child)
      keepOriginals(*After.Child, *Before.Child);
  }
}

CUresult cuGraphExecUpdate(CUgraphExec Ready, CUgraph Graph,
                           CUgraphExecUpdateResultInfo *Info) {
  return asDriver([&] {
    if (!Ready || !Graph || !Info)
      return cudaErrorInvalidValue;
    *Info = compare(*Ready, *Graph);
    if (Info->result != CU_GRAPH_EXEC_UPDATE_SUCCESS)
      return cudaErrorGraphExecUpdateFailure;
    CUgraph_st Updated;
    if (const cudaError_t Refused = copyGraph(Updated, *Graph)) {
      Info->result = CU_GRAPH_EXEC_UPDATE_ERROR;
      return Refused;
    }
    keepOriginals(Updated, *Ready);
    Ready->Nodes.swap(Updated.Nodes);
    return cudaSuccess;
  });
}
