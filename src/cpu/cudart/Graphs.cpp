// Captures, instantiates and launches graphs. A launch runs one node at a time,
// in one of the orders that the graph allows.

#include "cpu/cudart/Graphs.h"

#include "cpu/cudart/GraphNodes.h"
#include "cpu/run/Stop.h"

using namespace llvm;
using namespace warpheat::cpu;

static std::map<const void *, cudaGraph_t> Captures;

/// The legacy stream cannot be captured, nor used while this thread's own is,
/// so null can stand for the latter.
static const void *keyOf(cudaStream_t Stream) {
  static thread_local char Own;
  return Stream && Stream != cudaStreamPerThread ? Stream
                                                 : static_cast<void *>(&Own);
}

/// A captured node depends on the one before it, whatever their streams.
static cudaError_t capture(cudaGraph_t Graph, const CUgraphNode_st &Node) {
  const auto Held = lockRuntime();
  cudaGraphNode_t Last = Graph->Nodes.empty() ? nullptr : &Graph->Nodes.back();
  cudaGraphNode_t Unused = nullptr;
  return addNode(&Unused, Graph, &Last, Last ? 1 : 0, Node);
}

static bool hasCycle(const CUgraph_st &Graph) {
  return runningOrder(Graph).size() != Graph.Nodes.size() ||
         any_of(Graph.Nodes, [](const CUgraphNode_st &Node) {
           return Node.Child && hasCycle(*Node.Child);
         });
}

static cudaError_t run(const CUgraph_st &Graph, cudaStream_t Stream) {
  const std::vector<const CUgraphNode_st *> Order = runningOrder(Graph);
  for (const CUgraphNode_st &Node : make_pointee_range(Order)) {
    if (!Node.IsEnabled)
      continue;
    const cudaKernelNodeParams &Kernel = Node.Kernel;
    cudaError_t Failure = cudaSuccess;
    if (Node.Work)
      Failure = Node.Work();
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

namespace warpheat::cpu {

cudaGraph_t captureOf(cudaStream_t Stream) {
  const auto Held = lockRuntime();
  const auto Found = Captures.find(keyOf(Stream));
  return Found == Captures.end() ? nullptr : Found->second;
}

void joinCapture(cudaStream_t Stream, cudaGraph_t Graph) {
  const auto Held = lockRuntime();
  if (is_contained(make_second_range(Captures), Graph))
    Captures[keyOf(Stream)] = Graph;
}

bool isAnyCapturing() {
  const auto Held = lockRuntime();
  return !Captures.empty();
}

cudaError_t checkWait(std::optional<cudaStream_t> Stream) {
  const auto Held = lockRuntime();
  cudaError_t Result = cudaSuccess;
  // A capture that will never end must not keep the counts from being read.
  if (isStopping())
    Captures.clear();
  for (const auto &[Key, Graph] : Captures) {
    if (!Stream || Key == keyOf(*Stream)) {
      Graph->Ruined = true;
      Result = cudaErrorStreamCaptureUnsupported;
    }
  }
  return Result;
}

cudaError_t enqueueNode(cudaStream_t Stream, const CUgraphNode_st &Node) {
  if (const auto Held = lockRuntime(); cudaGraph_t Graph = captureOf(Stream))
    return capture(Graph, Node);
  return Node.Work();
}

std::optional<cudaError_t> captureLaunch(const cudaLaunchConfig_t &Config,
                                         const void *Stub, void **Arguments) {
  cudaGraph_t Graph = captureOf(Config.stream);
  if (!Graph)
    return std::nullopt;
  const cudaKernelNodeParams Given = {
      .func = const_cast<void *>(Stub),
      .gridDim = Config.gridDim,
      .blockDim = Config.blockDim,
      .sharedMemBytes = static_cast<unsigned>(Config.dynamicSmemBytes),
      .kernelParams = Arguments};
  CUgraphNode_st Node;
  const cudaError_t Refused = setKernel(&Node, &Given);
  return Refused ? Refused : capture(Graph, Node);
}

} // namespace warpheat::cpu

cudaError_t cudaStreamBeginCapture(cudaStream_t Stream,
                                   cudaStreamCaptureMode /*Mode*/) {
  return onDevice([&](Device &) {
    if (captureOf(Stream))
      return cudaErrorIllegalState;
    return cudaGraphCreate(&Captures[keyOf(Stream)], 0);
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t Stream, cudaGraph_t *Made) {
  return onDevice([&](Device &) {
    cudaGraph_t Graph = captureOf(Stream);
    if (!Graph)
      return cudaErrorIllegalState;
    std::erase_if(Captures, [&](auto &Entry) { return Entry.second == Graph; });
    if (!Graph->Ruined)
      return give(Made, Graph);
    delete Graph;
    give(Made, nullptr);
    return cudaErrorStreamCaptureInvalidated;
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *Mode) {
  static thread_local cudaStreamCaptureMode Own = cudaStreamCaptureModeGlobal;
  if (Mode)
    std::swap(*Mode, Own);
  return record(invalidUnless(Mode));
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
