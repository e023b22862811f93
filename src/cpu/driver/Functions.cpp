// Launches functions, and answers questions about them.

#include "cpu/driver/Functions.h"

#include "cpu/cudart/Limits.h"
#include "cpu/cudart/Registry.h"
#include "cpu/driver/Libraries.h"
#include "cpu/ptx/Nvptx.h"

using namespace llvm;
using namespace warpheat::cpu;

/// Returns the argument buffer that a launch's list of keys and values
/// describes.
static MutableArrayRef<char> bufferOf(void **Extra) {
  enum : uint8_t { PointerKey = 1, SizeKey = 2 };
  char *Start = nullptr;
  const size_t *Size = nullptr;
  for (; Extra && Extra[0]; Extra += 2) {
    if (asAddress(Extra[0]) == PointerKey)
      Start = static_cast<char *>(Extra[1]);
    else if (asAddress(Extra[0]) == SizeKey)
      Size = static_cast<const size_t *>(Extra[1]);
    else
      return {};
  }
  return {Start, Start && Size ? *Size : 0};
}

cudaError_t warpheat::cpu::findArguments(CUfunction Function,
                                         void **KernelParams, void **Extra,
                                         SmallVectorImpl<void *> &Arguments) {
  return onDevice([&](Device &Dev) {
    const Program::Kernel *Kernel = findKernel(Dev, Function);
    if (!Kernel)
      return cudaErrorInvalidDeviceFunction;
    const KernelShape &Shape = Kernel->Shape;
    const MutableArrayRef<char> Buffer = bufferOf(Extra);
    if (KernelParams ? Extra != nullptr : Buffer.size() < Shape.ArgumentBytes)
      return cudaErrorInvalidValue;
    for (const auto [Index, Parameter] : enumerate(Shape.Parameters))
      Arguments.push_back(KernelParams ? KernelParams[Index]
                                       : &Buffer[Parameter.Offset]);
    return cudaSuccess;
  });
}

