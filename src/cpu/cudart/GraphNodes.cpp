// Makes and copies the nodes of graphs.

#include "cpu/cudart/GraphNodes.h"

#include "cpu/cudart/Registry.h"

#include <cstring>
#include <set>

using namespace llvm;

namespace warpheat::cpu {

cudaError_t setKernel(CUgraphNode_st *Node, const cudaKernelNodeParams *Given) {
  return onDevice([&](Device &On) {
    if (!Node || !Given || Node->Type != CU_GRAPH_NODE_TYPE_KERNEL)
      return cudaErrorInvalidValue;
    const Program::Kernel *Found = findKernel(On, Given->func);
    if (!Found)
      return cudaErrorInvalidDeviceFunction;
    const KernelShape &Shape = Found->Shape;
    if (!Given->kernelParams && !Shape.Parameters.empty())
      return cudaErrorInvalidValue;
    auto Kept = std::make_shared<decltype(Node->Arguments)::element_type>();
    auto &[Bytes, Addresses] = *Kept;
    Bytes.resize(Shape.ArgumentBytes);
    for (const auto [Index, Parameter] : enumerate(Shape.Parameters))
      Addresses.push_back(std::memcpy(&Bytes[Parameter.Offset],
                                      Given->kernelParams[Index],
                                      Parameter.Size));
    Node->Kernel = *Given;
    Node->Kernel.kernelParams = Addresses.data();
    Node->Arguments = std::move(Kept);
    cuCtxGetCurrent(&Node->Context);
    return cudaSuccess;
  });
}

cudaError_t addNode(cudaGraphNode_t *Made, cudaGraph_t Graph,
                    const cudaGraphNode_t *Earlier, size_t NumEarlier,
                    CUgraphNode_st Node) {
  return onDevice([&](Device &) {
    if (!Made || !Graph || (!Earlier && NumEarlier != 0))
      return cudaErrorInvalidValue;
    Node.Index = Graph->Nodes.size();
    Node.Graph = Graph;
    Node.Dependencies.assign(Earlier, Earlier + NumEarlier);
    for (cudaGraphNode_t Dependency : Node.Dependencies)
      if (!Dependency || Dependency->Graph != Graph)
        return cudaErrorInvalidValue;
    return give(Made, &Graph->Nodes.emplace_back(std::move(Node)));
  });
}

std::vector<const CUgraphNode_st *> runningOrder(const CUgraph_st &Graph) {
  const auto Nodes = to_vector(make_pointer_range(Graph.Nodes));
  std::vector<SmallVector<size_t, 2>> Dependents(Nodes.size());
  std::vector<size_t> NumAwaited;
  std::set<size_t> Ready;
  for (const CUgraphNode_st *Node : Nodes) {
    NumAwaited.push_back(Node->Dependencies.size());
    for (const CUgraphNode_st *Earlier : Node->Dependencies)
      Dependents[Earlier->Index].push_back(Node->Index);
    if (Node->Dependencies.empty())
      Ready.insert(Node->Index);
  }
  std::vector<const CUgraphNode_st *> Order;
  while (!Ready.empty()) {
    Order.push_back(Nodes[Ready.extract(Ready.begin()).value()]);
    for (const size_t Later : Dependents[Order.back()->Index])
      if (--NumAwaited[Later] == 0)
        Ready.insert(Later);
  }
  return Order;
}

cudaError_t giveNodes(ArrayRef<cudaGraphNode_t> All, cudaGraphNode_t *Nodes,
                      size_t *Count) {
  if (!Count)
    return record(cudaErrorInvalidValue);
  for (size_t I = 0; Nodes && I < *Count; ++I)
    Nodes[I] = I < All.size() ? All[I] : nullptr;
  return give(Count, Nodes ? std::min(*Count, All.size()) : All.size());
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
    cudaError_t Refused = cudaSuccess;
    if (Node.Child) {
      Copy.Child = std::make_shared<CUgraph_st>();
      Refused = copyGraph(*Copy.Child, *Node.Child);
    } else if (Node.Type == CU_GRAPH_NODE_TYPE_KERNEL) {
      // A program can write to a node's arguments, so a copy needs its own.
      Refused = setKernel(&Copy, &Node.Kernel);
      Copy.Context = Node.Context;
    }
    if (Refused)
      return Refused;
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
