// loads-kernels IMAGE STEP...
//
// Loads loaded.cu's kernels through the driver. Each step launches some in its
// own way, and prints its name and the sum of what they wrote. The input holds
// 0 to 255, which add up to 32640.

#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <fstream>
#include <functional>
#include <map>
#include <numeric>
#include <sstream>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <utility>
#include <vector>

#define MUST(Call)                                                             \
  if (const int Status = (Call); Status != 0) {                                \
    (void)std::fprintf(stderr, "%s gave %d\n", #Call, Status);                 \
    std::exit(1);                                                              \
  }

constexpr unsigned Count = 256;
constexpr size_t Bytes = Count * sizeof(int);

static std::string Image;
static CUcontext Context;
static CUmodule Module;
static CUstream Stream;

namespace {

struct Arguments {
  CUdeviceptr In;
  CUdeviceptr Out;
  int Factor = 3;
  void *Pointers[3] = {&In, &Out, &Factor};

  Arguments() {
    std::vector<int> Numbers(Count);
    std::iota(Numbers.begin(), Numbers.end(), 0);
    MUST(cuMemAlloc(&In, Bytes));
    MUST(cuMemAlloc(&Out, Bytes));
    MUST(cuMemcpyHtoD(In, Numbers.data(), Bytes));
    MUST(cuMemsetD8(Out, 0, Bytes));
    MUST(cuCtxSynchronize());
  }
};

} // namespace

static int sumOf(CUdeviceptr Buffer, unsigned Length = Count) {
  std::vector<int> Numbers(Length);
  MUST(cuCtxSynchronize());
  MUST(cuMemcpyDtoH(Numbers.data(), Buffer, Length * sizeof(int)));
  return std::accumulate(Numbers.begin(), Numbers.end(), 0);
}

static CUfunction function(const char *Name) {
  (void)std::fprintf(stderr, "launching %s\n", Name);
  CUfunction Found = nullptr;
  MUST(cuModuleGetFunction(&Found, Module, Name));
  return Found;
}

static void launch(CUfunction Kernel, void **Pointers, void **Extra = nullptr) {
  MUST(cuLaunchKernel(Kernel, 4, 1, 1, 64, 1, 1, 0, Stream, Pointers, Extra));
}

static int inPlace() {
  Arguments Given;
  Given.Out = Given.In;
  launch(function("scale"), Given.Pointers);
  return sumOf(Given.Out);
}

static int plain() {
  Arguments Given;
  launch(function("scale"), Given.Pointers);
  return sumOf(Given.Out);
}

static int packed() {
  Arguments Given;
  size_t Size = offsetof(Arguments, Factor) + sizeof(int);
  void *Extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &Given,
                   CU_LAUNCH_PARAM_BUFFER_SIZE, &Size, CU_LAUNCH_PARAM_END};
  launch(function("scale"), nullptr, Extra);
  return sumOf(Given.Out);
}

/// Launches as cudart does, in the per-thread default stream.
static int library() {
  CUlibrary Library = nullptr;
  CUkernel Kernel = nullptr;
  void *Launch = nullptr;
  MUST(cuLibraryLoadData(&Library, Image.c_str(), nullptr, nullptr, 0, nullptr,
                         nullptr, 0));
  MUST(cuLibraryGetKernel(&Kernel, Library, "scale"));
  MUST(cuGetProcAddress("cuLaunchKernel", &Launch, 7000,
                        CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM,
                        nullptr));
  Arguments Given;
  MUST(reinterpret_cast<decltype(&cuLaunchKernel)>(Launch)(
      reinterpret_cast<CUfunction>(Kernel), 4, 1, 1, 64, 1, 1, 0, nullptr,
      Given.Pointers, nullptr));
  const int Sum = sumOf(Given.Out);
  MUST(cuLibraryUnload(Library));
  return Sum;
}

static int threads() {
  int Other = 0;
  std::thread Second([&] {
    MUST(cuCtxSetCurrent(Context));
    Other = plain();
  });
  const int Linked = plain();
  Second.join();
  return Linked + Other;
}

/// The program's wait must find its own child, and then no other.
static int children() {
  const int Sum = plain();
  (void)std::fflush(nullptr);
  const pid_t Child = fork();
  if (Child == 0)
    _exit(0);
  return wait(nullptr) == Child && wait(nullptr) < 0 ? Sum : -1;
}

