// Adds nodes to graphs, and reads and changes their parameters.

#include "cpu/cudart/Copy.h"
#include "cpu/cudart/GraphNodes.h"
#include "support/Messages.h"

using namespace llvm;
using namespace warpheat::cpu;

/// Initializes a blank node from a call's parameters.
using Describer = std::function<cudaError_t(CUgraphNode_st &)>;

template <typename Parameter>
static Describer with(cudaError_t (*Describe)(CUgraphNode_st &, Parameter),
                      std::type_identity_t<Parameter> Argument) {
  return [=](CUgraphNode_st &Node) { return Describe(Node, Argument); };
}

static Describer linear(void *To, const void *From, size_t Size,
                        cudaMemcpyKind Kind) {
  return [Copy = linearCopy(To, From, Size, Kind)](CUgraphNode_st &Node) {
    return describeCopy(Node, &Copy);
  };
}

static Describer toSymbol(const void *Symbol, const void *From, size_t Size,
                          size_t Offset, cudaMemcpyKind Kind) {
  return [=](CUgraphNode_st &Node) {
    void *To = nullptr;
    const cudaError_t Failure = findInSymbol(&To, Symbol, Offset);
    return Failure ? Failure : linear(To, From, Size, Kind)(Node);
  };
}

static Describer fromSymbol(void *To, const void *Symbol, size_t Size,
                            size_t Offset, cudaMemcpyKind Kind) {
  return [=](CUgraphNode_st &Node) {
    void *From = nullptr;
    const cudaError_t Failure = findInSymbol(&From, Symbol, Offset);
    return Failure ? Failure : linear(To, From, Size, Kind)(Node);
  };
}

static cudaError_t add(cudaGraphNode_t *NewNode, cudaGraph_t Graph,
                       const cudaGraphNode_t *Dependencies,
                       size_t NumDependencies, const Describer &Describe) {
  return onDevice([&](Device &) {
    CUgraphNode_st Node;
    const cudaError_t Failure = Describe(Node);
    return Failure ? Failure
                   : addNode(NewNode, Graph, Dependencies, NumDependencies,
                             std::move(Node));
  });
}

/// Replaces a node's parameters. The node keeps its type and its edges.
static cudaError_t change(cudaGraphNode_t Node, const Describer &Describe) {
  return onDevice([&](Device &) {
    CUgraphNode_st Changed;
    if (const cudaError_t Failure = Describe(Changed))
      return Failure;
    if (!Node || Node->Type != Changed.Type)
      return cudaErrorInvalidValue;
    Changed.IsEnabled = Node->IsEnabled;
    Changed.Graph = Node->Graph;
    Changed.Index = Node->Index;
    Changed.Dependencies = std::move(Node->Dependencies);
    Changed.Original = Node->Original;
    *Node = std::move(Changed);
    return cudaSuccess;
  });
}

template <typename Description>
static cudaError_t read(cudaGraphNode_t Node, CUgraphNodeType Type,
                        Description *Result) {
  const auto *Stored = Node && Node->Type == Type
                           ? std::get_if<Description>(&Node->Description)
                           : nullptr;
  return record(Stored ? store(Result, *Stored) : cudaErrorInvalidValue);
}

/// Defines the calls that add a kind of node, change it, and change it in an
/// executable graph. All three end in the same parameters.
#define NODE_CALLS(Add, Set, Describe, ...)                                    \
  cudaError_t cudaGraphAdd##Add(cudaGraphNode_t *NewNode, cudaGraph_t Graph,   \
                                const cudaGraphNode_t *Dependencies,           \
                                size_t NumDependencies, __VA_ARGS__) {         \
    return add(NewNode, Graph, Dependencies, NumDependencies, Describe);       \
  }                                                                            \
  cudaError_t cudaGraph##Set(cudaGraphNode_t Node, __VA_ARGS__) {              \
    return change(Node, Describe);                                             \
  }                                                                            \
  cudaError_t cudaGraphExec##Set(cudaGraphExec_t Exec, cudaGraphNode_t Node,   \
                                 __VA_ARGS__) {                                \
    return change(findCopy(Exec, Node), Describe);                             \
  }

NODE_CALLS(MemcpyNode, MemcpyNodeSetParams, with(describeCopy, Copy),
           const cudaMemcpy3DParms *Copy)
NODE_CALLS(MemcpyNode1D, MemcpyNodeSetParams1D, linear(To, From, Size, Kind),
           void *To, const void *From, size_t Size, cudaMemcpyKind Kind)
NODE_CALLS(MemcpyNodeToSymbol, MemcpyNodeSetParamsToSymbol,
           toSymbol(Symbol, From, Size, Offset, Kind), const void *Symbol,
           const void *From, size_t Size, size_t Offset, cudaMemcpyKind Kind)
