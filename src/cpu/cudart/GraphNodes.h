// What the handles of graphs point to, in the runtime and the driver alike.

#ifndef WARPHEAT_CPU_CUDART_GRAPHNODES_H
#define WARPHEAT_CPU_CUDART_GRAPHNODES_H

#include "cpu/cudart/GraphMemory.h"
#include "cpu/driver/Api.h"

#include <atomic>
#include <functional>
#include <list>
#include <optional>
#include <variant>

namespace warpheat::cpu {

/// What a conditional handle points to. Kernels set its value.
struct GraphCondition {
  std::atomic<unsigned> Value = 0;
  std::optional<unsigned> DefaultValue;
};

/// The child graph of a conditional node has a child graph for each body.
struct Conditional {
  /// These are numbered as CUDA numbers them.
  enum : uint8_t { If, While, Switch };

  unsigned Kind = If;
  const GraphCondition *Condition = nullptr;
  /// The list that the program is given, so that it can fill the bodies.
  std::vector<cudaGraph_t> Bodies;
};

} // namespace warpheat::cpu

// NOLINTBEGIN(readability-identifier-naming): CUDA's handles point to these.
struct CUgraphNode_st {
  CUgraphNodeType Type = CU_GRAPH_NODE_TYPE_KERNEL;
  /// What the node does, unless it is a kernel, a child graph or empty.
  std::function<cudaError_t()> Work;
  /// How the program described that work. A free node has an address.
  std::variant<std::monostate, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS,
               cudaMemcpy3DParms, cudaHostNodeParams, cudaEvent_t,
               cudaMemAllocNodeParams, void *>
      Description;
  /// What an allocation node allocates.
  std::shared_ptr<warpheat::cpu::GraphMemory> Memory;
  cudaKernelNodeParams Kernel = {};
  /// The bytes of the kernel's arguments, and the address of each argument.
  std::shared_ptr<std::pair<std::vector<char>, std::vector<void *>>> Arguments;
  /// The context that was current when the kernel was set.
  CUcontext Context = nullptr;
  std::shared_ptr<CUgraph_st> Child;
  std::shared_ptr<warpheat::cpu::Conditional> Branch;
  bool IsEnabled = true;
  cudaGraph_t Graph = nullptr;
  /// The node's position in its graph.
  size_t Index = 0;
  std::vector<cudaGraphNode_t> Dependencies;
  /// In a clone or an executable graph, the node that it is a copy of.
  cudaGraphNode_t Original = nullptr;
};

struct CUgraph_st {
  std::list<CUgraphNode_st> Nodes;
  /// Copies of the graph share these.
  std::vector<std::shared_ptr<warpheat::cpu::GraphCondition>> Conditions;

  // These matter only while it is being captured.
  uint64_t CaptureId = 0;
  /// The nodes that the next one will depend on.
  std::vector<cudaGraphNode_t> LastCaptured;
  /// The program made the graph, and so owns it even if the capture fails.
  bool IsUserOwned = false;
  bool IsInvalidated = false;
};

struct CUgraphExec_st : CUgraph_st {
  unsigned long long Flags = 0;
};
// NOLINTEND(readability-identifier-naming)

namespace warpheat::cpu {

/// Gives a kernel node its function, its shape and copies of its arguments.
cudaError_t setKernel(CUgraphNode_st *Node, const cudaKernelNodeParams *Params);

// Each of these makes a blank node one of its kind, or says why it cannot.
cudaError_t describeCopy(CUgraphNode_st &Node, const cudaMemcpy3DParms *Copy);
cudaError_t describeFill(CUgraphNode_st &Node, const cudaMemsetParams *Fill);
cudaError_t describeHostCall(CUgraphNode_st &Node,
                             const cudaHostNodeParams *Call);
cudaError_t describeChild(CUgraphNode_st &Node, cudaGraph_t Child);
cudaError_t describeRecord(CUgraphNode_st &Node, cudaEvent_t Event);
cudaError_t describeWait(CUgraphNode_st &Node, cudaEvent_t Event);
/// Gives the node that many empty bodies.
cudaError_t describeConditional(CUgraphNode_st &Node, Conditional Branch,
                                unsigned NumBodies);
/// Sets the address in \p Params.
cudaError_t describeAllocation(CUgraphNode_st &Node,
                               cudaMemAllocNodeParams *Params);
cudaError_t describeFree(CUgraphNode_st &Node, void *Start);

/// Adds \p Node to a graph, after the given nodes of that graph.
cudaError_t addNode(cudaGraphNode_t *NewNode, cudaGraph_t Graph,
                    const cudaGraphNode_t *Dependencies, size_t NumDependencies,
                    CUgraphNode_st Node);
/// Does the node's work now, unless the stream is being captured.
cudaError_t enqueueNode(cudaStream_t Stream, const CUgraphNode_st &Node);

/// Returns the nodes so that each comes after those that it depends on, and
/// otherwise as they were added. Nodes that wait for a cycle are missing.
std::vector<const CUgraphNode_st *> topologicalOrder(const CUgraph_st &Graph);
/// Answers a call that asks for a list of nodes, or only for its length.
cudaError_t storeNodes(llvm::ArrayRef<cudaGraphNode_t> All,
                       cudaGraphNode_t *Nodes, size_t *Count);

/// Fills the empty graph \p To with nodes that share nothing with \p From.
cudaError_t copyGraph(CUgraph_st &To, CUgraph_st &From);

struct GraphUpdate {
  cudaGraphExecUpdateResult Result = cudaGraphExecUpdateSuccess;
  /// The node of the new graph that kept it from being used, or null.
  cudaGraphNode_t ErrorNode = nullptr;
};

/// Gives the nodes of \p Old the parameters of those of \p New.
GraphUpdate updateGraph(CUgraph_st &Old, CUgraph_st &New);

/// Finds the copy of \p Original, in child graphs too. Returns null if none.
cudaGraphNode_t findCopy(cudaGraph_t Graph, cudaGraphNode_t Original);

} // namespace warpheat::cpu

#endif
