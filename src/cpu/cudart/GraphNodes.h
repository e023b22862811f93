// What the handles of graphs point to, in the runtime and the driver alike.

#ifndef WARPHEAT_CPU_CUDART_GRAPHNODES_H
#define WARPHEAT_CPU_CUDART_GRAPHNODES_H

#include "cpu/driver/Api.h"

#include <deque>
#include <functional>
#include <variant>

// NOLINTBEGIN(readability-identifier-naming): CUDA's handles point to these.
struct CUgraphNode_st {
  CUgraphNodeType Type = CU_GRAPH_NODE_TYPE_KERNEL;
  /// What a copy, a fill or a host function does.
  std::function<cudaError_t()> Work;
  /// How the driver describes that copy or fill.
  std::variant<std::monostate, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS> Transfer;
  cudaKernelNodeParams Kernel = {};
  /// The bytes of the kernel's arguments, and the address of each argument.
  std::shared_ptr<std::pair<std::vector<char>, std::vector<void *>>> Arguments;
  /// The context that was current when the kernel was set.
  CUcontext Context = nullptr;
  std::shared_ptr<CUgraph_st> Child;
  /// The node's position in its graph.
  size_t Index = 0;
  std::vector<cudaGraphNode_t> Dependencies;
  /// In a clone or an executable graph, the node that it is a copy of.
  cudaGraphNode_t Original = nullptr;
};

struct CUgraph_st {
  std::deque<CUgraphNode_st> Nodes;
  bool Ruined = false;
};

struct CUgraphExec_st : CUgraph_st {};
// NOLINTEND(readability-identifier-naming)

namespace warpheat::cpu {

/// Gives a kernel node its function, its shape and copies of its arguments.
cudaError_t setKernel(CUgraphNode_st *Node, const cudaKernelNodeParams *Given);
/// Adds \p Node to a graph, after the given nodes of that graph.
cudaError_t addNode(cudaGraphNode_t *Made, cudaGraph_t Graph,
                    const cudaGraphNode_t *Earlier, size_t NumEarlier,
                    CUgraphNode_st Node);
/// Does the node's work now, unless the stream is being captured.
cudaError_t enqueueNode(cudaStream_t Stream, const CUgraphNode_st &Node);

/// Fills the empty graph \p To with nodes that share nothing with \p From.
cudaError_t copyGraph(CUgraph_st &To, CUgraph_st &From);
/// Finds the copy of \p Original, in child graphs too. Returns null if none.
cudaGraphNode_t findCopy(cudaGraph_t Graph, cudaGraphNode_t Original);

} // namespace warpheat::cpu

#endif
