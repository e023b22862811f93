#include "cpu/cudart/Allocations.h"
#include "cpu/cudart/GraphNodes.h"
#include "cpu/cudart/Graphs.h"
#include "cpu/cudart/Registry.h"
#include "cpu/hip/Hip.h"

#include "llvm/Support/StringSaver.h"

using namespace llvm;

namespace warpheat::cpu::hip {

static void registerManaged(void *Handle, void **Pointer, const char *Initial,
                            const char *Name, size_t Size) {
  const auto Lock = lockRuntime();
  // The memory belongs to no device, so that a reset does not free it.
  *Pointer = allocate(Size, MemoryKind::Managed, -1);
  std::memcpy(*Pointer, Initial, Size);
  addManaged(Handle, Name, *Pointer);
}

static const char *getErrorName(cudaError_t Error) {
  if (Error == cudaErrorMemoryAllocation)
    return "hipErrorOutOfMemory";
  static BumpPtrAllocator Memory;
  static UniqueStringSaver Saved(Memory);
  const auto Lock = lockRuntime();
  StringRef Name = cudaGetErrorName(Error);
  return Name.consume_front("cuda") ? Saved.save("hip" + Name).data()
                                    : "hipErrorUnknown";
}

static cudaError_t getKernelAttributes(abi::hip::FunctionAttributes *Attributes,
                                       const void *Stub) {
  cudaFuncAttributes Cuda = {};
  if (const cudaError_t Failure = cudaFuncGetAttributes(&Cuda, Stub))
    return Failure;
  return record(
      store(Attributes, abi::hip::FunctionAttributes{
                            .MaxDynamicShared = Cuda.maxDynamicSharedSizeBytes,
                            .MaxThreadsPerBlock = Cuda.maxThreadsPerBlock,
                            .Registers = Cuda.numRegs,
                            .SharedBytes = Cuda.sharedSizeBytes}));
}

/// The memory types are numbered as in ROCm 6 and later.
static cudaError_t getPointerAttributes(abi::hip::PointerAttributes *Attributes,
                                        const void *Address) {
  cudaPointerAttributes Cuda = {};
  if (const cudaError_t Failure = cudaPointerGetAttributes(&Cuda, Address))
    return Failure;
  return record(store(Attributes, abi::hip::PointerAttributes{
                                      Cuda.type, Cuda.device,
                                      Cuda.devicePointer, Cuda.hostPointer,
                                      Cuda.type == cudaMemoryTypeManaged, 0}));
}

static cudaError_t getCaptureInfo(cudaStream_t Stream,
                                  cudaStreamCaptureStatus *Status,
                                  unsigned long long *Id) {
  const auto Lock = lockRuntime();
  if (cudaGraph_t Graph = captureOf(Stream))
    store(Id, Graph->CaptureId);
  return cudaStreamIsCapturing(Stream, Status);
}

static cudaError_t getAddressRange(void **Start, size_t *Size, void *Address) {
  return onDevice([&](Device &) {
    const Allocation *Alloc = findAllocation(Address);
    if (!Alloc)
      return cudaErrorSymbolNotFound;
    store(Start, Alloc->Bytes.data());
    store(Size, Alloc->Bytes.size());
    return cudaSuccess;
  });
}

/// Always fails, since HIP programs cannot map virtual memory on this device.
static cudaError_t getAccess() { return record(cudaErrorInvalidValue); }

static int getDeviceOfStream() {
  int Ordinal = -1;
  cudaGetDevice(&Ordinal);
  return Ordinal;
}

static cudaError_t copy(void *To, const void *From, size_t Size) {
  return cudaMemcpy(To, From, Size, cudaMemcpyDefault);
}

static cudaError_t launchBetweenEvents(const void *Stub, dim3 Grid, dim3 Block,
                                       void **Arguments, size_t SharedBytes,
                                       cudaStream_t Stream, cudaEvent_t Start,
                                       cudaEvent_t End) {
  cudaError_t Result = Start ? cudaEventRecord(Start, Stream) : cudaSuccess;
  if (!Result)
    Result =
        cudaLaunchKernel(Stub, Grid, Block, Arguments, SharedBytes, Stream);
  return Result || !End ? Result : cudaEventRecord(End, Stream);
}

namespace {

/// HIP's kernel node parameters, which are CUDA's in another order.
struct KernelNode {
  dim3 Block;
  void **Extra;
  void *Kernel;
  dim3 Grid;
  void **Arguments;
  unsigned SharedBytes;

