// Launching kernels, and their attributes.

#include "cpu/amdgpu/Records.h"
#include "cpu/cudart/DeviceRuntime.h"
#include "cpu/cudart/Graphs.h"
#include "cpu/cudart/Limits.h"
#include "cpu/cudart/Registry.h"
#include "cpu/run/Stop.h"

#include "llvm/Demangle/Demangle.h"

#include <cstring>

using namespace llvm;
using namespace warpheat::cpu;

/// Configurations form a stack, since evaluating a launch's arguments may
/// launch other kernels.
static thread_local SmallVector<cudaLaunchConfig_t, 2> Configurations;

unsigned __cudaPushCallConfiguration(dim3 Grid, dim3 Block, size_t SharedBytes,
                                     cudaStream_t Stream) {
  Configurations.push_back({Grid, Block, SharedBytes, Stream, nullptr, 0});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *Grid, dim3 *Block,
                                       size_t *SharedBytes,
                                       cudaStream_t *Stream) {
  if (Configurations.empty())
    return record(cudaErrorMissingConfiguration);
  const cudaLaunchConfig_t Top = Configurations.pop_back_val();
  std::tie(*Grid, *Block, *SharedBytes, *Stream) =
      std::tie(Top.gridDim, Top.blockDim, Top.dynamicSmemBytes, Top.stream);
  return cudaSuccess;
}

static cudaError_t
withKernel(const void *Stub,
           function_ref<cudaError_t(Device &, const Program::Kernel &)> Use) {
  return onDevice([&](Device &Dev) {
    const Program::Kernel *Kernel = findKernel(Dev, Stub);
    return Kernel ? Use(Dev, *Kernel) : cudaErrorInvalidDeviceFunction;
  });
}

static uint64_t maxDynamicShared(const Device &Dev, const void *Stub,
                                 const KernelShape &Shape) {
  if (Shape.IsAmd)
    return AmdSharedPerBlock -
           std::min<uint64_t>(Shape.StaticSharedBytes, AmdSharedPerBlock);
  return Dev.MaxDynamicShared.lookup_or(
      Stub, DefaultSharedPerBlock - std::min<uint64_t>(Shape.StaticSharedBytes,
                                                       DefaultSharedPerBlock));
}

static cudaError_t errorFor(Fault Cause) {
  switch (Cause) {
  case Fault::None:
    return cudaSuccess;
  case Fault::Stop:
  case Fault::Trap:
    return cudaErrorLaunchFailure;
  case Fault::Assert:
    return cudaErrorAssert;
  case Fault::IllegalAddress:
    return cudaErrorIllegalAddress;
  case Fault::Misaligned:
    return cudaErrorMisalignedAddress;
  }
  llvm_unreachable("no such fault");
}

static cudaError_t checkShape(const Launch &Job, const KernelShape &Shape) {
  if (!fits(Job.GridSize, MaxGridSize) || !fits(Job.BlockSize, MaxBlockSize) ||
      Job.BlockSize.count() > MaxThreadsPerBlock)
    return CUDART_VERSION < 13000 || Shape.IsAmd ? cudaErrorInvalidConfiguration
                                                 : cudaErrorInvalidValue;
  if (Job.BlockSize.count() <= Shape.MaxThreads)
    return cudaSuccess;
  return Shape.IsAmd ? cudaErrorLaunchFailure : cudaErrorInvalidValue;
}

static cudaError_t checkCooperativeLaunch(const cudaLaunchConfig_t &Config,
                                          const void *Stub, const Launch &Job) {
  if (captureOf(Config.stream))
    stop("the CPU device does not support a cooperative launch in a graph, "
         "which the program uses for " +
         demangle(Job.Kernel));
  int Blocks = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(
      &Blocks, Stub, static_cast<int>(Job.BlockSize.count()),
      Config.dynamicSmemBytes);
  return Job.GridSize.count() <=
                 static_cast<uint64_t>(Blocks) * NumMultiprocessors
             ? cudaSuccess
             : cudaErrorCooperativeLaunchTooLarge;
}

static cudaError_t launch(const cudaLaunchConfig_t &Config, const void *Stub,
                          void **Arguments, bool Cooperative) {
  const dim3 Grid = Config.gridDim;
  const dim3 Block = Config.blockDim;
  const size_t SharedBytes = Config.dynamicSmemBytes;
  uint64_t GridBarrier = 0;
  Launch Job;
  Program *Owner = nullptr;
  int DeviceNumber = 0;
  amdgpu::Records Records;
  BumpPtrAllocator Memory;
  auto Prepare = [&](Device &Dev, const Program::Kernel &Kernel) {
    const KernelShape &Shape = Kernel.Shape;
    if (SharedBytes > maxDynamicShared(Dev, Stub, Shape) ||
        (!Arguments && !Shape.Parameters.empty()))
      return cudaErrorInvalidValue;
    auto *Packed = static_cast<char *>(
        Memory.Allocate(Shape.ArgumentBytes, Shape.ArgumentAlignment));
    for (const auto [Index, Parameter] : enumerate(Shape.Parameters))
      std::memcpy(Packed + Parameter.Offset, Arguments[Index], Parameter.Size);
    Owner = Kernel.Owner;
    DeviceNumber = Dev.Ordinal;
    Job = Kernel.Prototype;
    Job.Arguments = Packed;
    Job.GridSize = {Grid.x, Grid.y, Grid.z};
    Job.BlockSize = {Block.x, Block.y, Block.z};
    Job.DynamicSharedBytes = SharedBytes;
    Job.GridBarrier = Cooperative ? &GridBarrier : nullptr;
    if (Shape.IsAmd) {
      Records.describe(Job);
      Job.Records = &Records;
    }
    const cudaError_t Failure = checkShape(Job, Shape);
    return Failure || !Cooperative ? Failure
                                   : checkCooperativeLaunch(Config, Stub, Job);
  };
  if (const cudaError_t Failure = withKernel(Stub, Prepare))
    return Failure;
  if (const auto Captured = captureLaunch(Config, Stub, Arguments))
    return *Captured;
  // The kernel runs without the lock, since it may wait for another thread's
  // copy. As on a GPU, a fault is reported by the next call.
  const cudaError_t Outcome =
      errorFor(runWithChildren(Job, *Owner, DeviceNumber));
  return onDevice([&](Device &Dev) {
    Dev.KeepsCounts =
        all_of(Job.Tables, std::mem_fn(&CounterTable::IsUpdatedDirectly));
    return store(&Dev.Failure, Outcome);
  });
}

