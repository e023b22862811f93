// Every ordinary kind of node, through the runtime's calls.

// RUN: %scratch && warpheat --device cpu %clang -O2 %s %cudart -o app && ./app
// RUN: %if nvcc %{ warpheat --device cpu %nvcc %s -o app && ./app %}

#include "Test.h"

#include <cstdint>

// Since CUDA 13, the calls about edges also take their data.
#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
#else
#define NO_EDGE_DATA
#endif

constexpr cudaMemcpyKind Any = cudaMemcpyDefault;

__device__ int Pair[2];
__global__ void triple(int *Value) { *Value *= 3; }

static void addOne(void *Value) { ++*static_cast<int *>(Value); }
static void addTen(void *Value) { *static_cast<int *>(Value) += 10; }

static cudaGraph_t newGraph() {
  cudaGraph_t Graph = nullptr;
  EXPECT(!cudaGraphCreate(&Graph, 0));
  return Graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t Graph, unsigned Flags = 0) {
  cudaGraphExec_t Ready = nullptr;
  EXPECT(!cudaGraphInstantiateWithFlags(&Ready, Graph, Flags));
  return Ready;
}

static void launch(cudaGraphExec_t Ready) {
  EXPECT(!cudaGraphLaunch(Ready, nullptr) && !cudaDeviceSynchronize());
}

template <typename Calls> static cudaGraph_t capture(Calls Make) {
  cudaStream_t Stream = nullptr;
  cudaGraph_t Graph = nullptr;
  EXPECT(!cudaStreamCreate(&Stream) &&
         !cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  Make(Stream);
  EXPECT(!cudaStreamEndCapture(Stream, &Graph));
  return Graph;
}

static cudaGraph_t tripling(int *Value) {
  return capture(
      [&](cudaStream_t Stream) { triple<<<1, 1, 0, Stream>>>(Value); });
}

static void changeChain() {
  int *Values = shared<int>(2);
  int Result = 0;
  cudaGraph_t Graph = newGraph();
  cudaGraphNode_t Nodes[5] = {};
  auto &[Fill, Child, Empty, Copy, Host] = Nodes;
  cudaMemsetParams Filled = {Values, 0, 300, sizeof(int), 2, 1};
  cudaHostNodeParams Call = {addOne, &Result};
  EXPECT(!cudaGraphAddMemsetNode(&Fill, Graph, nullptr, 0, &Filled));
  EXPECT(
      !cudaGraphAddChildGraphNode(&Child, Graph, &Fill, 1, tripling(Values)));
  EXPECT(!cudaGraphAddEmptyNode(&Empty, Graph, &Child, 1));
  EXPECT(!cudaGraphAddMemcpyNode1D(&Copy, Graph, &Empty, 1, &Result, Values,
                                   sizeof(int), Any));
  EXPECT(!cudaGraphAddHostNode(&Host, Graph, &Copy, 1, &Call));
  cudaGraphExec_t Ready = instantiate(Graph);
  launch(Ready);
  EXPECT(Result == (300 * 3) + 1);

  // A change to the graph reaches the executable one only by an update.
  Filled.value = 5;
  EXPECT(!cudaGraphMemsetNodeSetParams(Fill, &Filled));
  Call.fn = addTen;
  EXPECT(!cudaGraphExecHostNodeSetParams(Ready, Host, &Call));
  launch(Ready);
  EXPECT(Result == (300 * 3) + 10);
#if CUDART_VERSION >= 12000
  cudaGraphExecUpdateResultInfo Update = {};
  EXPECT(!cudaGraphExecUpdate(Ready, Graph, &Update));
  launch(Ready);
  EXPECT(Result == (5 * 3) + 1);

  // The kernel now leaves the first value alone, and nothing fills it.
  EXPECT(!cudaGraphExecChildGraphNodeSetParams(Ready, Child,
                                               tripling(Values + 1)));
  EXPECT(!cudaGraphNodeSetEnabled(Ready, Fill, 0));
  Values[0] = 7;
  launch(Ready);
  EXPECT(Result == 7 + 1 && Values[1] == 5 * 3);
#endif

  cudaMemcpy3DParms Copied = {};
  EXPECT(!cudaGraphMemcpyNodeGetParams(Copy, &Copied) &&
         Copied.dstPtr.ptr == &Result);
  EXPECT(cudaGraphMemcpyNodeSetParams(Fill, &Copied) == cudaErrorInvalidValue);
  // The allocation has only 8 bytes.
  EXPECT(cudaGraphMemcpyNodeSetParams1D(Copy, Values, Values, 12, Any) ==
         cudaErrorInvalidValue);
}

static void changeEdges() {
  int *Value = shared<int>(1);
  cudaGraph_t Graph = tripling(Value);
  cudaGraphNode_t Kernel = nullptr;
  cudaGraphNode_t Host = nullptr;
  size_t Count = 1;
  const cudaHostNodeParams Call = {addOne, Value};
  EXPECT(!cudaGraphGetRootNodes(Graph, &Kernel, &Count));
  EXPECT(!cudaGraphAddHostNode(&Host, Graph, nullptr, 0, &Call));
  EXPECT(!cudaGraphAddDependencies(Graph, &Host, &Kernel, NO_EDGE_DATA 1));
  launch(instantiate(Graph));
  EXPECT(*Value == (0 + 1) * 3);

  cudaGraphExec_t Ready = nullptr;
  EXPECT(!cudaGraphAddDependencies(Graph, &Kernel, &Host, NO_EDGE_DATA 1));
  EXPECT(!cudaGraphGetEdges(Graph, nullptr, nullptr, NO_EDGE_DATA & Count) &&
         Count == 2);
  EXPECT(cudaGraphInstantiateWithFlags(&Ready, Graph, 0) ==
         cudaErrorInvalidValue);
  EXPECT(!cudaGraphRemoveDependencies(Graph, &Host, &Kernel, NO_EDGE_DATA 1));

  cudaGraph_t Clone = nullptr;
  EXPECT(!cudaGraphClone(&Clone, Graph) && !cudaGraphDestroyNode(Kernel));
  launch(instantiate(Clone));
  launch(instantiate(Graph));
  EXPECT(*Value == (3 * 3) + 1 + 1);
}

static void useSymbolsAndEvents() {
  const int Given = 42;
  int Taken = 0;
  cudaEvent_t Events[2] = {};
  EXPECT(!cudaEventCreate(&Events[0]) && !cudaEventCreate(&Events[1]));
  cudaGraph_t Graph = newGraph();
  cudaGraphNode_t Nodes[4] = {};
  auto &[Wait, Write, Read, Record] = Nodes;
  EXPECT(!cudaGraphAddEventWaitNode(&Wait, Graph, nullptr, 0, Events[0]));
  EXPECT(!cudaGraphAddMemcpyNodeToSymbol(&Write, Graph, &Wait, 1, Pair, &Given,
                                         sizeof(int), sizeof(int), Any));
  EXPECT(!cudaGraphAddMemcpyNodeFromSymbol(
      &Read, Graph, &Write, 1, &Taken, Pair, sizeof(int), sizeof(int), Any));
  EXPECT(!cudaGraphAddEventRecordNode(&Record, Graph, &Read, 1, Events[1]));

  float Milliseconds = -1;
  EXPECT(!cudaEventRecord(Events[0]));
  EXPECT(cudaEventElapsedTime(&Milliseconds, Events[0], Events[1]) ==
         cudaErrorInvalidResourceHandle);
  launch(instantiate(Graph));
  EXPECT(!cudaEventElapsedTime(&Milliseconds, Events[0], Events[1]));
  EXPECT(Taken == 42 && Milliseconds >= 0);
}

static uint64_t bytesInGraphs() {
  uint64_t Bytes = 0;
  EXPECT(!cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent,
                                         &Bytes));
  return Bytes;
}

