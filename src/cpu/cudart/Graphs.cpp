// A node can depend only on nodes that exist. So a graph is a list, and running
// it in the order in which it was made is one of the orders that it allows.

#include "cpu/cudart/Graphs.h"

#include "cpu/cudart/Registry.h"

#include <cstring>
#include <deque>

using namespace llvm;
using namespace warpheat::cpu;

// NOLINTBEGIN(readability-identifier-naming): CUDA's handles point to these.
struct CUgraphNode_st {
  /// Empty for a kernel.
  std::function<cudaError_t()> Work;
  cudaKernelNodeParams Kernel = {};
  /// Never changed once made, so copies of the node share them.
  std::shared_ptr<std::pair<std::vector<char>, std::vector<void *>>> Arguments;
  /// In an executable graph, the node that it is a copy of.
  cudaGraphNode_t Original = nullptr;
};

struct CUgraph_st {
  std::deque<CUgraphNode_st> Nodes;
  bool Ruined = false;
};

struct CUgraphExec_st : CUgraph_st {};
// NOLINTEND(readability-identifier-naming)

static std::map<const void *, cudaGraph_t> Captures;

/// The legacy stream cannot be captured, nor used while this thread's own is,
/// so null can stand for the latter.
static const void *keyOf(cudaStream_t Stream) {
  static thread_local char Own;
  return Stream && Stream != cudaStreamPerThread ? Stream
                                                 : static_cast<void *>(&Own);
}

static cudaError_t setKernel(CUgraphNode_st *Node,
                             const cudaKernelNodeParams *Given) {
  return onDevice([&](Device &Own) {
    if (!Node || !Given || Node->Work)
      return cudaErrorInvalidValue;
    const Program::Kernel *Found = findKernel(Own, Given->func);
    if (!Found)
      return cudaErrorInvalidDeviceFunction;
    const KernelShape &Shape = Found->Shape;
    if (!Given->kernelParams && !Shape.Parameters.empty())
      return cudaErrorInvalidValue;
    auto Kept = std::make_shared<decltype(Node->Arguments)::element_type>();
    auto &[Bytes, Addresses] = *Kept;
    Bytes.resize(Shape.ArgumentBytes);
    for (const auto [Index, Parameter] : enumerate(Shape.Parameters))
      Addresses.push_back(std::memcpy(&Bytes[Parameter.Offset],
                                      Given->kernelParams[Index],
                                      Parameter.Size));
    Node->Kernel = *Given;
    Node->Kernel.kernelParams = Addresses.data();
    Node->Arguments = std::move(Kept);
    return cudaSuccess;
  });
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
  for (const auto &[Key, Graph] : Captures) {
    if (!Stream || Key == keyOf(*Stream)) {
      Graph->Ruined = true;
      Result = cudaErrorStreamCaptureUnsupported;
    }
  }
  return Result;
}

cudaError_t enqueue(cudaStream_t Stream, std::function<cudaError_t()> Work) {
  if (const auto Held = lockRuntime(); cudaGraph_t Graph = captureOf(Stream)) {
    Graph->Nodes.push_back({.Work = std::move(Work)});
    return cudaSuccess;
  }
  return Work();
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
  cudaGraphNode_t Unused = nullptr;
  return cudaGraphAddKernelNode(&Unused, Graph, nullptr, 0, &Given);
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
                                   const cudaGraphNode_t * /*Earlier*/,
                                   size_t /*NumEarlier*/,
                                   const cudaKernelNodeParams *Given) {
  CUgraphNode_st Node;
  if (const cudaError_t Refused = setKernel(Graph ? &Node : nullptr, Given))
    return Refused;
  return onDevice(
      [&](Device &) { return give(Made, &Graph->Nodes.emplace_back(Node)); });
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
  return record(Node && !Node->Work ? give(Result, Node->Kernel)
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
  *Made = new CUgraphExec_st;
  for (CUgraphNode_st &Node : Graph->Nodes)
    (*Made)->Nodes.emplace_back(Node).Original = &Node;
  return cudaSuccess;
}

cudaError_t
cudaGraphExecKernelNodeSetParams(cudaGraphExec_t Ready, cudaGraphNode_t Node,
                                 const cudaKernelNodeParams *Given) {
  if (Ready)
    for (CUgraphNode_st &Own : Ready->Nodes)
      if (Own.Original == Node)
        return setKernel(&Own, Given);
  return record(cudaErrorInvalidValue);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t Ready) {
  delete Ready;
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t Ready, cudaStream_t Stream) {
  if (!Ready || captureOf(Stream))
    return record(Ready ? checkWait(Stream) : cudaErrorInvalidValue);
  for (const CUgraphNode_st &Node : Ready->Nodes) {
    const cudaKernelNodeParams &Own = Node.Kernel;
    if (const cudaError_t Failure =
            Node.Work ? Node.Work()
                      : cudaLaunchKernel(Own.func, Own.gridDim, Own.blockDim,
                                         Own.kernelParams, Own.sharedMemBytes,
                                         Stream))
      return Failure;
  }
  return cudaSuccess;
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
