// Defines the work of each kind of node except kernels. These functions need
// the runtime's lock.

#include "cpu/cudart/Copy.h"
#include "cpu/driver/Copy.h"

namespace warpheat::cpu {

cudaError_t describeCopy(CUgraphNode_st &Node, const cudaMemcpy3DParms *Copy) {
  if (const cudaError_t Failure = checkCopy(Copy))
    return Failure;
  Node = {.Type = CU_GRAPH_NODE_TYPE_MEMCPY,
          .Work = [Params = *Copy] { return cudaMemcpy3D(&Params); },
          .Description = *Copy};
  return cudaSuccess;
}

cudaError_t describeFill(CUgraphNode_st &Node, const cudaMemsetParams *Fill) {
  if (!Fill)
    return cudaErrorInvalidValue;
  // The runtime's structure and the driver's have the same members.
  const auto DriverParams = llvm::bit_cast<CUDA_MEMSET_NODE_PARAMS>(*Fill);
  Node = fillNode(DriverParams);
  return isValidFill(DriverParams) ? checkFill(*Fill) : cudaErrorInvalidValue;
}

cudaError_t describeHostCall(CUgraphNode_st &Node,
                             const cudaHostNodeParams *Call) {
  if (!Call || !Call->fn)
    return cudaErrorInvalidValue;
  Node = {.Type = CU_GRAPH_NODE_TYPE_HOST,
          .Work =
              [Params = *Call] {
                Params.fn(Params.userData);
                return cudaSuccess;
              },
          .Description = *Call};
  return cudaSuccess;
}

cudaError_t describeChild(CUgraphNode_st &Node, cudaGraph_t Child) {
  Node = {.Type = CU_GRAPH_NODE_TYPE_GRAPH,
          .Child = std::make_shared<CUgraph_st>()};
  return Child ? copyGraph(*Node.Child, *Child) : cudaErrorInvalidValue;
}

cudaError_t describeConditional(CUgraphNode_st &Node, Conditional Branch,
                                unsigned NumBodies) {
  // Only the headers of CUDA 12.3 and later have a name for this type.
  constexpr auto ConditionalType = static_cast<CUgraphNodeType>(13);
  constexpr unsigned MaxBodies[] = {2, 1, UINT16_MAX};
  if (!Branch.Condition || Branch.Kind > Conditional::Switch ||
      NumBodies == 0 || NumBodies > MaxBodies[Branch.Kind])
    return cudaErrorInvalidValue;
  Node = {.Type = ConditionalType, .Child = std::make_shared<CUgraph_st>()};
  for (size_t I = 0; I < NumBodies; ++I)
    Branch.Bodies.push_back(Node.Child->Nodes
                                .emplace_back(CUgraphNode_st{
                                    .Type = CU_GRAPH_NODE_TYPE_GRAPH,
                                    .Child = std::make_shared<CUgraph_st>(),
                                    .Graph = Node.Child.get(),
                                    .Index = I})
                                .Child.get());
  Node.Branch = std::make_shared<Conditional>(std::move(Branch));
  return cudaSuccess;
}

cudaError_t describeRecord(CUgraphNode_st &Node, cudaEvent_t Event) {
  Node = {.Type = CU_GRAPH_NODE_TYPE_EVENT_RECORD,
          .Work = [=] { return cudaEventRecord(Event, cudaStreamLegacy); },
          .Description = Event};
  return invalidUnless(cudaEventQuery(Event) == cudaSuccess);
}

cudaError_t describeWait(CUgraphNode_st &Node, cudaEvent_t Event) {
  Node = {.Type = CU_GRAPH_NODE_TYPE_WAIT_EVENT,
          .Work = [=] { return cudaEventSynchronize(Event); },
          .Description = Event};
  return invalidUnless(cudaEventQuery(Event) == cudaSuccess);
}

cudaError_t describeAllocation(CUgraphNode_st &Node,
                               cudaMemAllocNodeParams *Params) {
  if (!Params || Params->bytesize == 0 ||
      checkDevice(Params->poolProps.location.id))
    return cudaErrorInvalidValue;
  const auto Memory =
      GraphMemory::reserve(Params->bytesize, Params->poolProps.location.id);
  if (!Memory)
    return cudaErrorMemoryAllocation;
  Params->dptr = Memory->start();
  // The program may free its list of peers, and all devices have access anyway.
  cudaMemAllocNodeParams Stored = *Params;
  Stored.accessDescs = nullptr;
  Stored.accessDescCount = 0;
  Node = {.Type = CU_GRAPH_NODE_TYPE_MEM_ALLOC,
          .Work = [=] { return record(Memory->allocate()); },
          .Description = Stored,
          .Memory = Memory};
  return cudaSuccess;
}

cudaError_t describeFree(CUgraphNode_st &Node, void *Start) {
  const auto Memory = GraphMemory::at(Start);
  Node = {.Type = CU_GRAPH_NODE_TYPE_MEM_FREE,
          .Work = [=] { return record(Memory->free()); },
          .Description = Start};
  return invalidUnless(Memory != nullptr);
}

} // namespace warpheat::cpu
