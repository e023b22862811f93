// Captures the work of streams into graphs.

#include "cpu/cudart/GraphNodes.h"
#include "cpu/cudart/Graphs.h"
#include "cpu/run/Stop.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace warpheat::cpu;

static std::map<const void *, cudaGraph_t> Captures;

/// Returns a stream's key in Captures. Null can stand for the per-thread
/// default stream, since the legacy stream can neither be captured nor be used
/// while that stream is being captured.
static const void *keyOf(cudaStream_t Stream) {
  static thread_local char PerThreadKey;
  return Stream && Stream != cudaStreamPerThread
             ? Stream
             : static_cast<void *>(&PerThreadKey);
}

static thread_local cudaStreamCaptureMode ThreadMode =
    cudaStreamCaptureModeGlobal;

static void beginCapture(cudaStream_t Stream, cudaGraph_t Graph,
                         cudaStreamCaptureMode Mode) {
  static uint64_t NumBegun = 0;
  Graph->IsGlobalCapture = Mode == cudaStreamCaptureModeGlobal;
  Graph->CaptureId = ++NumBegun;
  Captures[keyOf(Stream)] = Graph;
}

/// Adds a node to a capture. It depends on the node captured before it, even if
/// their streams differ.
static cudaError_t capture(cudaGraph_t Graph, const CUgraphNode_st &Node) {
  const auto Lock = lockRuntime();
  std::vector<cudaGraphNode_t> &Dependencies = Graph->LastCaptured;
  cudaGraphNode_t Added = nullptr;
  const cudaError_t Failure =
      addNode(&Added, Graph, Dependencies.data(), Dependencies.size(), Node);
  if (!Failure)
    Dependencies = {Added};
  return Failure;
}

namespace warpheat::cpu {

cudaGraph_t captureOf(cudaStream_t Stream) {
  const auto Lock = lockRuntime();
  const auto Entry = Captures.find(keyOf(Stream));
  return Entry == Captures.end() ? nullptr : Entry->second;
}

void joinCapture(cudaStream_t Stream, cudaGraph_t Graph) {
  const auto Lock = lockRuntime();
  if (is_contained(make_second_range(Captures), Graph))
    Captures[keyOf(Stream)] = Graph;
}

bool isAnyCapturing() {
  const auto Lock = lockRuntime();
  return !Captures.empty();
}

cudaError_t checkWait(std::optional<cudaStream_t> Stream) {
  const auto Lock = lockRuntime();
  cudaError_t Result = cudaSuccess;
  // A capture that will never end must not keep the counts from being read.
  if (isStopping())
    Captures.clear();
  for (const auto &[Key, Graph] : Captures) {
    if (!Stream || Key == keyOf(*Stream)) {
      Graph->IsInvalidated = true;
      Result = cudaErrorStreamCaptureUnsupported;
    }
  }
  return Result;
}

cudaError_t checkQuery() {
  const auto Lock = lockRuntime();
  cudaError_t Result = cudaSuccess;
  for (cudaGraph_t Graph : make_second_range(Captures))
    if (Graph->IsGlobalCapture && ThreadMode == cudaStreamCaptureModeGlobal) {
      Graph->IsInvalidated = true;
      Result = cudaErrorStreamCaptureUnsupported;
    }
  return Result;
}

cudaError_t enqueueNode(cudaStream_t Stream, const CUgraphNode_st &Node) {
  if (const auto Lock = lockRuntime(); cudaGraph_t Graph = captureOf(Stream))
    return capture(Graph, Node);
  return Node.Work();
}

std::optional<cudaError_t> captureLaunch(const cudaLaunchConfig_t &Config,
                                         const void *Stub, void **Arguments) {
  cudaGraph_t Graph = captureOf(Config.stream);
  if (!Graph)
    return std::nullopt;
  const cudaKernelNodeParams Params = {
      .func = const_cast<void *>(Stub),
      .gridDim = Config.gridDim,
      .blockDim = Config.blockDim,
      .sharedMemBytes = static_cast<unsigned>(Config.dynamicSmemBytes),
      .kernelParams = Arguments};
  CUgraphNode_st Node;
  const cudaError_t Failure = setKernel(&Node, &Params);
  return Failure ? Failure : capture(Graph, Node);
}

} // namespace warpheat::cpu

cudaError_t cudaStreamBeginCapture(cudaStream_t Stream,
                                   cudaStreamCaptureMode Mode) {
  return onDevice([&](Device &) {
    if (captureOf(Stream))
      return cudaErrorIllegalState;
    beginCapture(Stream, new CUgraph_st, Mode);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t Stream, cudaGraph_t *Result) {
  return onDevice([&](Device &) {
    cudaGraph_t Graph = captureOf(Stream);
    if (!Graph)
      return cudaErrorIllegalState;
    std::erase_if(Captures, [&](auto &Entry) { return Entry.second == Graph; });
    if (!Graph->IsInvalidated)
      return Graph->IsUserOwned && !Result ? cudaSuccess : store(Result, Graph);
    if (!Graph->IsUserOwned)
      delete Graph;
    store(Result, nullptr);
    return cudaErrorStreamCaptureInvalidated;
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode *Mode) {
  if (Mode)
    std::swap(*Mode, ThreadMode);
  return record(invalidUnless(Mode));
}

#if CUDART_VERSION >= 12030
cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t Stream,
                                          cudaGraph_t Graph,
                                          const cudaGraphNode_t *Dependencies,
                                          const cudaGraphEdgeData * /*Edges*/,
                                          size_t NumDependencies,
                                          cudaStreamCaptureMode Mode) {
  return onDevice([&](Device &) {
    if (!Graph || (!Dependencies && NumDependencies != 0))
      return cudaErrorInvalidValue;
    if (captureOf(Stream))
      return cudaErrorIllegalState;
    Graph->IsUserOwned = true;
    Graph->LastCaptured.assign(Dependencies, Dependencies + NumDependencies);
    beginCapture(Stream, Graph, Mode);
    return cudaSuccess;
  });
}
#endif

#if CUDART_VERSION >= 12000
/// Every result but the first is optional.
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t Stream,
                                     cudaStreamCaptureStatus *Status,
                                     unsigned long long *Id,
                                     cudaGraph_t *Captured,
                                     const cudaGraphNode_t **Dependencies,
#if CUDART_VERSION >= 13000
                                     const cudaGraphEdgeData **Edges,
#endif
                                     size_t *NumDependencies) {
  const auto Lock = lockRuntime();
  if (cudaGraph_t Graph = captureOf(Stream)) {
    store(Id, Graph->CaptureId);
    store(Captured, Graph);
    store(Dependencies, Graph->LastCaptured.data());
    store(NumDependencies, Graph->LastCaptured.size());
#if CUDART_VERSION >= 13000
    // All edges have the default type.
    static thread_local std::vector<cudaGraphEdgeData> DefaultEdges;
    DefaultEdges.resize(Graph->LastCaptured.size());
    store(Edges, DefaultEdges.data());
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
    // The list may be the one that cudaStreamGetCaptureInfo returned.
    SetVector<cudaGraphNode_t> Dependencies(Nodes, Nodes + NumNodes);
    if (Flags != cudaStreamSetCaptureDependencies)
      Dependencies.insert_range(Graph->LastCaptured);
    Graph->LastCaptured.assign(Dependencies.begin(), Dependencies.end());
    return cudaSuccess;
  });
}
