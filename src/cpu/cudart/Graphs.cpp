// Instantiates and launches graphs. A launch runs one node at a time,
// in one of the orders that the graph allows.

#include "cpu/cudart/Graphs.h"

#include "cpu/cudart/GraphNodes.h"

using namespace llvm;
using namespace warpheat::cpu;

static bool hasCycle(const CUgraph_st &Graph) {
  return runningOrder(Graph).size() != Graph.Nodes.size() ||
         any_of(Graph.Nodes, [](const CUgraphNode_st &Node) {
           return Node.Child && hasCycle(*Node.Child);
         });
}

static cudaError_t run(const CUgraph_st &Graph, cudaStream_t Stream);

static cudaError_t runConditional(const CUgraphNode_st &Node,
                                  cudaStream_t Stream) {
  const Conditional &Choice = *Node.Choice;
  const std::list<CUgraphNode_st> &Bodies = Node.Child->Nodes;
  if (Choice.Kind == Conditional::While) {
    cudaError_t Failure = cudaSuccess;
    while (!Failure && Choice.By->Value != 0)
      Failure = run(*Bodies.front().Child, Stream);
    return Failure;
  }
  const unsigned Value = Choice.By->Value;
  const unsigned Chosen = Choice.Kind == Conditional::If ? Value == 0 : Value;
  return Chosen < Bodies.size()
             ? run(*std::next(Bodies.begin(), Chosen)->Child, Stream)
             : cudaSuccess;
}

static cudaError_t run(const CUgraph_st &Graph, cudaStream_t Stream) {
  for (const std::shared_ptr<GraphCondition> &Condition : Graph.Conditions)
    if (Condition->AtLaunch)
      Condition->Value = *Condition->AtLaunch;
  const std::vector<const CUgraphNode_st *> Order = runningOrder(Graph);
  for (const CUgraphNode_st &Node : make_pointee_range(Order)) {
    if (!Node.IsEnabled)
      continue;
    const cudaKernelNodeParams &Kernel = Node.Kernel;
    cudaError_t Failure = cudaSuccess;
    if (Node.Work)
      Failure = Node.Work();
    else if (Node.Choice)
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

cudaError_t cudaGraphCreate(cudaGraph_t *Made, unsigned /*Flags*/) {
  return record(give(Made, Made ? new CUgraph_st : nullptr));
}

cudaError_t cudaGraphDestroy(cudaGraph_t Graph) {
  delete Graph;
  return cudaSuccess;
}

cudaError_t cudaGraphClone(cudaGraph_t *Made, cudaGraph_t Graph) {
  if (!Made || !Graph)
    return record(cudaErrorInvalidValue);
  auto Clone = std::make_unique<CUgraph_st>();
  const cudaError_t Refused = copyGraph(*Clone, *Graph);
  if (!Refused)
    *Made = Clone.release();
  return Refused;
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t *Found,
                                     cudaGraphNode_t Original,
                                     cudaGraph_t Clone) {
  cudaGraphNode_t Copy = findCopy(Clone, Original);
  return record(Copy ? give(Found, Copy) : cudaErrorInvalidValue);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *Made,
                                          cudaGraph_t Graph,
                                          unsigned long long Flags) {
  if (!Made || !Graph || hasCycle(*Graph))
    return record(cudaErrorInvalidValue);
  auto Ready = std::make_unique<CUgraphExec_st>();
  Ready->Flags = Flags;
  const cudaError_t Refused = copyGraph(*Ready, *Graph);
  if (!Refused)
    *Made = Ready.release();
  return Refused;
}

#if CUDART_VERSION >= 12000
cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t *Made,
                                           cudaGraph_t Graph,
                                           cudaGraphInstantiateParams *Params) {
  if (!Params)
    return record(cudaErrorInvalidValue);
  const cudaError_t Refused =
      cudaGraphInstantiateWithFlags(Made, Graph, Params->flags);
  Params->errNode_out = nullptr;
  Params->result_out =
      Refused ? cudaGraphInstantiateError : cudaGraphInstantiateSuccess;
  return Refused;
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t Ready,
                                  unsigned long long *Flags) {
  return record(Ready ? give(Flags, Ready->Flags) : cudaErrorInvalidValue);
}
#endif

#if CUDART_VERSION >= 12030
cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle *Made,
                                             cudaGraph_t Graph,
                                             unsigned AtLaunch,
                                             unsigned Flags) {
  if (!Made || !Graph)
    return record(cudaErrorInvalidValue);
  GraphCondition &Added =
      *Graph->Conditions.emplace_back(std::make_shared<GraphCondition>());
  if ((Flags & cudaGraphCondAssignDefault) != 0)
    Added.AtLaunch = AtLaunch;
  return give(Made, bit_cast<cudaGraphConditionalHandle>(&Added));
}
#endif

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t Ready) {
  delete Ready;
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t Ready, cudaStream_t Stream) {
  if (!Ready || captureOf(Stream))
    return record(Ready ? checkWait(Stream) : cudaErrorInvalidValue);
  if ((Ready->Flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0)
    for (const CUgraphNode_st &Node : Ready->Nodes)
      if (Node.Memory)
        Node.Memory->free();
  return run(*Ready, Stream);
}
