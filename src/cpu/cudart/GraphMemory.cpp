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
  GraphMemory *Found = ByStart.lookup(Start);
  return Found ? Found->weak_from_this().lock() : nullptr;
}

GraphMemory::GraphMemory(void *Start, size_t Size, int Device)
    : Start(Start), Size(Size), Device(Device) {
  findAllocation(Start)->BelongsToGraph = true;
  ByStart[Start] = this;
}

GraphMemory::~GraphMemory() {
  const auto Held = lockRuntime();
  ByStart.erase(Start);
  release(Start, MemoryKind::Device);
}

cudaError_t GraphMemory::allocate() {
  const auto Held = lockRuntime();
  if (WhileAllocated)
    return cudaErrorInvalidValue;
  WhileAllocated = shared_from_this();
  UsageByDevice[Device].add(Size);
  return cudaSuccess;
}

cudaError_t GraphMemory::free() {
  const auto Held = lockRuntime();
  if (!WhileAllocated)
    return cudaErrorInvalidValue;
  UsageByDevice[Device].Bytes -= Size;
  WhileAllocated.reset();
  return cudaSuccess;
}

} // namespace warpheat::cpu

cudaError_t cudaDeviceGetGraphMemAttribute(int Number,
                                           cudaGraphMemAttributeType Wanted,
                                           void *Value) {
  return forDevice(Number, [&] {
    const Usage &Used = UsageByDevice[Number];
    const bool IsHighMark = Wanted == cudaGraphMemAttrUsedMemHigh ||
                            Wanted == cudaGraphMemAttrReservedMemHigh;
    return give(static_cast<uint64_t *>(Value),
                IsHighMark ? Used.MostBytes : Used.Bytes);
  });
}

/// A program can only reset a high mark.
cudaError_t cudaDeviceSetGraphMemAttribute(int Number,
                                           cudaGraphMemAttributeType /*Wanted*/,
                                           void *Value) {
  return forDevice(Number, [&] {
    Usage &Used = UsageByDevice[Number];
    return Value && *static_cast<uint64_t *>(Value) == 0
               ? give(&Used.MostBytes, Used.Bytes)
               : cudaErrorInvalidValue;
  });
}