cudaError_t cudaLaunchKernel(const void *Stub, dim3 Grid, dim3 Block,
                             void **Arguments, size_t SharedBytes,
                             cudaStream_t Stream) {
  return launch({Grid, Block, SharedBytes, Stream, nullptr, 0}, Stub, Arguments,
                /*Cooperative=*/false);
}

cudaError_t cudaLaunchCooperativeKernel(const void *Stub, dim3 Grid, dim3 Block,
                                        void **Arguments, size_t SharedBytes,
                                        cudaStream_t Stream) {
  return launch({Grid, Block, SharedBytes, Stream, nullptr, 0}, Stub, Arguments,
                /*Cooperative=*/true);
}

/// Ignores the attributes that only control when or where blocks run.
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *Config,
                                const void *Stub, void **Arguments) {
  bool Cooperative = false;
  auto Check = [&](Device &, const Program::Kernel &Kernel) {
    if (!Config)
      return cudaErrorInvalidValue;
    for (const auto &Attribute : ArrayRef(Config->attrs, Config->numAttrs)) {
      const auto Cluster = Attribute.val.clusterDim;
      Cooperative |= Attribute.id == cudaLaunchAttributeCooperative &&
                     Attribute.val.cooperative != 0;
      if (Attribute.id == cudaLaunchAttributeClusterDimension &&
          Extent{Cluster.x, Cluster.y, Cluster.z}.count() > 1)
        stop("the CPU device does not support a cluster launch, which the "
             "program uses for " +
             demangle(Kernel.Prototype.Kernel));
    }
    return cudaSuccess;
  };
  if (const cudaError_t Failure = withKernel(Stub, Check))
    return Failure;
  return launch(*Config, Stub, Arguments, Cooperative);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *Attributes,
                                  const void *Stub) {
  return withKernel(Stub, [&](Device &Dev, const Program::Kernel &Kernel) {
    const auto Version = static_cast<int>(computeCapabilityOf(Stub));
    return store(
        Attributes,
        cudaFuncAttributes{
            .sharedSizeBytes = Kernel.Shape.StaticSharedBytes,
            .maxThreadsPerBlock = static_cast<int>(Kernel.Shape.MaxThreads),
            .numRegs = RegistersPerMultiprocessor / MaxThreadsPerMultiprocessor,
            .ptxVersion = Version,
            .binaryVersion = Version,
            .maxDynamicSharedSizeBytes =
                static_cast<int>(maxDynamicShared(Dev, Stub, Kernel.Shape)),
            .preferredShmemCarveout = cudaSharedmemCarveoutDefault});
  });
}

cudaError_t cudaFuncSetAttribute(const void *Stub, cudaFuncAttribute Attribute,
                                 int Value) {
  return withKernel(Stub, [&](Device &Dev, const Program::Kernel &Kernel) {
    if (Attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
      return cudaSuccess;
    if (Value < 0 || Value + Kernel.Shape.StaticSharedBytes > MaxSharedPerBlock)
      return cudaErrorInvalidValue;
    return store(&Dev.MaxDynamicShared[Stub], Value);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *Blocks,
                                                          const void *Stub,
                                                          int BlockSize,
                                                          size_t SharedBytes) {
  return withKernel(Stub, [&](Device &Dev, const Program::Kernel &Kernel) {
    const KernelShape &Shape = Kernel.Shape;
    if (BlockSize <= 0)
      return cudaErrorInvalidValue;
    if (std::cmp_greater(BlockSize, MaxThreadsPerBlock) ||
        SharedBytes > maxDynamicShared(Dev, Stub, Shape))
      return store(Blocks, 0);
    const uint64_t Threads = alignTo(BlockSize, Kernel.Prototype.WarpWidth);
    const uint64_t Shared = alignTo(
        SharedBytes + Shape.StaticSharedBytes + ReservedSharedPerBlock, 128);
    return store(Blocks, static_cast<int>(std::min<uint64_t>(
                             {MaxBlocksPerMultiprocessor,
                              MaxThreadsPerMultiprocessor / Threads,
                              SharedPerMultiprocessor / Shared})));
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *Blocks, const void *Stub, int BlockSize, size_t SharedBytes,
    unsigned /*Flags*/) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(Blocks, Stub, BlockSize,
                                                       SharedBytes);
}
