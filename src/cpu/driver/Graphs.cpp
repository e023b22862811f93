// Creates, clones, instantiates, updates and launches whole graphs.

#include "cpu/cudart/GraphNodes.h"

using namespace llvm;
using namespace warpheat::cpu;

CUresult cuGraphCreate(CUgraph *NewGraph, unsigned Flags) {
  return asDriver([&] { return cudaGraphCreate(NewGraph, Flags); });
}

CUresult cuGraphDestroy(CUgraph Graph) {
  return asDriver([&] { return cudaGraphDestroy(Graph); });
}

CUresult cuGraphGetNodes(CUgraph Graph, CUgraphNode *Nodes, size_t *Count) {
  return asDriver([&] { return cudaGraphGetNodes(Graph, Nodes, Count); });
}

CUresult cuGraphClone(CUgraph *NewGraph, CUgraph Graph) {
  return asDriver([&] { return cudaGraphClone(NewGraph, Graph); });
}

CUresult cuGraphNodeFindInClone(CUgraphNode *Result, CUgraphNode Original,
                                CUgraph Clone) {
  return asDriver(
      [&] { return cudaGraphNodeFindInClone(Result, Original, Clone); });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *NewExec, CUgraph Graph,
                                     unsigned long long Flags) {
  return inContext(
      [&] { return cudaGraphInstantiateWithFlags(NewExec, Graph, Flags); });
}

CUresult cuGraphInstantiateWithParams(CUgraphExec *NewExec, CUgraph Graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS *Params) {
  if (!Params)
    return CUDA_ERROR_INVALID_VALUE;
  const CUresult Failure =
      cuGraphInstantiateWithFlags(NewExec, Graph, Params->flags);
  Params->hErrNode_out = nullptr;
  Params->result_out =
      Failure ? CUDA_GRAPH_INSTANTIATE_ERROR : CUDA_GRAPH_INSTANTIATE_SUCCESS;
  return Failure;
}

CUresult cuGraphLaunch(CUgraphExec Exec, CUstream Stream) {
  return inContext([&] {
    const cudaError_t Failure = checkStreamHandle(Stream);
    return Failure ? Failure : cudaGraphLaunch(Exec, Stream);
  });
}

CUresult cuGraphExecDestroy(CUgraphExec Exec) {
  return asDriver([&] { return cudaGraphExecDestroy(Exec); });
}

/// The runtime's structure and the driver's have the same members.
CUresult cuGraphExecUpdate(CUgraphExec Exec, CUgraph Graph,
                           CUgraphExecUpdateResultInfo *Info) {
  return asDriver([&] {
    if (!Exec || !Graph || !Info)
      return cudaErrorInvalidValue;
    cudaGraphExecUpdateResultInfo Outcome = {};
    const cudaError_t Failure = cudaGraphExecUpdate(Exec, Graph, &Outcome);
    *Info = bit_cast<CUgraphExecUpdateResultInfo>(Outcome);
    return Failure;
  });
}
