// Creates and copies the nodes of graphs.

#include "cpu/cudart/GraphNodes.h"

#include "cpu/cudart/Registry.h"

#include <cstring>
#include <set>

using namespace llvm;

namespace warpheat::cpu {

cudaError_t setKernel(CUgraphNode_st *Node,
                      const cudaKernelNodeParams *Params) {
  return onDevice([&](Device &Dev) {
    if (!Node || !Params || Node->Type != CU_GRAPH_NODE_TYPE_KERNEL)
      return cudaErrorInvalidValue;
    const Program::Kernel *Kernel = findKernel(Dev, Params->func);
    if (!Kernel)
      return cudaErrorInvalidDeviceFunction;
    const KernelShape &Shape = Kernel->Shape;
    if (!Params->kernelParams && !Shape.Parameters.empty())
      return cudaErrorInvalidValue;
    auto Arguments =
        std::make_shared<decltype(Node->Arguments)::element_type>();
    auto &[Bytes, Addresses] = *Arguments;
    Bytes.resize(Shape.ArgumentBytes);
    for (const auto [Index, Parameter] : enumerate(Shape.Parameters))
      Addresses.push_back(std::memcpy(&Bytes[Parameter.Offset],
                                      Params->kernelParams[Index],
                                      Parameter.Size));
    Node->Kernel = *Params;
    Node->Kernel.kernelParams = Addresses.data();
    Node->Arguments = std::move(Arguments);
    cuCtxGetCurrent(&Node->Context);
    return cudaSuccess;
  });
}

cudaError_t addNode(cudaGraphNode_t *NewNode, cudaGraph_t Graph,
                    const cudaGraphNode_t *Dependencies, size_t NumDependencies,
                    CUgraphNode_st Node) {
  return onDevice([&](Device &) {
    if (!NewNode || !Graph || (!Dependencies && NumDependencies != 0))
      return cudaErrorInvalidValue;
    Node.Index = Graph->Nodes.size();
    Node.Graph = Graph;
    Node.Dependencies.assign(Dependencies, Dependencies + NumDependencies);
    for (cudaGraphNode_t Dependency : Node.Dependencies)
      if (!Dependency || Dependency->Graph != Graph)
        return cudaErrorInvalidValue;
    return store(NewNode, &Graph->Nodes.emplace_back(std::move(Node)));
  });
}

std::vector<const CUgraphNode_st *> topologicalOrder(const CUgraph_st &Graph) {
  const auto Nodes = to_vector(make_pointer_range(Graph.Nodes));
  std::vector<SmallVector<size_t, 2>> Dependents(Nodes.size());
  std::vector<size_t> NumPending;
  std::set<size_t> Ready;
  for (const CUgraphNode_st *Node : Nodes) {
    NumPending.push_back(Node->Dependencies.size());
    for (const CUgraphNode_st *Dependency : Node->Dependencies)
      Dependents[Dependency->Index].push_back(Node->Index);
    if (Node->Dependencies.empty())
      Ready.insert(Node->Index);
  }
  std::vector<const CUgraphNode_st *> Order;
  while (!Ready.empty()) {
    Order.push_back(Nodes[Ready.extract(Ready.begin()).value()]);
    for (const size_t Dependent : Dependents[Order.back()->Index])
      if (--NumPending[Dependent] == 0)
        Ready.insert(Dependent);
  }
  return Order;
}

cudaError_t storeNodes(ArrayRef<cudaGraphNode_t> All, cudaGraphNode_t *Nodes,
                       size_t *Count) {
  if (!Count)
    return record(cudaErrorInvalidValue);
  for (size_t I = 0; Nodes && I < *Count; ++I)
    Nodes[I] = I < All.size() ? All[I] : nullptr;
  return store(Count, Nodes ? std::min(*Count, All.size()) : All.size());
}

cudaError_t copyGraph(CUgraph_st &To, CUgraph_st &From) {
  To.Nodes = From.Nodes;
  To.Conditions = From.Conditions;
  const auto Copies = to_vector(make_pointer_range(To.Nodes));
  for (CUgraphNode_st &Node : From.Nodes) {
    CUgraphNode_st &Copy = *Copies[Node.Index];
    Copy.Graph = &To;
    Copy.Original = &Node;
    for (cudaGraphNode_t &Dependency : Copy.Dependencies)
      Dependency = Copies[Dependency->Index];
    cudaError_t Failure = cudaSuccess;
    if (Node.Child) {
      Copy.Child = std::make_shared<CUgraph_st>();
      Failure = copyGraph(*Copy.Child, *Node.Child);
    } else if (Node.Type == CU_GRAPH_NODE_TYPE_KERNEL) {
      // A program can write to a node's arguments, so a copy needs its own.
      Failure = setKernel(&Copy, &Node.Kernel);
      Copy.Context = Node.Context;
    }
    if (Failure)
      return Failure;
  }
  return cudaSuccess;
}

cudaGraphNode_t findCopy(cudaGraph_t Graph, cudaGraphNode_t Original) {
  if (!Graph || !Original)
    return nullptr;
  for (CUgraphNode_st &Node : Graph->Nodes) {
    if (Node.Original == Original)
      return &Node;
    if (cudaGraphNode_t Inner = findCopy(Node.Child.get(), Original))
      return Inner;
  }
  return nullptr;
}

} // namespace warpheat::cpu