NODE_CALLS(MemcpyNodeFromSymbol, MemcpyNodeSetParamsFromSymbol,
           fromSymbol(To, Symbol, Size, Offset, Kind), void *To,
           const void *Symbol, size_t Size, size_t Offset, cudaMemcpyKind Kind)
NODE_CALLS(MemsetNode, MemsetNodeSetParams, with(describeFill, Fill),
           const cudaMemsetParams *Fill)
NODE_CALLS(HostNode, HostNodeSetParams, with(describeHostCall, Call),
           const cudaHostNodeParams *Call)
NODE_CALLS(EventRecordNode, EventRecordNodeSetEvent,
           with(describeRecord, Event), cudaEvent_t Event)
NODE_CALLS(EventWaitNode, EventWaitNodeSetEvent, with(describeWait, Event),
           cudaEvent_t Event)

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *NewNode, cudaGraph_t Graph,
                                   const cudaGraphNode_t *Dependencies,
                                   size_t NumDependencies,
                                   const cudaKernelNodeParams *Params) {
  return add(NewNode, Graph, Dependencies, NumDependencies,
             [&](CUgraphNode_st &Node) { return setKernel(&Node, Params); });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t Node,
                                         const cudaKernelNodeParams *Params) {
  return setKernel(Node, Params);
}

cudaError_t
cudaGraphExecKernelNodeSetParams(cudaGraphExec_t Exec, cudaGraphNode_t Node,
                                 const cudaKernelNodeParams *Params) {
  return setKernel(findCopy(Exec, Node), Params);
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t *NewNode, cudaGraph_t Graph,
                                  const cudaGraphNode_t *Dependencies,
                                  size_t NumDependencies) {
  return addNode(NewNode, Graph, Dependencies, NumDependencies,
                 {.Type = CU_GRAPH_NODE_TYPE_EMPTY});
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t *NewNode,
                                       cudaGraph_t Graph,
                                       const cudaGraphNode_t *Dependencies,
                                       size_t NumDependencies,
                                       cudaGraph_t Child) {
  return add(NewNode, Graph, Dependencies, NumDependencies,
             with(describeChild, Child));
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t Exec,
                                                 cudaGraphNode_t Node,
                                                 cudaGraph_t Child) {
  cudaGraphNode_t Copy = findCopy(Exec, Node);
  return record(invalidUnless(Copy && Copy->Child && Child &&
                              updateGraph(*Copy->Child, *Child).Result ==
                                  cudaGraphExecUpdateSuccess));
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t *NewNode,
                                     cudaGraph_t Graph,
                                     const cudaGraphNode_t *Dependencies,
                                     size_t NumDependencies,
                                     cudaMemAllocNodeParams *Params) {
  return add(NewNode, Graph, Dependencies, NumDependencies,
             with(describeAllocation, Params));
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t *NewNode, cudaGraph_t Graph,
                                    const cudaGraphNode_t *Dependencies,
                                    size_t NumDependencies, void *Start) {
  return add(NewNode, Graph, Dependencies, NumDependencies,
             with(describeFree, Start));
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t Node,
                                         cudaKernelNodeParams *Result) {
  return record(Node && Node->Type == CU_GRAPH_NODE_TYPE_KERNEL
                    ? store(Result, Node->Kernel)
                    : cudaErrorInvalidValue);
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t Node,
                                         cudaMemcpy3DParms *Copy) {
  return read(Node, CU_GRAPH_NODE_TYPE_MEMCPY, Copy);
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t Node,
                                         cudaMemsetParams *Fill) {
  CUDA_MEMSET_NODE_PARAMS DriverParams = {};
  const cudaError_t Failure =
      read(Node, CU_GRAPH_NODE_TYPE_MEMSET, &DriverParams);
  return Failure
             ? Failure
             : record(store(Fill, bit_cast<cudaMemsetParams>(DriverParams)));
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t Node,
                                       cudaHostNodeParams *Call) {
  return read(Node, CU_GRAPH_NODE_TYPE_HOST, Call);
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t Node,
                                             cudaEvent_t *Event) {
  return read(Node, CU_GRAPH_NODE_TYPE_EVENT_RECORD, Event);
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t Node,
                                           cudaEvent_t *Event) {
  return read(Node, CU_GRAPH_NODE_TYPE_WAIT_EVENT, Event);
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t Node,
                                           cudaMemAllocNodeParams *Result) {
  return read(Node, CU_GRAPH_NODE_TYPE_MEM_ALLOC, Result);
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t Node, void *Start) {
  return read(Node, CU_GRAPH_NODE_TYPE_MEM_FREE, static_cast<void **>(Start));
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t Node,
                                            cudaGraph_t *Child) {
  return record(Node && Node->Child ? store(Child, Node->Child.get())
                                    : cudaErrorInvalidValue);
}

