#include "plugin/host/HostApi.h"

#include "plugin/host/Runtimes.h"

#include "llvm/IR/Constants.h"
#include "llvm/Object/OffloadBinary.h"

using namespace llvm;

namespace warpheat {

static constexpr LaunchCall CudaLaunches[] = {
    {"cudaLaunchKernelEx", 0, abi::InLaunchConfig},
    {"cudaLaunchKernel", -1},
    {"cudaLaunchCooperativeKernel", -1},
    {"cudaGraphLaunch", -1}};
static constexpr StringLiteral CudaResets[] = {"cudaDeviceReset",
                                               "cudaThreadExit"};
static constexpr StringLiteral CudaKernelCalls[] = {
    "cudaFuncGetAttributes",
    "cudaFuncSetAttribute",
    "cudaFuncSetCacheConfig",
    "cudaLaunchKernel",
    "cudaLaunchKernel_ptsz",
    "cudaLaunchKernelExC",
    "cudaLaunchKernelExC_ptsz",
    "cudaOccupancyMaxActiveBlocksPerMultiprocessor",
    "cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags"};

constexpr HostApi Cuda = {"__warpheat_",      abi::RuntimeKind::Cuda,
                          cudaRuntimeBitcode, CudaLaunches,
                          CudaResets,         "_ptsz",
                          CudaKernelCalls,    {}};

/// The LaunchCall::Operand of a call that has no stream argument.
static constexpr int NoOperand = 99;

// The stream is counted from the end if a dim3 precedes it, since a dim3 may be
// two operands.
static constexpr LaunchCall HipLaunches[] = {
    {"hipLaunchKernelEx", 0, abi::InLaunchConfig},
    {"hipLaunchKernel", -1},
    {"hipLaunchCooperativeKernelMultiDevice", 0, abi::InLaunchList},
    {"hipLaunchCooperativeKernel", -1},
    {"hipLaunchByPtr", NoOperand},
    {"hipExtLaunchKernel", -4},
    {"hipExtLaunchMultiKernelMultiDevice", 0, abi::InLaunchList},
    {"hipGraphLaunch", -1},
    {"hipModuleLaunchKernel", 8},
    {"hipModuleLaunchCooperativeKernel", 8},
    {"hipExtModuleLaunchKernel", 8},
    {"_Z24hipExtModuleLaunchKernel", 8}};
static constexpr StringLiteral HipResets[] = {"hipDeviceReset"};
static constexpr StringLiteral HipKernelCalls[] = {"hipLaunchKernel",
                                                   "hipLaunchKernel_spt"};
static constexpr StringLiteral HipModuleCalls[] = {
    "hipModuleLoad", "hipModuleLoadData", "hipModuleLoadDataEx",
    "hipModuleUnload"};

constexpr HostApi Hip = {"__warpheat_hip_", abi::RuntimeKind::Hip,
                         hipRuntimeBitcode, HipLaunches,
                         HipResets,         "_spt",
                         HipKernelCalls,    HipModuleCalls};

static constexpr StringLiteral OpenMpKernelCalls[] = {"__tgt_target_kernel"};

constexpr HostApi OpenMp = {.Prefix = "__warpheat_omp_",
                            .Kind = abi::RuntimeKind::OpenMp,
                            .RuntimeBitcode = openMpRuntimeBitcode,
                            .PerThreadSuffix = "",
                            .KernelCalls = OpenMpKernelCalls};

const LaunchCall *HostApi::findLaunch(StringRef Function) const {
  const auto *Match = find_if(Launches, [&](const LaunchCall &Launch) {
    return Function.starts_with(Launch.NamePrefix);
  });
  return Match == Launches.end() ? nullptr : Match;
}

bool isHip(const Module &M) {
  return any_of(M.globals(), [](const GlobalVariable &Variable) {
    return Variable.getName().starts_with("__hip_cuid_") ||
           Variable.getName() == "__hip_fatbin_wrapper";
  });
}

const HostApi &apiOf(const Module &M) {
  if (isHip(M))
    return Hip;
  const bool HasEntries = any_of(M.globals(), [](const GlobalVariable &Entry) {
    return Entry.getSection() == "llvm_offload_entries" &&
           Entry.hasInitializer() &&
           Entry.getInitializer()->getAggregateElement(2) ==
               ConstantInt::get(Type::getInt16Ty(Entry.getContext()),
                                object::OFK_OpenMP);
  });
  return HasEntries ? OpenMp : Cuda;
}

} // namespace warpheat
