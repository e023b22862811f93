// Graphs of the driver run on the CPU, and an executable graph is a snapshot.
//
// REQUIRES: nvcc, cpu-driver
// RUN: %scratch
// RUN: %nvcc-any-arch -arch=sm_90 -ptx %S/Inputs/kernels.cu -o k.ptx
// RUN: %host-clang -I%cuda-bin/../include %s -L%libraries/cpu-driver -lcuda \
// RUN:   -DCUDA_API_PER_THREAD_DEFAULT_STREAM -o app
// RUN: env LD_LIBRARY_PATH=%libraries/cpu-driver ./app

#include "Inputs/Driver.h"

static int sumAfter(CUgraphExec Ready, CUdeviceptr Data) {
  MUST(cuGraphLaunch(Ready, nullptr));
  return sum(Data);
}

int main() {
  CUcontext Context = start();
  CUmodule Module = nullptr;
  MUST(cuModuleLoad(&Module, "k.ptx"));
  CUdeviceptr Data = zeros();
  int Amount = 1;
  void *Arguments[] = {&Data, &Amount};

  // The graph sets each element to 300, and then adds Amount + 5.
  CUgraph Graph = nullptr;
  MUST(cuStreamBeginCapture(nullptr, CU_STREAM_CAPTURE_MODE_GLOBAL));
  MUST(cuMemsetD2D32Async(Data, 32 * sizeof(int), 300, 32, 2, nullptr));
  MUST(cuLaunchKernel(functionIn(Module, "add"), 2, 1, 1, 32, 1, 1, 0, nullptr,
                      Arguments, nullptr));
  MUST(cuStreamEndCapture(nullptr, &Graph));
  EXPECT(sum(Data) == 0);
  CUgraphNode Nodes[2] = {};
  size_t NumNodes = 2;
  MUST(cuGraphGetNodes(Graph, Nodes, &NumNodes));
  auto [Fill, Kernel] = Nodes;
  CUgraphExec Ready = nullptr;
  MUST(cuGraphInstantiate(&Ready, Graph, 0));
  EXPECT(sumAfter(Ready, Data) == 64 * (300 + 1 + 5));

  // A change to the graph takes effect only with an update.
  CUDA_KERNEL_NODE_PARAMS Add = {};
  MUST(cuGraphKernelNodeGetParams(Kernel, &Add));
  EXPECT(Add.ctx == Context && Add.kernelParams[1] != &Amount);
  *static_cast<int *>(Add.kernelParams[1]) = 2;
  MUST(cuGraphKernelNodeSetParams(Kernel, &Add));
  EXPECT(sumAfter(Ready, Data) == 64 * (300 + 1 + 5));
  CUgraphExecUpdateResultInfo Info = {};
  MUST(cuGraphExecUpdate(Ready, Graph, &Info));
  EXPECT(sumAfter(Ready, Data) == 64 * (300 + 2 + 5));

  // An update from a clone brings a function with fewer arguments.
  CUgraph Clone = nullptr;
  CUgraphNode Cloned = nullptr;
  MUST(cuGraphClone(&Clone, Graph));
  MUST(cuGraphNodeFindInClone(&Cloned, Kernel, Clone));
  Add.kernelParams = Arguments;
  CUDA_KERNEL_NODE_PARAMS Twice = Add;
  Twice.func = functionIn(Module, "twice");
  MUST(cuGraphKernelNodeSetParams(Cloned, &Twice));
  MUST(cuGraphExecUpdate(Ready, Clone, &Info));
  EXPECT(sumAfter(Ready, Data) == 64 * 300 * 2);

  // The nodes of the first graph still name those of the executable one.
  CUDA_MEMSET_NODE_PARAMS Pattern = {};
  MUST(cuGraphMemsetNodeGetParams(Fill, &Pattern));
  Pattern.value = 7;
  MUST(cuGraphExecMemsetNodeSetParams(Ready, Fill, &Pattern, Context));
  MUST(cuGraphExecKernelNodeSetParams(Ready, Kernel, &Add));
  EXPECT(sumAfter(Ready, Data) == 64 * (7 + 1 + 5));

  // The clone leaves 600, the child 307, and a last kernel doubles that.
  CUgraph Inner = Graph;
  CUgraphNode Child = nullptr;
  CUgraphNode Last = nullptr;
  MUST(cuGraphAddChildGraphNode(&Child, Clone, &Cloned, 1, Inner));
  MUST(cuGraphAddKernelNode(&Last, Clone, &Child, 1, &Twice));
  MUST(cuGraphDestroy(Inner));
  EXPECT(cuGraphExecUpdate(Ready, Clone, &Info) ==
         CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  EXPECT(Info.result == CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
  MUST(cuGraphExecDestroy(Ready));

  // The same graph then copies its result.
  const CUdeviceptr Result = zeros();
  const CUDA_MEMCPY3D Copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                              .srcDevice = Data,
                              .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                              .dstDevice = Result,
                              .WidthInBytes = Count * sizeof(int),
                              .Height = 1,
                              .Depth = 1};
  MUST(cuGraphAddMemcpyNode(&Child, Clone, &Last, 1, &Copy, Context));
  CUDA_GRAPH_INSTANTIATE_PARAMS Params = {};
  MUST(cuGraphInstantiateWithParams(&Ready, Clone, &Params));
  MUST(cuGraphDestroy(Clone));
  EXPECT(sumAfter(Ready, Result) == 64 * 307 * 2);
  MUST(cuGraphExecDestroy(Ready));
}