static void allocateInGraphs() {
  int *Result = shared<int>(1);
  cudaGraphExec_t Whole = instantiate(capture([&](cudaStream_t Stream) {
    int *Scratch = nullptr;
    EXPECT(!cudaMallocAsync(&Scratch, sizeof(int), Stream));
    EXPECT(!cudaMemsetAsync(Scratch, 1, sizeof(int), Stream));
    triple<<<1, 1, 0, Stream>>>(Scratch);
    EXPECT(!cudaMemcpyAsync(Result, Scratch, sizeof(int), Any, Stream));
    EXPECT(!cudaFreeAsync(Scratch, Stream));
  }));
  launch(Whole);
  launch(Whole);
  EXPECT(*Result == 0x01010101 * 3 && bytesInGraphs() == 0);

  cudaMemAllocNodeParams Wanted = {};
  Wanted.poolProps.allocType = cudaMemAllocationTypePinned;
  Wanted.poolProps.location.type = cudaMemLocationTypeDevice;
  Wanted.bytesize = 64;
  cudaGraph_t Allocating = newGraph();
  cudaGraph_t Freeing = newGraph();
  cudaGraphNode_t Node = nullptr;
  EXPECT(!cudaGraphAddMemAllocNode(&Node, Allocating, nullptr, 0, &Wanted));
  EXPECT(!cudaGraphAddMemFreeNode(&Node, Freeing, nullptr, 0, Wanted.dptr));
  cudaGraphExec_t Ready = instantiate(Allocating);
  launch(Ready);
  EXPECT(bytesInGraphs() == 64 &&
         cudaGraphLaunch(Ready, nullptr) == cudaErrorInvalidValue);
  launch(instantiate(Freeing));
  launch(Ready);
  EXPECT(!cudaGraphExecDestroy(Ready));
  launch(instantiate(Allocating, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  EXPECT(!cudaFree(Wanted.dptr) && bytesInGraphs() == 0);
}

static void addByDescription() {
#if CUDART_VERSION >= 12020
  int Value = 0;
  cudaGraph_t Graph = newGraph();
  cudaGraphNode_t Node = nullptr;
  cudaGraphNodeParams Described = {};
  Described.type = cudaGraphNodeTypeHost;
  Described.host = {addOne, &Value};
  EXPECT(!cudaGraphAddNode(&Node, Graph, nullptr, NO_EDGE_DATA 0, &Described));
  cudaGraphExec_t Ready = instantiate(Graph);
  launch(Ready);
  Described.host.fn = addTen;
  EXPECT(!cudaGraphExecNodeSetParams(Ready, Node, &Described));
  launch(Ready);
  EXPECT(Value == 1 + 10);
#endif
}

/// Waiting for a stream that is being captured spoils the capture.
static void invalidateCapture() {
  cudaStream_t Stream = nullptr;
  cudaStreamCaptureStatus Status = cudaStreamCaptureStatusNone;
  EXPECT(!cudaStreamCreate(&Stream) &&
         !cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  EXPECT(cudaStreamSynchronize(Stream) == cudaErrorStreamCaptureUnsupported);
  EXPECT(!cudaStreamIsCapturing(Stream, &Status) &&
         Status == cudaStreamCaptureStatusInvalidated);
}

int main() {
  changeChain();
  changeEdges();
  useSymbolsAndEvents();
  allocateInGraphs();
  addByDescription();
  invalidateCapture();
}
