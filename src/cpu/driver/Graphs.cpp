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
  return asDriver([&] { return cudaGraphClone(Made, Graph); });
}

CUresult cuGraphNodeFindInClone(CUgraphNode *Found, CUgraphNode Original,
                                CUgraph Clone) {
  return asDriver(
      [&] { return cudaGraphNodeFindInClone(Found, Original, Clone); });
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

/// The runtime's structure and the driver's have the same members.
CUresult cuGraphExecUpdate(CUgraphExec Ready, CUgraph Graph,
                           CUgraphExecUpdateResultInfo *Info) {
  return asDriver([&] {
    if (!Ready || !Graph || !Info)
      return cudaErrorInvalidValue;
    cudaGraphExecUpdateResultInfo Outcome = {};
    const cudaError_t Refused = cudaGraphExecUpdate(Ready, Graph, &Outcome);
    *Info = bit_cast<CUgraphExecUpdateResultInfo>(Outcome);
    return Refused;
  });
}
