// A node can depend only on nodes that exist. So a graph is a list, and running
// it in the order in which it was made is one of the orders that it allows.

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

static cudaError_t run(const CUgraph_st &Graph, cudaStream_t Stream) {
  for (const CUgraphNode_st &Node : Graph.Nodes) {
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

cudaError_t enqueue(cudaStream_t Stream, std::function<cudaError_t()> Work) {
  return enqueueNode(
      Stream, {.Type = CU_GRAPH_NODE_TYPE_HOST, .Work = std::move(Work)});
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

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *Made, cudaGraph_t Graph,
                                   const cudaGraphNode_t *Earlier,
                                   size_t NumEarlier,
                                   const cudaKernelNodeParams *Given) {
  CUgraphNode_st Node;
  if (const cudaError_t Refused = setKernel(Graph ? &Node : nullptr, Given))
    return Refused;
  return addNode(Made, Graph, Earlier, NumEarlier, std::move(Node));
}

cudaError_t cudaGraphGetNodes(cudaGraph_t Graph, cudaGraphNode_t *Nodes,
                              size_t *Count) {
  if (!Graph || !Count)
    return record(cudaErrorInvalidValue);
  const size_t Size = Graph->Nodes.size();
  for (size_t I = 0; Nodes && I < *Count; ++I)
    Nodes[I] = I < Size ? &Graph->Nodes[I] : nullptr;
  return give(Count, Nodes ? std::min(*Count, Size) : Size);
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t Node,
                                         cudaKernelNodeParams *Result) {
  return record(Node && Node->Type == CU_GRAPH_NODE_TYPE_KERNEL
                    ? give(Result, Node->Kernel)
                    : cudaErrorInvalidValue);
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t Node,
                                         const cudaKernelNodeParams *Given) {
  return setKernel(Node, Given);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t *Made,
                                          cudaGraph_t Graph,
                                          unsigned long long /*Flags*/) {
  if (!Made || !Graph)
    return record(cudaErrorInvalidValue);
  auto Ready = std::make_unique<CUgraphExec_st>();
  const cudaError_t Refused = copyGraph(*Ready, *Graph);
  if (!Refused)
    *Made = Ready.release();
  return Refused;
}

cudaError_t
cudaGraphExecKernelNodeSetParams(cudaGraphExec_t Ready, cudaGraphNode_t Node,
                                 const cudaKernelNodeParams *Given) {
  return setKernel(findCopy(Ready, Node), Given);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t Ready) {
  delete Ready;
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t Ready, cudaStream_t Stream) {
  if (!Ready || captureOf(Stream))
    return record(Ready ? checkWait(Stream) : cudaErrorInvalidValue);
  return run(*Ready, Stream);
}

cudaError_t cudaMemcpyAsync(void *To, const void *From, size_t Size,
                            cudaMemcpyKind Kind, cudaStream_t Stream) {
  return enqueue(Stream, [=] { return cudaMemcpy(To, From, Size, Kind); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void *To, const void *Symbol, size_t Size,
                                      size_t Offset, cudaMemcpyKind Kind,
                                      cudaStream_t Stream) {
  return enqueue(Stream, [=] {
    return cudaMemcpyFromSymbol(To, Symbol, Size, Offset, Kind);
  });
}

cudaError_t cudaMemsetAsync(void *To, int Byte, size_t Size,
                            cudaStream_t Stream) {
  return enqueue(Stream, [=] { return cudaMemset(To, Byte, Size); });
}