static int early() {
  Arguments Given;
  Arguments Later;
  Later.In = Given.Out;
  CUlaunchAttribute Overlap = {
      .id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
  Overlap.value.programmaticStreamSerializationAllowed = 1;
  const CUlaunchConfig Config = {4, 1, 1, 64, 1, 1, 0, Stream, &Overlap, 1};
  CUfunction Follow = function("follow");
  launch(function("scale"), Given.Pointers);
  MUST(cuLaunchKernelEx(&Config, Follow, Later.Pointers, nullptr));
  return sumOf(Later.Out);
}

/// Launches with the constant's initial value of 2. After setting it to 5,
/// launches once more in the same stream, and once in another.
static int variables() {
  Arguments Given;
  CUfunction Tally = function("tally");
  launch(Tally, Given.Pointers);
  CUdeviceptr Step = 0;
  CUdeviceptr Total = 0;
  const int Five = 5;
  MUST(cuModuleGetGlobal(&Step, nullptr, Module, "Step"));
  MUST(cuMemcpyHtoDAsync(Step, &Five, sizeof(Five), Stream));
  launch(Tally, Given.Pointers);
  MUST(cuStreamSynchronize(Stream));
  MUST(cuStreamCreate(&Stream, CU_STREAM_NON_BLOCKING));
  launch(Tally, Given.Pointers);
  MUST(cuModuleGetGlobal(&Total, nullptr, Module, "Total"));
  return sumOf(Total, 1);
}

static CUgraph capture(Arguments &Given) {
  CUgraph Graph = nullptr;
  MUST(cuStreamBeginCapture(Stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  launch(function("scale"), Given.Pointers);
  MUST(cuStreamEndCapture(Stream, &Graph));
  return Graph;
}

static CUgraphExec instantiate(CUgraph Graph) {
  CUgraphExec Executable = nullptr;
  MUST(cuGraphInstantiateWithFlags(&Executable, Graph, 0));
  return Executable;
}

/// Returns -1 if the graph shows anything but what the program put there.
static int captured() {
  Arguments Given;
  CUgraph Graph = capture(Given);
  MUST(cuGraphLaunch(instantiate(Graph), Stream));
  CUgraphNode Node = nullptr;
  size_t NumNodes = 1;
  CUDA_KERNEL_NODE_PARAMS Shown = {};
  MUST(cuGraphGetNodes(Graph, &Node, &NumNodes));
  MUST(cuGraphKernelNodeGetParams(Node, &Shown));
  return Shown.func == function("scale") && Shown.gridDimX == 4 &&
                 Shown.blockDimX == 64 &&
                 *static_cast<int *>(Shown.kernelParams[2]) == 3
             ? sumOf(Given.Out)
             : -1;
}

/// Launches a graph with the factor 3, and after an update with the factor 4.
static int updated() {
  Arguments Given;
  CUgraphExec Executable = instantiate(capture(Given));
  MUST(cuGraphLaunch(Executable, Stream));
  const int First = sumOf(Given.Out);
  Given.Factor = 4;
  Given.Out = Given.In;
  CUgraphExecUpdateResultInfo Outcome;
  MUST(cuGraphExecUpdate(Executable, capture(Given), &Outcome));
  MUST(cuGraphLaunch(Executable, Stream));
  return First + sumOf(Given.Out);
}

static CUDA_KERNEL_NODE_PARAMS nodeOf(const char *Kernel, Arguments &Given) {
  return {function(Kernel), 4,       1,       1,      64, 1, 1, 0,
          Given.Pointers,   nullptr, nullptr, nullptr};
}

/// Fills the input with ones and scales it by 3, and then in place by 7.
static int built() {
  Arguments Given;
  CUgraph Graph = nullptr;
  CUgraphNode Fill = nullptr;
  CUgraphNode Scale = nullptr;
  const CUDA_MEMSET_NODE_PARAMS Ones = {Given.In, 0, 1, sizeof(int), Count, 1};
  const CUDA_KERNEL_NODE_PARAMS Launch = nodeOf("scale", Given);
  MUST(cuGraphCreate(&Graph, 0));
  MUST(cuGraphAddMemsetNode(&Fill, Graph, nullptr, 0, &Ones, Context));
  MUST(cuGraphAddKernelNode(&Scale, Graph, &Fill, 1, &Launch));
  CUgraphExec Executable = instantiate(Graph);
  MUST(cuGraphLaunch(Executable, Stream));
  const int First = sumOf(Given.Out);
  Given.Factor = 7;
  Given.Out = Given.In;
  MUST(cuGraphExecKernelNodeSetParams(Executable, Scale, &Launch));
  MUST(cuGraphLaunch(Executable, Stream));
  return First + sumOf(Given.Out);
}

/// Sets a node through the call for nodes of any type. It scales by 3 into a
/// new buffer, and then in place by 7.
static int anyNode() {
  Arguments First;
  Arguments Given;
  CUgraph Graph = nullptr;
  CUgraphNode Node = nullptr;
  const CUDA_KERNEL_NODE_PARAMS Launch = nodeOf("scale", First);
  MUST(cuGraphCreate(&Graph, 0));
  MUST(cuGraphAddKernelNode(&Node, Graph, nullptr, 0, &Launch));
  CUgraphExec Executable = instantiate(Graph);
  CUgraphNodeParams Set = {.type = CU_GRAPH_NODE_TYPE_KERNEL};
  Set.kernel = {Launch.func,    4,       1,       1,      64, 1, 1, 0,
                Given.Pointers, nullptr, nullptr, nullptr};
  MUST(cuGraphExecNodeSetParams(Executable, Node, &Set));
  MUST(cuGraphLaunch(Executable, Stream));
  const int Sum = sumOf(Given.Out);
  Given.Factor = 7;
  Given.Out = Given.In;
  MUST(cuGraphExecNodeSetParams(Executable, Node, &Set));
  MUST(cuGraphLaunch(Executable, Stream));
  return Set.kernel.func == Launch.func ? Sum + sumOf(Given.Out) : -1;
}

/// Gives a node another function, which adds 3. The handle of the old kernel
/// stays in the parameters, where the driver ignores it.
static int replaced() {
  Arguments Given;
  CUlibrary Library = nullptr;
  CUgraph Graph = nullptr;
  CUgraphNode Node = nullptr;
  CUDA_KERNEL_NODE_PARAMS Launch = nodeOf("shift", Given);
  CUfunction Shift = std::exchange(Launch.func, nullptr);
  MUST(cuLibraryLoadData(&Library, Image.c_str(), nullptr, nullptr, 0, nullptr,
                         nullptr, 0));
  MUST(cuLibraryGetKernel(&Launch.kern, Library, "scale"));
  MUST(cuGraphCreate(&Graph, 0));
  MUST(cuGraphAddKernelNode(&Node, Graph, nullptr, 0, &Launch));
  CUgraphExec Executable = instantiate(Graph);
  Launch.func = Shift;
  MUST(cuGraphExecKernelNodeSetParams(Executable, Node, &Launch));
  MUST(cuGraphLaunch(Executable, Stream));
  return sumOf(Given.Out);
}

/// Launches a graph of "scale" and \p Other, which share no memory.
static int pair(const char *Other, bool IsBranched) {
  Arguments Given;
  Arguments Apart;
  CUgraph Graph = nullptr;
  CUgraphNode Nodes[2] = {};
  const CUDA_KERNEL_NODE_PARAMS First = nodeOf("scale", Given);
  const CUDA_KERNEL_NODE_PARAMS Second = nodeOf(Other, Apart);
  MUST(cuGraphCreate(&Graph, 0));
  MUST(cuGraphAddKernelNode(&Nodes[0], Graph, nullptr, 0, &First));
  MUST(cuGraphAddKernelNode(&Nodes[1], Graph, Nodes, IsBranched ? 0 : 1,
                            &Second));
  MUST(cuGraphLaunch(instantiate(Graph), Stream));
  return sumOf(Given.Out);
}

int main(int NumWords, char **Words) {
  std::ostringstream File;
  File << std::ifstream(Words[1]).rdbuf();
  Image = File.str();
  MUST(cuInit(0));
  MUST(cuDevicePrimaryCtxRetain(&Context, 0));
  MUST(cuCtxSetCurrent(Context));
  MUST(cuStreamCreate(&Stream, CU_STREAM_NON_BLOCKING));
  // The image is freed before any kernel of it is used.
  MUST(cuModuleLoadData(&Module, std::string(Image).c_str()));
  const std::map<std::string, std::function<int()>> Steps = {
      {"plain", plain},
      {"in-place", inPlace},
      {"packed", packed},
      {"library", library},
      {"threads", threads},
      {"children", children},
      {"early", early},
      {"variables", variables},
      {"captured", captured},
      {"updated", updated},
      {"built", built},
      {"any-node", anyNode},
      {"replaced", replaced},
      {"beside-shift", [] { return pair("shift", true); }},
      {"beside-waits", [] { return pair("waits", true); }},
      {"before-waits", [] { return pair("waits", false); }}};
  for (int I = 2; I < NumWords; ++I) {
    const int Sum = Steps.at(Words[I])();
    (void)std::printf("%s=%d\n", Words[I], Sum);
    (void)std::fflush(stdout);
  }
}
