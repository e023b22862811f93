// Reads and changes which nodes of a graph depend on which. Since CUDA 13 these
// calls also take data for each edge. That data only lets a kernel start early,
// so all edges here have the default type, whose data is zeros.

#include "cpu/cudart/GraphNodes.h"

using namespace llvm;
using namespace warpheat::cpu;

static SmallVector<cudaGraphNode_t>
nodesWhere(CUgraph_st &Graph,
           function_ref<bool(const CUgraphNode_st &)> Predicate) {
  return to_vector_of<cudaGraphNode_t>(
      make_pointer_range(make_filter_range(Graph.Nodes, Predicate)));
}

#if CUDART_VERSION >= 13000
static void clearEdges(cudaGraphEdgeData *Edges, const size_t *Count) {
  if (Edges && Count)
    std::fill_n(Edges, *Count, cudaGraphEdgeData{});
}
#define EDGES_IN const cudaGraphEdgeData *,
#define EDGES_OUT cudaGraphEdgeData *Edges,
#define CLEAR_EDGES(Count) clearEdges(Edges, Count)
#else
#define EDGES_IN
#define EDGES_OUT
#define CLEAR_EDGES(Count)
#endif

cudaError_t cudaGraphGetNodes(cudaGraph_t Graph, cudaGraphNode_t *Nodes,
                              size_t *Count) {
  return Graph ? storeNodes(to_vector(make_pointer_range(Graph->Nodes)), Nodes,
                            Count)
               : record(cudaErrorInvalidValue);
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t Graph, cudaGraphNode_t *Nodes,
                                  size_t *Count) {
  auto IsRoot = [](const CUgraphNode_st &Node) {
    return Node.Dependencies.empty();
  };
  return Graph ? storeNodes(nodesWhere(*Graph, IsRoot), Nodes, Count)
               : record(cudaErrorInvalidValue);
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t Node,
                                         cudaGraphNode_t *Dependencies,
                                         EDGES_OUT size_t *Count) {
  if (!Node)
    return record(cudaErrorInvalidValue);
  CLEAR_EDGES(Count);
  return storeNodes(Node->Dependencies, Dependencies, Count);
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t Node,
                                           cudaGraphNode_t *Dependents,
                                           EDGES_OUT size_t *Count) {
  if (!Node)
    return record(cudaErrorInvalidValue);
  CLEAR_EDGES(Count);
  auto Depends = [&](const CUgraphNode_st &Other) {
    return is_contained(Other.Dependencies, Node);
  };
  return storeNodes(nodesWhere(*Node->Graph, Depends), Dependents, Count);
}

cudaError_t cudaGraphGetEdges(cudaGraph_t Graph, cudaGraphNode_t *From,
                              cudaGraphNode_t *To, EDGES_OUT size_t *Count) {
  if (!Graph || !Count || !From != !To)
    return record(cudaErrorInvalidValue);
  CLEAR_EDGES(Count);
  SmallVector<cudaGraphNode_t> Starts;
  SmallVector<cudaGraphNode_t> Ends;
  for (CUgraphNode_st &Node : Graph->Nodes) {
    append_range(Starts, Node.Dependencies);
    Ends.append(Node.Dependencies.size(), &Node);
  }
  size_t Capacity = *Count;
  storeNodes(Starts, From, &Capacity);
  return storeNodes(Ends, To, Count);
}

/// Adds or removes edges. Fails without a change unless each edge joins two
/// nodes of the graph, and exists if it is being removed but not if it is being
/// added.
static cudaError_t changeEdges(cudaGraph_t Graph, const cudaGraphNode_t *From,
                               const cudaGraphNode_t *To, size_t Count,
                               bool Removes) {
  if (!Graph || (Count != 0 && (!From || !To)))
    return record(cudaErrorInvalidValue);
  const auto Edges = zip(ArrayRef(From, Count), ArrayRef(To, Count));
  for (const auto [Earlier, Later] : Edges)
    if (!Earlier || !Later || Earlier == Later || Earlier->Graph != Graph ||
        Later->Graph != Graph ||
        is_contained(Later->Dependencies, Earlier) != Removes)
      return record(cudaErrorInvalidValue);
  for (const auto [Earlier, Later] : Edges)
    if (Removes)
      erase(Later->Dependencies, Earlier);
    else
      Later->Dependencies.push_back(Earlier);
  return cudaSuccess;
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t Graph,
                                     const cudaGraphNode_t *From,
                                     const cudaGraphNode_t *To,
                                     EDGES_IN size_t Count) {
  return changeEdges(Graph, From, To, Count, /*Removes=*/false);
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t Graph,
                                        const cudaGraphNode_t *From,
                                        const cudaGraphNode_t *To,
                                        EDGES_IN size_t Count) {
  return changeEdges(Graph, From, To, Count, /*Removes=*/true);
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t Node) {
  if (!Node)
    return record(cudaErrorInvalidValue);
  std::list<CUgraphNode_st> &Nodes = Node->Graph->Nodes;
  const auto Position =
      std::next(Nodes.begin(), static_cast<ptrdiff_t>(Node->Index));
  for (CUgraphNode_st &Other : Nodes)
    erase(Other.Dependencies, Node);
  for (CUgraphNode_st &Later : make_range(Nodes.erase(Position), Nodes.end()))
    --Later.Index;
  return cudaSuccess;
}