static CUresult withFunction(CUfunction Function,
                             function_ref<cudaError_t()> Use) {
  return asDriver([&] {
    const auto Lock = lockRuntime();
    return moduleOf(Function) ? Use() : cudaErrorInvalidDeviceFunction;
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *Config, CUfunction Handle,
                          void **KernelParams, void **Extra) {
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  return inContext([&] {
    if (!Config || (!Config->attrs && Config->numAttrs != 0))
      return cudaErrorInvalidValue;
    if (const cudaError_t Failure = checkStreamHandle(Config->hStream))
      return Failure;
    CUfunction Function = asFunction(Handle);
    SmallVector<void *> Arguments;
    if (const cudaError_t Failure =
            findArguments(Function, KernelParams, Extra, Arguments))
      return Failure;
    const cudaLaunchConfig_t Translated = {
        {Config->gridDimX, Config->gridDimY, Config->gridDimZ},
        {Config->blockDimX, Config->blockDimY, Config->blockDimZ},
        Config->sharedMemBytes,
        Config->hStream,
        reinterpret_cast<cudaLaunchAttribute *>(Config->attrs),
        Config->numAttrs};
    return cudaLaunchKernelExC(&Translated, Function, Arguments.data());
  });
}

CUresult cuLaunchKernel(CUfunction Handle, unsigned GridX, unsigned GridY,
                        unsigned GridZ, unsigned BlockX, unsigned BlockY,
                        unsigned BlockZ, unsigned SharedBytes, CUstream Stream,
                        void **KernelParams, void **Extra) {
  const CUlaunchConfig Config = {GridX,  GridY,       GridZ,  BlockX,  BlockY,
                                 BlockZ, SharedBytes, Stream, nullptr, 0};
  return cuLaunchKernelEx(&Config, Handle, KernelParams, Extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction Handle, unsigned GridX,
                                   unsigned GridY, unsigned GridZ,
                                   unsigned BlockX, unsigned BlockY,
                                   unsigned BlockZ, unsigned SharedBytes,
                                   CUstream Stream, void **KernelParams) {
  CUlaunchAttribute Cooperative = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                   .value = {.cooperative = 1}};
  const CUlaunchConfig Config = {GridX,        GridY,  GridZ,       BlockX,
                                 BlockY,       BlockZ, SharedBytes, Stream,
                                 &Cooperative, 1};
  return cuLaunchKernelEx(&Config, Handle, KernelParams, nullptr);
}

CUresult cuFuncGetModule(CUmodule *Module, CUfunction Function) {
  return withFunction(Function, [&] {
    return store(Module,
                 static_cast<CUmodule>(const_cast<void *>(moduleOf(Function))));
  });
}

WARPHEAT_DRIVER_EXPORT CUresult cuFuncGetName(const char **Name,
                                              CUfunction Function) {
  return withFunction(Function, [&] { return store(Name, nameOf(Function)); });
}

#if CUDA_VERSION >= 12040
CUresult cuFuncIsLoaded(CUfunctionLoadingState *State, CUfunction Function) {
  return withFunction(Function, [&] {
    return store(State, isCompiled(Function)
                            ? CU_FUNCTION_LOADING_STATE_LOADED
                            : CU_FUNCTION_LOADING_STATE_UNLOADED);
  });
}
#endif

CUresult cuFuncGetAttribute(int *Value, CUfunction_attribute Attribute,
                            CUfunction Function) {
  return inContext([&] {
    cudaFuncAttributes Attributes = {};
    if (const cudaError_t Failure =
            cudaFuncGetAttributes(&Attributes, Function))
      return Failure;
    switch (Attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return store(Value, Attributes.maxThreadsPerBlock);
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      return store(Value, static_cast<int>(Attributes.sharedSizeBytes));
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES:
      return store(Value, static_cast<int>(Attributes.constSizeBytes));
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
      return store(Value, static_cast<int>(Attributes.localSizeBytes));
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
      return store(Value, Attributes.numRegs);
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
      return store(Value, Attributes.ptxVersion);
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
      return store(Value, Attributes.binaryVersion);
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return store(Value, Attributes.maxDynamicSharedSizeBytes);
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      return store(Value, Attributes.preferredShmemCarveout);
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET:
      return store(Value, Attributes.clusterDimMustBeSet);
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
      return store(Value, Attributes.requiredClusterWidth);
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
      return store(Value, Attributes.requiredClusterHeight);
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
      return store(Value, Attributes.requiredClusterDepth);
    default:
      return cudaErrorNotSupported;
    }
  });
}

CUresult cuFuncSetAttribute(CUfunction Function, CUfunction_attribute Attribute,
                            int Value) {
  return inContext([&] {
    return cudaFuncSetAttribute(
        Function, static_cast<cudaFuncAttribute>(Attribute), Value);
  });
}

/// The cache configuration is only a hint, so it is ignored.
CUresult cuFuncSetCacheConfig(CUfunction Function, CUfunc_cache /*Config*/) {
  return withFunction(Function, [] { return cudaSuccess; });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *Blocks,
                                                     CUfunction Handle,
                                                     int Threads,
                                                     size_t SharedBytes) {
  return inContext([&] {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(
        Blocks, asFunction(Handle), Threads, SharedBytes);
  });
}

/// Chooses the largest of the block sizes with the highest occupancy.
CUresult cuOccupancyMaxPotentialBlockSize(int *GridSize, int *BlockSize,
                                          CUfunction Handle,
                                          CUoccupancyB2DSize SharedBytesFor,
                                          size_t SharedBytes, int Limit) {
  constexpr int Warp = warpheat::cpu::ptx::WarpWidth;
  int MaxThreads = 0;
  if (const CUresult Failure = cuFuncGetAttribute(
          &MaxThreads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
          asFunction(Handle)))
    return Failure;
  if (!GridSize || !BlockSize || Limit < 0)
    return CUDA_ERROR_INVALID_VALUE;
  *GridSize = *BlockSize = 0;
  for (int Threads = Limit != 0 ? std::min(Limit, MaxThreads) : MaxThreads;
       Threads > 0; Threads = (Threads - 1) / Warp * Warp) {
    int Blocks = 0;
    cuOccupancyMaxActiveBlocksPerMultiprocessor(
        &Blocks, Handle, Threads,
        SharedBytesFor ? SharedBytesFor(Threads) : SharedBytes);
    Blocks *= NumMultiprocessors;
    if (Blocks * Threads > *GridSize * *BlockSize)
      std::tie(*GridSize, *BlockSize) = std::pair(Blocks, Threads);
  }
  return CUDA_SUCCESS;
}
