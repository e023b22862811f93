// Makes and copies the nodes of graphs.

#include "cpu/cudart/GraphNodes.h"

#include "cpu/cudart/Registry.h"

#include <cstring>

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
    Node.Dependencies.assign(Earlier, Earlier + NumEarlier);
    for (cudaGraphNode_t Dependency : Node.Dependencies)
      if (!Dependency || Dependency->Index >= Node.Index ||
          Dependency != &Graph->Nodes[Dependency->Index])
        return cudaErrorInvalidValue;
    return give(Made, &Graph->Nodes.emplace_back(std::move(Node)));
  });
}

cudaError_t copyGraph(CUgraph_st &To, CUgraph_st &From) {
  for (CUgraphNode_st &Node : From.Nodes) {
    CUgraphNode_st &Copy = To.Nodes.emplace_back(Node);
    Copy.Original = &Node;
    for (cudaGraphNode_t &Dependency : Copy.Dependencies)
      Dependency = &To.Nodes[Dependency->Index];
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
