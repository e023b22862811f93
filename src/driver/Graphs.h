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
  /// The driver uses these two if Function is null.
  void *Kernel;
  void *Context;

  /// cudart may never have asked for a kernel's function, so the kernel is the
  /// handle that is surely known.
  void *handle() const { return Kernel ? Kernel : Function; }
};

/// The values of the driver's CUgraphNodeType.
enum class NodeType : uint8_t { Kernel, Memcpy, Memset, Host, Child, Empty };

std::vector<void *> nodesOf(void *Graph);
bool hasType(void *Node, NodeType Expected);
/// Returns false if the node's blocks are tied to each other, if device code
/// may change the node, or if it belongs to another context.
bool isPlainLaunch(void *Node, const KernelNode &Params);

/// Runs \p Call with variants in the graph's nodes, and then restores the
/// generic kernels. If the call fails, it is repeated without variants, so that
/// the program sees the plain program's error.
int withVariants(void *Graph, const std::function<int()> &Call);
/// Does the same as withVariants for the new parameters of one node.
int withVariant(void *Node, const KernelNode &Params,
                const std::function<int(const KernelNode &)> &Call);

/// Puts some work into a stream, and returns the driver's status.
using StreamWork = std::function<int(void *Stream)>;
/// Returns a function that puts each node into a stream, after the nodes that
/// it depends on. The function is empty if it could not do exactly what the
/// graph does. It is valid until the graph changes.
StreamWork linearizeGraph(void *Graph);
/// Adds the kernels of a graph that was launched whole to the launch facts,
/// from which candidates are made.
void recordLaunches(void *Graph);

} // namespace warpheat::driver

#endif
