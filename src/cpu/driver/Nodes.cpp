// Adds nodes to graphs, and reads and changes their parameters.

#include "cpu/driver/Copy.h"
#include "cpu/driver/Functions.h"
#include "cpu/driver/Libraries.h"

using namespace llvm;
using namespace warpheat::cpu;

/// Calls \p Use with \p Params converted to the runtime's structure.
static CUresult
withKernelParams(const CUDA_KERNEL_NODE_PARAMS *Params,
                 function_ref<cudaError_t(const cudaKernelNodeParams *)> Use) {
  return asDriver([&] {
    if (!Params)
      return cudaErrorInvalidValue;
    CUfunction Function =
        asFunction(Params->func ? Params->func
                                : reinterpret_cast<CUfunction>(Params->kern));
    SmallVector<void *> Arguments;
    if (const cudaError_t Failure = findArguments(
            Function, Params->kernelParams, Params->extra, Arguments))
      return Failure;
    const cudaKernelNodeParams Translated = {
        .func = Function,
        .gridDim = {Params->gridDimX, Params->gridDimY, Params->gridDimZ},
        .blockDim = {Params->blockDimX, Params->blockDimY, Params->blockDimZ},
        .sharedMemBytes = Params->sharedMemBytes,
        .kernelParams = Arguments.data()};
    return Use(&Translated);
  });
}

static bool hasType(CUgraphNode Node, CUgraphNodeType Type) {
  return Node && Node->Type == Type;
}

template <typename Description>
static CUresult getDescription(CUgraphNode Node, Description *Result) {
  const auto *Stored =
      Node ? std::get_if<Description>(&Node->Description) : nullptr;
  return asDriver(
      [&] { return Stored ? store(Result, *Stored) : cudaErrorInvalidValue; });
}

CUresult cuGraphAddKernelNode(CUgraphNode *NewNode, CUgraph Graph,
                              const CUgraphNode *Dependencies,
                              size_t NumDependencies,
                              const CUDA_KERNEL_NODE_PARAMS *Params) {
  return withKernelParams(Params, [&](const cudaKernelNodeParams *Translated) {
    return cudaGraphAddKernelNode(NewNode, Graph, Dependencies, NumDependencies,
                                  Translated);
  });
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode Node,
                                    const CUDA_KERNEL_NODE_PARAMS *Params) {
  return withKernelParams(Params, [&](const cudaKernelNodeParams *Translated) {
    return cudaGraphKernelNodeSetParams(Node, Translated);
  });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec Exec, CUgraphNode Node,
                                        const CUDA_KERNEL_NODE_PARAMS *Params) {
  return withKernelParams(Params, [&](const cudaKernelNodeParams *Translated) {
    return cudaGraphExecKernelNodeSetParams(Exec, Node, Translated);
  });
}

#if CUDA_VERSION >= 12020
CUresult cuGraphExecNodeSetParams(CUgraphExec Exec, CUgraphNode Node,
                                  CUgraphNodeParams *Params) {
  if (!Params)
    return CUDA_ERROR_INVALID_VALUE;
  if (Params->type != CU_GRAPH_NODE_TYPE_KERNEL)
    return CUDA_ERROR_NOT_SUPPORTED;
  // The two versions of the structure have the same members.
  const auto Kernel = bit_cast<CUDA_KERNEL_NODE_PARAMS>(Params->kernel);
  return cuGraphExecKernelNodeSetParams(Exec, Node, &Kernel);
}
#endif

CUresult cuGraphKernelNodeGetParams(CUgraphNode Node,
                                    CUDA_KERNEL_NODE_PARAMS *Result) {
  if (!hasType(Node, CU_GRAPH_NODE_TYPE_KERNEL) || !Result)
    return CUDA_ERROR_INVALID_VALUE;
  const cudaKernelNodeParams &Stored = Node->Kernel;
  auto *Function = static_cast<CUfunction>(Stored.func);
  *Result = {.func = Function,
             .gridDimX = Stored.gridDim.x,
             .gridDimY = Stored.gridDim.y,
             .gridDimZ = Stored.gridDim.z,
             .blockDimX = Stored.blockDim.x,
             .blockDimY = Stored.blockDim.y,
             .blockDimZ = Stored.blockDim.z,
             .sharedMemBytes = Stored.sharedMemBytes,
             .kernelParams = Stored.kernelParams,
             .kern = kernelOf(Function),
             .ctx = Node->Context};
  return CUDA_SUCCESS;
}

