#ifndef WARPHEAT_CPU_CUDART_GRAPHMEMORY_H
#define WARPHEAT_CPU_CUDART_GRAPHMEMORY_H

#include "cpu/cudart/Device.h"

namespace warpheat::cpu {

/// The memory of an allocation node. Its address is fixed when the node is
/// made, and each launch allocates it anew. It stays mapped for as long as it
/// is allocated or a node refers to it.
class GraphMemory : public std::enable_shared_from_this<GraphMemory> {
public:
  /// Both return null if there is no such memory. They need the runtime's lock.
  static std::shared_ptr<GraphMemory> reserve(size_t Size, int Device);
  static std::shared_ptr<GraphMemory> at(const void *Start);

  GraphMemory(void *Start, size_t Size, int Device);
  GraphMemory(const GraphMemory &) = delete;
  ~GraphMemory();

  /// Fails if it is still allocated by an earlier launch.
  cudaError_t allocate();
  /// Fails unless it is allocated.
  cudaError_t free();
  void *start() const { return Start; }

private:
  void *Start;
  size_t Size;
  int Device;
  /// Points to this object while it is allocated.
  std::shared_ptr<GraphMemory> WhileAllocated;
};

} // namespace warpheat::cpu

#endif
