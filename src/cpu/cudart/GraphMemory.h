#ifndef WARPHEAT_CPU_CUDART_GRAPHMEMORY_H
#define WARPHEAT_CPU_CUDART_GRAPHMEMORY_H

#include "cpu/cudart/Device.h"

namespace warpheat::cpu {

/// The memory of an allocation node. Its address is fixed when the node is
/// created, and each launch allocates it again. It stays mapped for as long as
/// it is allocated or a node refers to it.
class GraphMemory : public std::enable_shared_from_this<GraphMemory> {
public:
  /// Both return null if there is no such memory. Both need the runtime's lock.
  static std::shared_ptr<GraphMemory> reserve(size_t Size, int Device);
  static std::shared_ptr<GraphMemory> at(const void *Start);

  GraphMemory(void *Start, size_t Size, int Device);
  GraphMemory(const GraphMemory &) = delete;
  ~GraphMemory();

  /// Fails if the memory is still allocated by an earlier launch.
  cudaError_t allocate();
  /// Fails unless the memory is allocated.
  cudaError_t free();
  void *start() const { return Start; }

private:
  void *Start;
  size_t Size;
  int Device;
  /// Keeps this object alive while the memory is allocated.
  std::shared_ptr<GraphMemory> WhileAllocated;
};

} // namespace warpheat::cpu

#endif