/// Nodes keep no attributes, so each has its default of zero.
CUresult cuGraphKernelNodeGetAttribute(CUgraphNode Node,
                                       CUkernelNodeAttrID /*Attribute*/,
                                       CUkernelNodeAttrValue *Value) {
  if (!hasType(Node, CU_GRAPH_NODE_TYPE_KERNEL) || !Value)
    return CUDA_ERROR_INVALID_VALUE;
  *Value = {};
  return CUDA_SUCCESS;
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *NewNode, CUgraph Graph,
                              const CUgraphNode *Dependencies,
                              size_t NumDependencies, const CUDA_MEMCPY3D *Copy,
                              CUcontext /*Context*/) {
  return asDriver([&] {
    return Copy ? addNode(NewNode, Graph, Dependencies, NumDependencies,
                          copyNode(*Copy))
                : cudaErrorInvalidValue;
  });
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode Node, CUDA_MEMCPY3D *Copy) {
  return getDescription(Node, Copy);
}

CUresult cuGraphAddMemsetNode(CUgraphNode *NewNode, CUgraph Graph,
                              const CUgraphNode *Dependencies,
                              size_t NumDependencies,
                              const CUDA_MEMSET_NODE_PARAMS *Fill,
                              CUcontext /*Context*/) {
  return asDriver([&] {
    return Fill && isValidFill(*Fill)
               ? addNode(NewNode, Graph, Dependencies, NumDependencies,
                         fillNode(*Fill))
               : cudaErrorInvalidValue;
  });
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode Node,
                                    CUDA_MEMSET_NODE_PARAMS *Fill) {
  return getDescription(Node, Fill);
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec Exec, CUgraphNode Node,
                                        const CUDA_MEMSET_NODE_PARAMS *Fill,
                                        CUcontext /*Context*/) {
  CUgraphNode Copy = findCopy(Exec, Node);
  if (!hasType(Copy, CU_GRAPH_NODE_TYPE_MEMSET) || !Fill || !isValidFill(*Fill))
    return CUDA_ERROR_INVALID_VALUE;
  Copy->Work = fillNode(*Fill).Work;
  Copy->Description = *Fill;
  return CUDA_SUCCESS;
}

CUresult cuGraphAddEmptyNode(CUgraphNode *NewNode, CUgraph Graph,
                             const CUgraphNode *Dependencies,
                             size_t NumDependencies) {
  return asDriver([&] {
    return cudaGraphAddEmptyNode(NewNode, Graph, Dependencies, NumDependencies);
  });
}

CUresult cuGraphAddChildGraphNode(CUgraphNode *NewNode, CUgraph Graph,
                                  const CUgraphNode *Dependencies,
                                  size_t NumDependencies, CUgraph Child) {
  return asDriver([&] {
    return cudaGraphAddChildGraphNode(NewNode, Graph, Dependencies,
                                      NumDependencies, Child);
  });
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode Node, CUgraph *Child) {
  return asDriver([&] { return cudaGraphChildGraphNodeGetGraph(Node, Child); });
}

CUresult cuGraphNodeGetType(CUgraphNode Node, CUgraphNodeType *Type) {
  return asDriver(
      [&] { return Node ? store(Type, Node->Type) : cudaErrorInvalidValue; });
}

#undef cuGraphNodeGetDependencies
WARPHEAT_DRIVER_EXPORT CUresult cuGraphNodeGetDependencies(
    CUgraphNode Node, CUgraphNode *Dependencies, size_t *Count) {
  return asDriver([&] {
    return Node ? storeNodes(Node->Dependencies, Dependencies, Count)
                : cudaErrorInvalidValue;
  });
}

#if CUDA_VERSION >= 12030
/// Every edge has the default type, whose data is all zeros.
CUresult cuGraphNodeGetDependencies_v2(CUgraphNode Node,
                                       CUgraphNode *Dependencies,
                                       CUgraphEdgeData *Edges, size_t *Count) {
  if (Edges && (!Dependencies || !Count))
    return CUDA_ERROR_INVALID_VALUE;
  if (Edges)
    std::fill_n(Edges, *Count, CUgraphEdgeData{});
  return cuGraphNodeGetDependencies(Node, Dependencies, Count);
}
#endif
