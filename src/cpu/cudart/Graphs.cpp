// Instantiates and launches graphs. A launch runs one node at a time,
// in one of the orders that the graph allows.

#include "cpu/cudart/Graphs.h"

#include "cpu/cudart/GraphNodes.h"

using namespace llvm;
using namespace warpheat::cpu;

static bool hasCycle(const CUgraph_st &Graph) {
  return topologicalOrder(Graph).size() != Graph.Nodes.size() ||
         any_of(Graph.Nodes, [](const CUgraphNode_st &Node) {
           return Node.Child && hasCycle(*Node.Child);
         });
}

static cudaError_t run(const CUgraph_st &Graph, cudaStream_t Stream);

static cudaError_t runConditional(const CUgraphNode_st &Node,
                                  cudaStream_t Stream) {
  const Conditional &Branch = *Node.Branch;
  const std::list<CUgraphNode_st> &Bodies = Node.Child->Nodes;
  if (Branch.Kind == Conditional::While) {
    cudaError_t Failure = cudaSuccess;
    while (!Failure && Branch.Condition->Value != 0)
      Failure = run(*Bodies.front().Child, Stream);
    return Failure;
  }
  const unsigned Value = Branch.Condition->Value;
  const unsigned Chosen = Branch.Kind == Conditional::If ? Value == 0 : Value;
  return Chosen < Bodies.size()
             ? run(*std::next(Bodies.begin(), Chosen)->Child, Stream)
             : cudaSuccess;
}

static cudaError_t run(const CUgraph_st &Graph, cudaStream_t Stream) {
  for (const std::shared_ptr<GraphCondition> &Condition : Graph.Conditions)
    if (Condition->DefaultValue)
      Condition->Value = *Condition->DefaultValue;
  const std::vector<const CUgraphNode_st *> Order = topologicalOrder(Graph);
  for (const CUgraphNode_st &Node : make_pointee_range(Order)) {
    if (!Node.IsEnabled)
      continue;
    const cudaKernelNodeParams &Kernel = Node.Kernel;
    cudaError_t Failure = cudaSuccess;
    if (Node.Work)
      Failure = Node.Work();
    else if (Node.Branch)
      Failure = runConditional(Node, Stream);
    else if (Node.Child)
      Failure = run(*Node.Child, Stream);
    else if (Node.Type == CU_GRAPH_NODE_TYPE_KERNEL)
      Failure =
          cudaLaunchKernel(Kernel.func, Kernel.gridDim, Kernel.blockDim,
                           Kernel.kernelParams, Kernel.sharedMemBytes, Stream);
    if (Failure)
      return Failure;
  }
  return cudaSuccess;
}

cudaError_t cudaGraphCreate(cudaGraph_t *NewGraph, unsigned /*Flags*/) {
  return record(store(NewGraph, NewGraph ? new CUgraph_st : nullptr));
}

cudaError_t cudaGraphDestroy(cudaGraph_t Graph) {
  delete Graph;
  return cudaSuccess;
}

cudaError_t cudaGraphClone(cudaGraph_t *NewGraph, cudaGraph_t Graph) {
  if (!NewGraph || !Graph)
    return record(cudaErrorInvalidValue);
  auto Clone = std::make_unique<CUgraph_st>();
  const cudaError_t Failure = copyGraph(*Clone, *Graph);
  if (!Failure)
    *NewGraph = Clone.release();
  return Failure;
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t *Result,
                                     cudaGraphNode_t Original,
                                     cudaGraph_t Clone) {
  cudaGraphNode_t Copy = findCopy(Clone, Original);
  return record(Copy ? store(Result, Copy) : cudaErrorInvalidValue);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *NewExec,
                                          cudaGraph_t Graph,
                                          unsigned long long Flags) {
  if (!NewExec || !Graph || hasCycle(*Graph))
    return record(cudaErrorInvalidValue);
  auto Exec = std::make_unique<CUgraphExec_st>();
  Exec->Flags = Flags;
  const cudaError_t Failure = copyGraph(*Exec, *Graph);
  if (!Failure)
    *NewExec = Exec.release();
  return Failure;
}

#if CUDART_VERSION >= 12000
cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t *NewExec,
                                           cudaGraph_t Graph,
                                           cudaGraphInstantiateParams *Params) {
  if (!Params)
    return record(cudaErrorInvalidValue);
  const cudaError_t Failure =
      cudaGraphInstantiateWithFlags(NewExec, Graph, Params->flags);
  Params->errNode_out = nullptr;
  Params->result_out =
      Failure ? cudaGraphInstantiateError : cudaGraphInstantiateSuccess;
  return Failure;
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t Exec,
                                  unsigned long long *Flags) {
  return record(Exec ? store(Flags, Exec->Flags) : cudaErrorInvalidValue);
}
#endif

#if CUDART_VERSION >= 12030
cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle *Handle,
                                             cudaGraph_t Graph,
                                             unsigned DefaultValue,
                                             unsigned Flags) {
  if (!Handle || !Graph)
    return record(cudaErrorInvalidValue);
  GraphCondition &Added =
      *Graph->Conditions.emplace_back(std::make_shared<GraphCondition>());
  if ((Flags & cudaGraphCondAssignDefault) != 0)
    Added.DefaultValue = DefaultValue;
  return store(Handle, bit_cast<cudaGraphConditionalHandle>(&Added));
}
#endif

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t Exec) {
  delete Exec;
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t Exec, cudaStream_t Stream) {
  if (!Exec || captureOf(Stream))
    return record(Exec ? checkWait(Stream) : cudaErrorInvalidValue);
  if ((Exec->Flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0)
    for (const CUgraphNode_st &Node : Exec->Nodes)
      if (Node.Memory)
        Node.Memory->free();
  return run(*Exec, Stream);
}
