// Defines the objects behind the graph handles of both the runtime and the
// driver.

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

/// The object behind a conditional handle. Kernels set its value.
struct GraphCondition {
  std::atomic<unsigned> Value = 0;
  std::optional<unsigned> DefaultValue;
};

/// The settings of a conditional node. The node's child graph has one child
/// graph node for each body.
struct Conditional {
  /// These are numbered as CUDA numbers them.
  enum : uint8_t { If, While, Switch };

  unsigned Kind = If;
  const GraphCondition *Condition = nullptr;
  /// The program receives this list, so that it can fill in the bodies.
  std::vector<cudaGraph_t> Bodies;
};

} // namespace warpheat::cpu

// NOLINTBEGIN(readability-identifier-naming): CUDA's handles point to these.
struct CUgraphNode_st {
  CUgraphNodeType Type = CU_GRAPH_NODE_TYPE_KERNEL;
  /// The node's work. Kernel, child graph, conditional and empty nodes have
  /// none.
  std::function<cudaError_t()> Work;
  /// The parameters that the program passed for that work. A free node has an
  /// address.
  std::variant<std::monostate, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS,
               cudaMemcpy3DParms, cudaHostNodeParams, cudaEvent_t,
               cudaMemAllocNodeParams, void *>
      Description;
  /// The memory of an allocation node.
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
  /// In a clone or an executable graph, this is the node that was copied.
  cudaGraphNode_t Original = nullptr;
};

struct CUgraph_st {
  std::list<CUgraphNode_st> Nodes;
  /// Copies of the graph share these.
  std::vector<std::shared_ptr<warpheat::cpu::GraphCondition>> Conditions;

  // These members matter only while the graph is being captured.
  uint64_t CaptureId = 0;
  /// The dependencies of the next captured node.
  std::vector<cudaGraphNode_t> LastCaptured;
  /// The program created the graph, and so owns it even if the capture fails.
  bool IsUserOwned = false;
  bool IsInvalidated = false;
  /// Whether it is being captured with cudaStreamCaptureModeGlobal.
  bool IsGlobalCapture = false;
};

struct CUgraphExec_st : CUgraph_st {
  unsigned long long Flags = 0;
};
// NOLINTEND(readability-identifier-naming)

namespace warpheat::cpu {

/// Sets a kernel node's function and launch configuration, and copies its
/// arguments.
cudaError_t setKernel(CUgraphNode_st *Node, const cudaKernelNodeParams *Params);

// Each of these initializes a blank node as one kind of node, or returns an
// error.
cudaError_t describeCopy(CUgraphNode_st &Node, const cudaMemcpy3DParms *Copy);
cudaError_t describeFill(CUgraphNode_st &Node, const cudaMemsetParams *Fill);
cudaError_t describeHostCall(CUgraphNode_st &Node,
                             const cudaHostNodeParams *Call);
cudaError_t describeChild(CUgraphNode_st &Node, cudaGraph_t Child);
cudaError_t describeRecord(CUgraphNode_st &Node, cudaEvent_t Event);
cudaError_t describeWait(CUgraphNode_st &Node, cudaEvent_t Event);
/// Creates \p NumBodies empty bodies in the node.
cudaError_t describeConditional(CUgraphNode_st &Node, Conditional Branch,
                                unsigned NumBodies);
/// Reserves the memory, and stores its address in \p Params.
cudaError_t describeAllocation(CUgraphNode_st &Node,
                               cudaMemAllocNodeParams *Params);
cudaError_t describeFree(CUgraphNode_st &Node, void *Start);

/// Adds \p Node to \p Graph. Its dependencies must be in the same graph.
cudaError_t addNode(cudaGraphNode_t *NewNode, cudaGraph_t Graph,
                    const cudaGraphNode_t *Dependencies, size_t NumDependencies,
                    CUgraphNode_st Node);
/// Runs the node's work now, or captures the node if the stream is being
/// captured.
cudaError_t enqueueNode(cudaStream_t Stream, const CUgraphNode_st &Node);

/// Returns the nodes with each after its dependencies, and otherwise in the
/// order in which they were added. Nodes that depend on a cycle are left out.
std::vector<const CUgraphNode_st *> topologicalOrder(const CUgraph_st &Graph);
/// Returns a list of nodes as cudaGraphGetNodes does: only the length if
/// \p Nodes is null.
cudaError_t storeNodes(llvm::ArrayRef<cudaGraphNode_t> All,
                       cudaGraphNode_t *Nodes, size_t *Count);

/// Fills the empty graph \p To with independent copies of the nodes of \p From.
cudaError_t copyGraph(CUgraph_st &To, CUgraph_st &From);

struct GraphUpdate {
  cudaGraphExecUpdateResult Result = cudaGraphExecUpdateSuccess;
  /// The node of the new graph that made the update fail, or null.
  cudaGraphNode_t ErrorNode = nullptr;
};

/// Updates the nodes of \p Old with the parameters of the nodes of \p New.
GraphUpdate updateGraph(CUgraph_st &Old, CUgraph_st &New);

/// Returns the copy of \p Original in \p Graph or its child graphs, or null.
cudaGraphNode_t findCopy(cudaGraph_t Graph, cudaGraphNode_t Original);

} // namespace warpheat::cpu

#endif
