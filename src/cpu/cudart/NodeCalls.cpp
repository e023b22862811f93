// Adds nodes to graphs, and reads and changes their parameters.

#include "cpu/cudart/Copy.h"
#include "cpu/cudart/GraphNodes.h"
#include "support/Messages.h"

using namespace llvm;
using namespace warpheat::cpu;

/// Makes a blank node what a call asks for.
using Describer = std::function<cudaError_t(CUgraphNode_st &)>;

template <typename Parameter>
static Describer with(cudaError_t (*Describe)(CUgraphNode_st &, Parameter),
                      std::type_identity_t<Parameter> Given) {
  return [=](CUgraphNode_st &Node) { return Describe(Node, Given); };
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
    const cudaError_t Refused = findInSymbol(&To, Symbol, Offset);
    return Refused ? Refused : linear(To, From, Size, Kind)(Node);
  };
}

static Describer fromSymbol(void *To, const void *Symbol, size_t Size,
                            size_t Offset, cudaMemcpyKind Kind) {
  return [=](CUgraphNode_st &Node) {
    void *From = nullptr;
    const cudaError_t Refused = findInSymbol(&From, Symbol, Offset);
    return Refused ? Refused : linear(To, From, Size, Kind)(Node);
  };
}

static cudaError_t add(cudaGraphNode_t *Made, cudaGraph_t Graph,
                       const cudaGraphNode_t *Earlier, size_t NumEarlier,
                       const Describer &Describe) {
  return onDevice([&](Device &) {
    CUgraphNode_st Node;
    const cudaError_t Refused = Describe(Node);
    return Refused ? Refused
                   : addNode(Made, Graph, Earlier, NumEarlier, std::move(Node));
  });
}

/// The node keeps its kind and its place in the graph.
static cudaError_t change(cudaGraphNode_t Node, const Describer &Describe) {
  return onDevice([&](Device &) {
    CUgraphNode_st Changed;
    if (const cudaError_t Refused = Describe(Changed))
      return Refused;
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
  const auto *Kept = Node && Node->Type == Type
                         ? std::get_if<Description>(&Node->Description)
                         : nullptr;
  return record(Kept ? give(Result, *Kept) : cudaErrorInvalidValue);
}

/// Defines the calls that add a kind of node, change it, and change it in an
/// executable graph. All three end in the same parameters.
#define NODE_CALLS(Add, Set, Describe, ...)                                    \
  cudaError_t cudaGraphAdd##Add(cudaGraphNode_t *Made, cudaGraph_t Graph,      \
                                const cudaGraphNode_t *Earlier,                \
                                size_t NumEarlier, __VA_ARGS__) {              \
    return add(Made, Graph, Earlier, NumEarlier, Describe);                    \
  }                                                                            \
  cudaError_t cudaGraph##Set(cudaGraphNode_t Node, __VA_ARGS__) {              \
    return change(Node, Describe);                                             \
  }                                                                            \
  cudaError_t cudaGraphExec##Set(cudaGraphExec_t Ready, cudaGraphNode_t Node,  \
                                 __VA_ARGS__) {                                \
    return change(findCopy(Ready, Node), Describe);                            \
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

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *Made, cudaGraph_t Graph,
                                   const cudaGraphNode_t *Earlier,
                                   size_t NumEarlier,
                                   const cudaKernelNodeParams *Given) {
  return add(Made, Graph, Earlier, NumEarlier,
             [&](CUgraphNode_st &Node) { return setKernel(&Node, Given); });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t Node,
                                         const cudaKernelNodeParams *Given) {
  return setKernel(Node, Given);
}

cudaError_t
cudaGraphExecKernelNodeSetParams(cudaGraphExec_t Ready, cudaGraphNode_t Node,
                                 const cudaKernelNodeParams *Given) {
  return setKernel(findCopy(Ready, Node), Given);
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t *Made, cudaGraph_t Graph,
                                  const cudaGraphNode_t *Earlier,
                                  size_t NumEarlier) {
  return addNode(Made, Graph, Earlier, NumEarlier,
                 {.Type = CU_GRAPH_NODE_TYPE_EMPTY});
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t *Made, cudaGraph_t Graph,
                                       const cudaGraphNode_t *Earlier,
                                       size_t NumEarlier, cudaGraph_t Child) {
  return add(Made, Graph, Earlier, NumEarlier, with(describeChild, Child));
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t Ready,
                                                 cudaGraphNode_t Node,
                                                 cudaGraph_t Child) {
  cudaGraphNode_t Copy = findCopy(Ready, Node);
  return record(invalidUnless(Copy && Copy->Child && Child &&
                              updateGraph(*Copy->Child, *Child).Result ==
                                  cudaGraphExecUpdateSuccess));
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t *Made, cudaGraph_t Graph,
                                     const cudaGraphNode_t *Earlier,
                                     size_t NumEarlier,
                                     cudaMemAllocNodeParams *Wanted) {
  return add(Made, Graph, Earlier, NumEarlier,
             with(describeAllocation, Wanted));
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t *Made, cudaGraph_t Graph,
                                    const cudaGraphNode_t *Earlier,
                                    size_t NumEarlier, void *Start) {
  return add(Made, Graph, Earlier, NumEarlier, with(describeFree, Start));
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t Node,
                                         cudaKernelNodeParams *Result) {
  return record(Node && Node->Type == CU_GRAPH_NODE_TYPE_KERNEL
                    ? give(Result, Node->Kernel)
                    : cudaErrorInvalidValue);
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t Node,
                                         cudaMemcpy3DParms *Copy) {
  return read(Node, CU_GRAPH_NODE_TYPE_MEMCPY, Copy);
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t Node,
                                         cudaMemsetParams *Fill) {
  CUDA_MEMSET_NODE_PARAMS Kept = {};
  const cudaError_t Refused = read(Node, CU_GRAPH_NODE_TYPE_MEMSET, &Kept);
  return Refused ? Refused
                 : record(give(Fill, bit_cast<cudaMemsetParams>(Kept)));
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
  return record(Node && Node->Child ? give(Child, Node->Child.get())
                                    : cudaErrorInvalidValue);
}

