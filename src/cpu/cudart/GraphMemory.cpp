#include "cpu/cudart/GraphMemory.h"

#include "cpu/cudart/Allocations.h"

using namespace llvm;
using namespace warpheat::cpu;

static DenseMap<const void *, GraphMemory *> ByStart;
static std::map<int, Usage> UsageByDevice;

namespace warpheat::cpu {

std::shared_ptr<GraphMemory> GraphMemory::reserve(size_t Size, int Device) {
  void *Start = cpu::allocate(Size, MemoryKind::Device, Device);
  return Start ? std::make_shared<GraphMemory>(Start, Size, Device) : nullptr;
}

std::shared_ptr<GraphMemory> GraphMemory::at(const void *Start) {
  GraphMemory *Memory = ByStart.lookup(Start);
  return Memory ? Memory->weak_from_this().lock() : nullptr;
}

GraphMemory::GraphMemory(void *Start, size_t Size, int Device)
    : Start(Start), Size(Size), Device(Device) {
  findAllocation(Start)->BelongsToGraph = true;
  ByStart[Start] = this;
}

GraphMemory::~GraphMemory() {
  const auto Lock = lockRuntime();
  ByStart.erase(Start);
  release(Start, MemoryKind::Device);
}

cudaError_t GraphMemory::allocate() {
  const auto Lock = lockRuntime();
  if (WhileAllocated)
    return cudaErrorInvalidValue;
  WhileAllocated = shared_from_this();
  UsageByDevice[Device].add(Size);
  return cudaSuccess;
}

cudaError_t GraphMemory::free() {
  const auto Lock = lockRuntime();
  if (!WhileAllocated)
    return cudaErrorInvalidValue;
  UsageByDevice[Device].Bytes -= Size;
  WhileAllocated.reset();
  return cudaSuccess;
}

} // namespace warpheat::cpu

cudaError_t cudaDeviceGetGraphMemAttribute(int Ordinal,
                                           cudaGraphMemAttributeType Attribute,
                                           void *Value) {
  return forDevice(Ordinal, [&] {
    const Usage &Used = UsageByDevice[Ordinal];
    const bool IsWatermark = Attribute == cudaGraphMemAttrUsedMemHigh ||
                             Attribute == cudaGraphMemAttrReservedMemHigh;
    return store(static_cast<uint64_t *>(Value),
                 IsWatermark ? Used.PeakBytes : Used.Bytes);
  });
}

/// A program can only reset a high watermark.
cudaError_t cudaDeviceSetGraphMemAttribute(
    int Ordinal, cudaGraphMemAttributeType /*Attribute*/, void *Value) {
  return forDevice(Ordinal, [&] {
    Usage &Used = UsageByDevice[Ordinal];
    return Value && *static_cast<uint64_t *>(Value) == 0
               ? store(&Used.PeakBytes, Used.Bytes)
               : cudaErrorInvalidValue;
  });
}
