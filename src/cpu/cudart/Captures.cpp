// Captures the work of streams into graphs.

#include "cpu/cudart/GraphNodes.h"
#include "cpu/cudart/Graphs.h"
#include "cpu/run/Stop.h"

#include "llvm/ADT/SetVector.h"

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

static void beginCapture(cudaStream_t Stream, cudaGraph_t Graph) {
  static uint64_t NumBegun = 0;
  Graph->CaptureId = ++NumBegun;
  Captures[keyOf(Stream)] = Graph;
}

/// A captured node depends on the one before it, whatever their streams.
static cudaError_t capture(cudaGraph_t Graph, const CUgraphNode_st &Node) {
  const auto Held = lockRuntime();
  std::vector<cudaGraphNode_t> &Last = Graph->LastCaptured;
  cudaGraphNode_t Added = nullptr;
  const cudaError_t Refused =
      addNode(&Added, Graph, Last.data(), Last.size(), Node);
  if (!Refused)
    Last = {Added};
  return Refused;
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
    beginCapture(Stream, new CUgraph_st);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t Stream, cudaGraph_t *Made) {
  return onDevice([&](Device &) {
    cudaGraph_t Graph = captureOf(Stream);
    if (!Graph)
      return cudaErrorIllegalState;
    std::erase_if(Captures, [&](auto &Entry) { return Entry.second == Graph; });
    if (!Graph->Ruined)
      return Graph->WasGivenToCapture && !Made ? cudaSuccess
                                               : give(Made, Graph);
    if (!Graph->WasGivenToCapture)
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

#if CUDART_VERSION >= 12030
cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t Stream,
                                          cudaGraph_t Graph,
                                          const cudaGraphNode_t *Earlier,
                                          const cudaGraphEdgeData * /*Edges*/,
                                          size_t NumEarlier,
                                          cudaStreamCaptureMode /*Mode*/) {
  return onDevice([&](Device &) {
    if (!Graph || (!Earlier && NumEarlier != 0))
      return cudaErrorInvalidValue;
    if (captureOf(Stream))
      return cudaErrorIllegalState;
    Graph->WasGivenToCapture = true;
    Graph->LastCaptured.assign(Earlier, Earlier + NumEarlier);
    beginCapture(Stream, Graph);
    return cudaSuccess;
  });
}
#endif

#if CUDART_VERSION >= 12000
/// Every result but the first is optional.
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t Stream,
                                     cudaStreamCaptureStatus *Status,
                                     unsigned long long *Id, cudaGraph_t *Found,
                                     const cudaGraphNode_t **Last,
#if CUDART_VERSION >= 13000
                                     const cudaGraphEdgeData **Edges,
#endif
                                     size_t *NumLast) {
  const auto Held = lockRuntime();
  if (cudaGraph_t Graph = captureOf(Stream)) {
    give(Id, Graph->CaptureId);
    give(Found, Graph);
    give(Last, Graph->LastCaptured.data());
    give(NumLast, Graph->LastCaptured.size());
#if CUDART_VERSION >= 13000
    // All edges are ordinary ones.
    static thread_local std::vector<cudaGraphEdgeData> Ordinary;
    Ordinary.resize(Graph->LastCaptured.size());
    give(Edges, Ordinary.data());
#endif
  }
  return cudaStreamIsCapturing(Stream, Status);
}
#endif

cudaError_t
cudaStreamUpdateCaptureDependencies(cudaStream_t Stream, cudaGraphNode_t *Nodes,
#if CUDART_VERSION >= 13000
                                    const cudaGraphEdgeData * /*Edges*/,
#endif
                                    size_t NumNodes, unsigned Flags) {
  return onDevice([&](Device &) {
    cudaGraph_t Graph = captureOf(Stream);
    if (!Graph || (!Nodes && NumNodes != 0))
      return Graph ? cudaErrorInvalidValue : cudaErrorIllegalState;
    // The list may be the one that cudaStreamGetCaptureInfo gave out.
    SetVector<cudaGraphNode_t> Last(Nodes, Nodes + NumNodes);
    if (Flags != cudaStreamSetCaptureDependencies)
      Last.insert_range(Graph->LastCaptured);
    Graph->LastCaptured.assign(Last.begin(), Last.end());
    return cudaSuccess;
  });
}
