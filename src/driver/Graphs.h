#ifndef WARPHEAT_DRIVER_GRAPHS_H
#define WARPHEAT_DRIVER_GRAPHS_H

#include "abi/Launches.h"

#include <functional>
#include <vector>

namespace warpheat::driver {

/// The driver's CUDA_KERNEL_NODE_PARAMS, since CUDA 12.
struct KernelNode {
  void *Function;
  abi::Dim3 Grid;
  abi::Dim3 Block;
  unsigned SharedBytes;
  void **Pointers;
  void **Extra;
  /// These stand in for a null Function.
  void *Kernel;
  void *Context;

  /// cudart may never have asked for a kernel's function, so the kernel is the
  /// handle that is surely known.
  void *handle() const { return Kernel ? Kernel : Function; }
};

/// The driver's numbers.
enum class NodeType : uint8_t { Kernel, Memcpy, Memset, Host, Child, Empty };

std::vector<void *> nodesOf(void *Graph);
bool hasType(void *Node, NodeType Wanted);
/// False if its blocks are tied to each other, if device code may change it, or
/// if it belongs to another context.
bool isPlainLaunch(void *Node, const KernelNode &Given);

/// Makes \p Call while variants stand in the graph's nodes, and then puts the
/// generic kernels back. If it fails, it is made again without them, so that
/// the program sees the plain program's error.
int withVariants(void *Graph, const std::function<int()> &Call);
/// The same for new parameters of one node.
int withVariant(void *Node, const KernelNode &Given,
                const std::function<int(const KernelNode &)> &Call);

/// Puts some work into a stream, and returns the driver's status.
using Step = std::function<int(void *Stream)>;
/// Returns what puts each node into a stream, after those that it depends on.
/// That is empty unless it does just what the graph does, and lasts until the
/// graph changes.
Step stepByStep(void *Graph);
/// Adds the kernels of a graph that was launched whole to the launch facts,
/// from which candidates are made.
void recordLaunches(void *Graph);

} // namespace warpheat::driver

#endif