/// The runtime and the driver number the node types alike.
cudaError_t cudaGraphNodeGetType(cudaGraphNode_t Node,
                                 cudaGraphNodeType *Type) {
  return record(Node ? store(Type, static_cast<cudaGraphNodeType>(Node->Type))
                     : cudaErrorInvalidValue);
}

/// Returns the node's copy in \p Exec, or null if its type cannot be disabled.
static cudaGraphNode_t findToggleable(cudaGraphExec_t Exec,
                                      cudaGraphNode_t Node) {
  cudaGraphNode_t Copy = findCopy(Exec, Node);
  return Copy && Copy->Type <= CU_GRAPH_NODE_TYPE_MEMSET ? Copy : nullptr;
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t Exec, cudaGraphNode_t Node,
                                    unsigned IsEnabled) {
  cudaGraphNode_t Copy = findToggleable(Exec, Node);
  return record(store(Copy ? &Copy->IsEnabled : nullptr, IsEnabled != 0));
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t Exec, cudaGraphNode_t Node,
                                    unsigned *IsEnabled) {
  const CUgraphNode_st *Copy = findToggleable(Exec, Node);
  return record(Copy ? store(IsEnabled, Copy->IsEnabled)
                     : cudaErrorInvalidValue);
}

#if CUDART_VERSION >= 12020
static cudaError_t describeAny(CUgraphNode_st &Node,
                               cudaGraphNodeParams *Params) {
  if (!Params)
    return cudaErrorInvalidValue;
  switch (Params->type) {
  case cudaGraphNodeTypeKernel: {
    const auto &From = Params->kernel;
    const cudaKernelNodeParams Kernel = {From.func,         From.gridDim,
                                         From.blockDim,     From.sharedMemBytes,
                                         From.kernelParams, From.extra};
    return setKernel(&Node, &Kernel);
  }
  case cudaGraphNodeTypeMemcpy:
    return describeCopy(Node, &Params->memcpy.copyParams);
  case cudaGraphNodeTypeMemset: {
    const auto &From = Params->memset;
    const cudaMemsetParams Fill = {From.dst,         From.pitch, From.value,
                                   From.elementSize, From.width, From.height};
    return describeFill(Node, &Fill);
  }
  case cudaGraphNodeTypeHost: {
    const cudaHostNodeParams Call = {Params->host.fn, Params->host.userData};
    return describeHostCall(Node, &Call);
  }
  case cudaGraphNodeTypeGraph:
    return describeChild(Node, Params->graph.graph);
  case cudaGraphNodeTypeEmpty:
    return store(&Node.Type, CU_GRAPH_NODE_TYPE_EMPTY);
  case cudaGraphNodeTypeWaitEvent:
    return describeWait(Node, Params->eventWait.event);
  case cudaGraphNodeTypeEventRecord:
    return describeRecord(Node, Params->eventRecord.event);
  case cudaGraphNodeTypeMemAlloc: {
    cudaMemAllocNodeParams Request = {.poolProps = Params->alloc.poolProps,
                                      .bytesize = Params->alloc.bytesize};
    const cudaError_t Failure = describeAllocation(Node, &Request);
    Params->alloc.dptr = Request.dptr;
    return Failure;
  }
  case cudaGraphNodeTypeMemFree:
    return describeFree(Node, Params->free.dptr);
#if CUDART_VERSION >= 12030
  case cudaGraphNodeTypeConditional: {
    auto &From = Params->conditional;
    const cudaError_t Failure = describeConditional(
        Node,
        {.Kind = From.type,
         .Condition = bit_cast<const GraphCondition *>(From.handle)},
        From.size);
    From.phGraph_out = Failure ? nullptr : Node.Branch->Bodies.data();
    return Failure;
  }
#endif
  default:
    warpheat::say(
        "the CPU device does not support external semaphores in a graph");
    return cudaErrorNotSupported;
  }
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t *NewNode, cudaGraph_t Graph,
                             const cudaGraphNode_t *Dependencies,
#if CUDART_VERSION >= 13000
                             const cudaGraphEdgeData * /*Edges*/,
#endif
                             size_t NumDependencies,
                             cudaGraphNodeParams *Params) {
  return add(NewNode, Graph, Dependencies, NumDependencies,
             with(describeAny, Params));
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t Node,
                                   cudaGraphNodeParams *Params) {
  // Other nodes hold the address of an allocation, so it cannot change.
  if (Node && (Node->Memory || Node->Type == CU_GRAPH_NODE_TYPE_MEM_FREE))
    return record(cudaErrorNotSupported);
  return change(Node, with(describeAny, Params));
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t Exec,
                                       cudaGraphNode_t Node,
                                       cudaGraphNodeParams *Params) {
  if (Params && Params->type == cudaGraphNodeTypeGraph)
    return cudaGraphExecChildGraphNodeSetParams(Exec, Node,
                                                Params->graph.graph);
  return cudaGraphNodeSetParams(findCopy(Exec, Node), Params);
}
#endif