/// The runtime and the driver number the kinds alike.
cudaError_t cudaGraphNodeGetType(cudaGraphNode_t Node,
                                 cudaGraphNodeType *Type) {
  return record(Node ? give(Type, static_cast<cudaGraphNodeType>(Node->Type))
                     : cudaErrorInvalidValue);
}

/// Returns null unless the node is of a kind that can be disabled.
static cudaGraphNode_t findSwitchable(cudaGraphExec_t Ready,
                                      cudaGraphNode_t Node) {
  cudaGraphNode_t Copy = findCopy(Ready, Node);
  return Copy && Copy->Type <= CU_GRAPH_NODE_TYPE_MEMSET ? Copy : nullptr;
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t Ready, cudaGraphNode_t Node,
                                    unsigned IsEnabled) {
  cudaGraphNode_t Copy = findSwitchable(Ready, Node);
  return record(give(Copy ? &Copy->IsEnabled : nullptr, IsEnabled != 0));
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t Ready, cudaGraphNode_t Node,
                                    unsigned *IsEnabled) {
  const CUgraphNode_st *Copy = findSwitchable(Ready, Node);
  return record(Copy ? give(IsEnabled, Copy->IsEnabled)
                     : cudaErrorInvalidValue);
}

#if CUDART_VERSION >= 12020
static cudaError_t describeAny(CUgraphNode_st &Node,
                               cudaGraphNodeParams *Given) {
  if (!Given)
    return cudaErrorInvalidValue;
  switch (Given->type) {
  case cudaGraphNodeTypeKernel: {
    const auto &From = Given->kernel;
    const cudaKernelNodeParams Kernel = {From.func,         From.gridDim,
                                         From.blockDim,     From.sharedMemBytes,
                                         From.kernelParams, From.extra};
    return setKernel(&Node, &Kernel);
  }
  case cudaGraphNodeTypeMemcpy:
    return describeCopy(Node, &Given->memcpy.copyParams);
  case cudaGraphNodeTypeMemset: {
    const auto &From = Given->memset;
    const cudaMemsetParams Fill = {From.dst,         From.pitch, From.value,
                                   From.elementSize, From.width, From.height};
    return describeFill(Node, &Fill);
  }
  case cudaGraphNodeTypeHost: {
    const cudaHostNodeParams Call = {Given->host.fn, Given->host.userData};
    return describeHostCall(Node, &Call);
  }
  case cudaGraphNodeTypeGraph:
    return describeChild(Node, Given->graph.graph);
  case cudaGraphNodeTypeEmpty:
    return give(&Node.Type, CU_GRAPH_NODE_TYPE_EMPTY);
  case cudaGraphNodeTypeWaitEvent:
    return describeWait(Node, Given->eventWait.event);
  case cudaGraphNodeTypeEventRecord:
    return describeRecord(Node, Given->eventRecord.event);
  case cudaGraphNodeTypeMemAlloc: {
    cudaMemAllocNodeParams Wanted = {.poolProps = Given->alloc.poolProps,
                                     .bytesize = Given->alloc.bytesize};
    const cudaError_t Refused = describeAllocation(Node, &Wanted);
    Given->alloc.dptr = Wanted.dptr;
    return Refused;
  }
  case cudaGraphNodeTypeMemFree:
    return describeFree(Node, Given->free.dptr);
#if CUDART_VERSION >= 12030
  case cudaGraphNodeTypeConditional: {
    auto &From = Given->conditional;
    const cudaError_t Refused = describeConditional(
        Node,
        {.Kind = From.type,
         .By = bit_cast<const GraphCondition *>(From.handle)},
        From.size);
    From.phGraph_out = Refused ? nullptr : Node.Choice->Bodies.data();
    return Refused;
  }
#endif
  default:
    warpheat::say(
        "the CPU device does not support external semaphores in a graph");
    return cudaErrorNotSupported;
  }
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t *Made, cudaGraph_t Graph,
                             const cudaGraphNode_t *Earlier,
#if CUDART_VERSION >= 13000
                             const cudaGraphEdgeData * /*Edges*/,
#endif
                             size_t NumEarlier, cudaGraphNodeParams *Given) {
  return add(Made, Graph, Earlier, NumEarlier, with(describeAny, Given));
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t Node,
                                   cudaGraphNodeParams *Given) {
  // Other nodes hold the address of an allocation, so it cannot change.
  if (Node && (Node->Memory || Node->Type == CU_GRAPH_NODE_TYPE_MEM_FREE))
    return record(cudaErrorNotSupported);
  return change(Node, with(describeAny, Given));
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t Ready,
                                       cudaGraphNode_t Node,
                                       cudaGraphNodeParams *Given) {
  if (Given && Given->type == cudaGraphNodeTypeGraph)
    return cudaGraphExecChildGraphNodeSetParams(Ready, Node,
                                                Given->graph.graph);
  return cudaGraphNodeSetParams(findCopy(Ready, Node), Given);
}
#endif
