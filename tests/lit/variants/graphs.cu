// A graph's arguments may change after capture, so it gets the generic kernel.
//
// REQUIRES: cuda || wave64
// RUN: %scratch && %use-device
// RUN: %check-variants %clang %s %cudart | FileCheck %s

#include "Launches.h"

__global__ void add(int Amount, int *Data) { Data[threadIndex()] += Amount; }

int main(int NumWords, char ** /*Words*/) {
  int *Data = buffer<int>(64);
  int Amount = 1;
  add<<<1, 64>>>(Amount, Data);
  // CHECK: direct: size1
  launched("direct");
  endTraining(NumWords);

  cudaStream_t Stream = nullptr;
  cudaGraph_t Graph = nullptr;
  cudaStreamCreate(&Stream);
  cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal);
  add<<<1, 64, 0, Stream>>>(Amount, Data);
  cudaStreamEndCapture(Stream, &Graph);

  cudaGraphNode_t Node = nullptr;
  size_t NumNodes = 1;
  cudaKernelNodeParams Parameters = {};
  cudaGraphGetNodes(Graph, &Node, &NumNodes);
  cudaGraphKernelNodeGetParams(Node, &Parameters);
  Amount = 2;
  void *Arguments[] = {&Amount, static_cast<void *>(&Data)};
  Parameters.kernelParams = Arguments;
  cudaGraphKernelNodeSetParams(Node, &Parameters);
  cudaGraphExec_t Ready = nullptr;
  cudaGraphInstantiateWithFlags(&Ready, Graph, 0);
  cudaGraphLaunch(Ready, Stream);
  // CHECK-NEXT: captured: generic
  launched("captured");
}