  cudaKernelNodeParams forCuda() const {
    return {Kernel, Grid, Block, SharedBytes, Arguments, Extra};
  }
};

} // namespace

static cudaError_t addKernelNode(cudaGraphNode_t *NewNode, cudaGraph_t Graph,
                                 const cudaGraphNode_t *Dependencies,
                                 size_t NumDependencies,
                                 const KernelNode &Params) {
  const cudaKernelNodeParams Cuda = Params.forCuda();
  return cudaGraphAddKernelNode(NewNode, Graph, Dependencies, NumDependencies,
                                &Cuda);
}

static cudaError_t setKernelNode(cudaGraphNode_t Node,
                                 const KernelNode &Params) {
  const cudaKernelNodeParams Cuda = Params.forCuda();
  return cudaGraphKernelNodeSetParams(Node, &Cuda);
}

static cudaError_t getKernelNode(cudaGraphNode_t Node, KernelNode &Params) {
  cudaKernelNodeParams Cuda = {};
  const cudaError_t Result = cudaGraphKernelNodeGetParams(Node, &Cuda);
  Params = {Cuda.blockDim, Cuda.extra,        Cuda.func,
            Cuda.gridDim,  Cuda.kernelParams, Cuda.sharedMemBytes};
  return Result;
}

void *findSpecificCall(StringRef Name) {
  auto AddressOf = [](auto *Function) {
    return reinterpret_cast<void *>(Function);
  };
  static const StringMap<void *> Calls = {
      {"__hipRegisterManagedVar", AddressOf(registerManaged)},
      {"hipDeviceGetAttribute", AddressOf(getAttribute)},
      {"hipDeviceGetName", AddressOf(getName)},
      {"hipExtLaunchKernel", AddressOf(launchBetweenEvents)},
      {"hipFuncGetAttributes", AddressOf(getKernelAttributes)},
      {"hipGetDeviceProperties", AddressOf(getProperties5)},
      {"hipGetDevicePropertiesR0600", AddressOf(getProperties6)},
      {"hipGetErrorName", AddressOf(getErrorName)},
      {"hipGetStreamDeviceId", AddressOf(getDeviceOfStream)},
      {"hipGraphAddKernelNode", AddressOf(addKernelNode)},
      {"hipGraphKernelNodeGetParams", AddressOf(getKernelNode)},
      {"hipGraphKernelNodeSetParams", AddressOf(setKernelNode)},
      {"hipHostFree", AddressOf(cudaFreeHost)},
      {"hipHostMalloc", AddressOf(cudaHostAlloc)},
      {"hipInit", AddressOf(checkContext)},
      {"hipMemGetAccess", AddressOf(getAccess)},
      {"hipMemGetAddressRange", AddressOf(getAddressRange)},
      {"hipMemcpyDtoD", AddressOf(copy)},
      {"hipMemcpyDtoH", AddressOf(copy)},
      {"hipMemcpyHtoD", AddressOf(copy)},
      {"hipMemcpyWithStream", AddressOf(cudaMemcpy)},
      {"hipModuleGetFunction", AddressOf(getFunction)},
      {"hipModuleGetGlobal", AddressOf(getGlobal)},
      {"hipModuleLaunchKernel", AddressOf(launchFunction)},
      {"hipModuleLoad", AddressOf(loadModule)},
      {"hipModuleLoadData", AddressOf(loadModuleData)},
      {"hipModuleLoadDataEx", AddressOf(loadModuleData)},
      {"hipModuleUnload", AddressOf(unloadModule)},
      {"hipPointerGetAttributes", AddressOf(getPointerAttributes)},
      {"hipStreamGetCaptureInfo", AddressOf(getCaptureInfo)}};
  return Calls.lookup(Name);
}

} // namespace warpheat::cpu::hip
