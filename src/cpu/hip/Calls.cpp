#include "cpu/cudart/Allocations.h"
#include "cpu/cudart/Registry.h"
#include "cpu/hip/Hip.h"

#include "llvm/Support/StringSaver.h"

using namespace llvm;

namespace warpheat::cpu::hip {

static void registerManaged(void *Handle, void **Pointer, const char *Initial,
                            const char *Name, size_t Size) {
  const auto Held = lockRuntime();
  // Of no device, so that a reset leaves it.
  *Pointer = allocate(Size, MemoryKind::Managed, -1);
  std::memcpy(*Pointer, Initial, Size);
  addManaged(Handle, Name, *Pointer);
}

static const char *getErrorName(cudaError_t Error) {
  if (Error == cudaErrorMemoryAllocation)
    return "hipErrorOutOfMemory";
  static BumpPtrAllocator Memory;
  static UniqueStringSaver Saved(Memory);
  const auto Held = lockRuntime();
  StringRef Name = cudaGetErrorName(Error);
  return Name.consume_front("cuda") ? Saved.save("hip" + Name).data()
                                    : "hipErrorUnknown";
}

static cudaError_t getKernelAttributes(abi::hip::FunctionAttributes *Attributes,
                                       const void *Stub) {
  cudaFuncAttributes Own = {};
  if (const cudaError_t Failure = cudaFuncGetAttributes(&Own, Stub))
    return Failure;
  return record(
      give(Attributes, abi::hip::FunctionAttributes{
                           .MaxDynamicShared = Own.maxDynamicSharedSizeBytes,
                           .MaxThreadsPerBlock = Own.maxThreadsPerBlock,
                           .Registers = Own.numRegs,
                           .SharedBytes = Own.sharedSizeBytes}));
}

/// The kinds of memory are numbered as from ROCm 6 on.
static cudaError_t getPointerAttributes(abi::hip::PointerAttributes *Attributes,
                                        const void *Address) {
  cudaPointerAttributes Own = {};
  if (const cudaError_t Failure = cudaPointerGetAttributes(&Own, Address))
    return Failure;
  return record(give(Attributes, abi::hip::PointerAttributes{
                                     Own.type, Own.device, Own.devicePointer,
                                     Own.hostPointer,
                                     Own.type == cudaMemoryTypeManaged, 0}));
}

static cudaError_t getAddressRange(void **Start, size_t *Size, void *Address) {
  return onDevice([&](Device &) {
    const Allocation *Holder = findAllocation(Address);
    if (!Holder)
      return cudaErrorSymbolNotFound;
    give(Start, Holder->Bytes.data());
    give(Size, Holder->Bytes.size());
    return cudaSuccess;
  });
}

/// No memory here is mapped by hand.
static cudaError_t getAccess() { return record(cudaErrorInvalidValue); }

static int getDeviceOfStream() {
  int Number = -1;
  cudaGetDevice(&Number);
  return Number;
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

/// CUDA's members, in another order.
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

static cudaError_t addKernelNode(cudaGraphNode_t *Made, cudaGraph_t Graph,
                                 const cudaGraphNode_t *After, size_t NumAfter,
                                 const KernelNode &Given) {
  const cudaKernelNodeParams Own = Given.forCuda();
  return cudaGraphAddKernelNode(Made, Graph, After, NumAfter, &Own);
}

static cudaError_t setKernelNode(cudaGraphNode_t Node,
                                 const KernelNode &Given) {
  const cudaKernelNodeParams Own = Given.forCuda();
  return cudaGraphKernelNodeSetParams(Node, &Own);
}

static cudaError_t getKernelNode(cudaGraphNode_t Node, KernelNode &Wanted) {
  cudaKernelNodeParams Own = {};
  const cudaError_t Result = cudaGraphKernelNodeGetParams(Node, &Own);
  Wanted = {Own.blockDim, Own.extra,        Own.func,
            Own.gridDim,  Own.kernelParams, Own.sharedMemBytes};
  return Result;
}

void *findOwnCall(StringRef Name) {
  auto Is = [](auto *Function) { return reinterpret_cast<void *>(Function); };
  static const StringMap<void *> Calls = {
      {"__hipRegisterManagedVar", Is(registerManaged)},
      {"hipDeviceGetAttribute", Is(getAttribute)},
      {"hipDeviceGetName", Is(getName)},
      {"hipExtLaunchKernel", Is(launchBetweenEvents)},
      {"hipFuncGetAttributes", Is(getKernelAttributes)},
      {"hipGetDeviceProperties", Is(getProperties5)},
      {"hipGetDevicePropertiesR0600", Is(getProperties6)},
      {"hipGetErrorName", Is(getErrorName)},
      {"hipGetStreamDeviceId", Is(getDeviceOfStream)},
      {"hipGraphAddKernelNode", Is(addKernelNode)},
      {"hipGraphKernelNodeGetParams", Is(getKernelNode)},
      {"hipGraphKernelNodeSetParams", Is(setKernelNode)},
      {"hipHostFree", Is(cudaFreeHost)},
      {"hipHostMalloc", Is(cudaHostAlloc)},
      {"hipInit", Is(checkContext)},
      {"hipMemGetAccess", Is(getAccess)},
      {"hipMemGetAddressRange", Is(getAddressRange)},
      {"hipMemcpyDtoD", Is(copy)},
      {"hipMemcpyDtoH", Is(copy)},
      {"hipMemcpyHtoD", Is(copy)},
      {"hipMemcpyWithStream", Is(cudaMemcpy)},
      {"hipModuleGetFunction", Is(getFunction)},
      {"hipModuleGetGlobal", Is(getGlobal)},
      {"hipModuleLaunchKernel", Is(launchFunction)},
      {"hipModuleLoad", Is(loadModule)},
      {"hipModuleLoadData", Is(loadModuleData)},
      {"hipModuleLoadDataEx", Is(loadModuleData)},
      {"hipModuleUnload", Is(unloadModule)},
      {"hipPointerGetAttributes", Is(getPointerAttributes)},
      {"hipStreamGetCaptureInfo", Is(cudaStreamIsCapturing)}};
  return Calls.lookup(Name);
}

} // namespace warpheat::cpu::hip
