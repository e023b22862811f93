// Kernels decide which bodies of a graph run, and how often.

// REQUIRES: nvcc
// RUN: %scratch && %use-device && warpheat %nvcc %s -o app && ./app

#include "Test.h"

#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA nullptr,
#else
#define NO_EDGE_DATA
#endif

// The linter reads this file as host code, where Clang has no device runtime.
#if CUDART_VERSION >= 12080 && defined(__NVCC__)

__global__ void append(int *Number, int Digit) {
  *Number = (*Number * 10) + Digit;
}

__global__ void setTo(cudaGraphConditionalHandle Handle, unsigned Value) {
  cudaGraphSetConditional(Handle, Value);
}

__global__ void repeatBelow(cudaGraphConditionalHandle Handle,
                            const int *Number, int Limit) {
  cudaGraphSetConditional(Handle, *Number < Limit);
}

/// Adds a node to the stream's capture. Its first body appends \p Digit, its
/// second the next digit, and so on. A value of -1 keeps the default of 1.
static void addConditional(cudaStream_t Stream,
                           cudaGraphConditionalNodeType Type,
                           unsigned NumBodies, int Value, int *Number,
                           int Digit) {
  cudaStreamCaptureStatus Status = cudaStreamCaptureStatusNone;
  cudaGraph_t Graph = nullptr;
  EXPECT(!cudaStreamGetCaptureInfo(Stream, &Status, nullptr, &Graph));
  cudaGraphConditionalHandle Handle = 0;
  EXPECT(!cudaGraphConditionalHandleCreate(&Handle, Graph, 1,
                                           cudaGraphCondAssignDefault));
  if (Value >= 0)
    setTo<<<1, 1, 0, Stream>>>(Handle, Value);

  const cudaGraphNode_t *Last = nullptr;
  size_t NumLast = 0;
  EXPECT(!cudaStreamGetCaptureInfo(Stream, &Status, nullptr, &Graph, &Last,
                                   NO_EDGE_DATA & NumLast));
  cudaGraphNodeParams Wanted = {cudaGraphNodeTypeConditional};
  Wanted.conditional = {Handle, Type, NumBodies};
  cudaGraphNode_t Node = nullptr;
  EXPECT(!cudaGraphAddNode(&Node, Graph, Last, NO_EDGE_DATA NumLast, &Wanted));
  EXPECT(!cudaStreamUpdateCaptureDependencies(
      Stream, &Node, NO_EDGE_DATA 1, cudaStreamSetCaptureDependencies));

  cudaStream_t Inner = nullptr;
  EXPECT(!cudaStreamCreate(&Inner));
  for (unsigned I = 0; I < NumBodies; ++I) {
    EXPECT(!cudaStreamBeginCaptureToGraph(
        Inner, Wanted.conditional.phGraph_out[I], nullptr, nullptr, 0,
        cudaStreamCaptureModeRelaxed));
    append<<<1, 1, 0, Inner>>>(Number, Digit + I);
    if (Type == cudaGraphCondTypeWhile)
      repeatBelow<<<1, 1, 0, Inner>>>(Handle, Number, 100);
    EXPECT(!cudaStreamEndCapture(Inner, nullptr));
  }
}

int main() {
  int *Number = shared<int>(1);
  cudaStream_t Stream = nullptr;
  EXPECT(!cudaStreamCreate(&Stream));
  EXPECT(!cudaStreamBeginCapture(Stream, cudaStreamCaptureModeRelaxed));
  addConditional(Stream, cudaGraphCondTypeWhile, 1, -1, Number, 1); // 111
  addConditional(Stream, cudaGraphCondTypeIf, 1, 0, Number, 9);     // Nothing.
  addConditional(Stream, cudaGraphCondTypeIf, 2, 5, Number, 2);     // 2
  addConditional(Stream, cudaGraphCondTypeIf, 2, 0, Number, 2);     // 3
  addConditional(Stream, cudaGraphCondTypeSwitch, 3, 2, Number, 2); // 4
  addConditional(Stream, cudaGraphCondTypeSwitch, 3, 3, Number, 2); // Nothing.
  cudaGraph_t Graph = nullptr;
  cudaGraphExec_t Ready = nullptr;
  EXPECT(!cudaStreamEndCapture(Stream, &Graph));
  EXPECT(!cudaGraphInstantiate(&Ready, Graph) && !cudaGraphDestroy(Graph));
  // The second launch starts from the loop's default again.
  for (int Launch = 0; Launch < 2; ++Launch) {
    *Number = 0;
    EXPECT(!cudaGraphLaunch(Ready, Stream));
    finish();
    EXPECT(*Number == 111234);
  }
}

#else
int main() {}
#endif
