// Adds nodes to graphs, and reads and changes their parameters.

#include "cpu/driver/Copy.h"
#include "cpu/driver/Functions.h"
#include "cpu/driver/Libraries.h"

using namespace llvm;
using namespace warpheat::cpu;

/// Passes the runtime's form of \p Given to \p Use.
static CUresult
withKernelParams(const CUDA_KERNEL_NODE_PARAMS *Given,
                 function_ref<cudaError_t(const cudaKernelNodeParams *)> Use) {
  return asDriver([&] {
    if (!Given)
      return cudaErrorInvalidValue;
    CUfunction Function = asFunction(
        Given->func ? Given->func : reinterpret_cast<CUfunction>(Given->kern));
    SmallVector<void *> Arguments;
    if (const cudaError_t Refused = findArguments(Function, Given->kernelParams,
                                                  Given->extra, Arguments))
      return Refused;
    const cudaKernelNodeParams Translated = {
        .func = Function,
        .gridDim = {Given->gridDimX, Given->gridDimY, Given->gridDimZ},
        .blockDim = {Given->blockDimX, Given->blockDimY, Given->blockDimZ},
        .sharedMemBytes = Given->sharedMemBytes,
        .kernelParams = Arguments.data()};
    return Use(&Translated);
  });
}

static bool hasType(CUgraphNode Node, CUgraphNodeType Type) {
  return Node && Node->Type == Type;
}

template <typename Description>
static CUresult getTransfer(CUgraphNode Node, Description *Result) {
  const auto *Kept =
      Node ? std::get_if<Description>(&Node->Description) : nullptr;
  return asDriver(
      [&] { return Kept ? give(Result, *Kept) : cudaErrorInvalidValue; });
}

CUresult cuGraphAddKernelNode(CUgraphNode *Made, CUgraph Graph,
                              const CUgraphNode *Earlier, size_t NumEarlier,
                              const CUDA_KERNEL_NODE_PARAMS *Given) {
  return withKernelParams(Given, [&](const cudaKernelNodeParams *Params) {
    return cudaGraphAddKernelNode(Made, Graph, Earlier, NumEarlier, Params);
  });
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode Node,
                                    const CUDA_KERNEL_NODE_PARAMS *Given) {
  return withKernelParams(Given, [&](const cudaKernelNodeParams *Params) {
    return cudaGraphKernelNodeSetParams(Node, Params);
  });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec Ready, CUgraphNode Node,
                                        const CUDA_KERNEL_NODE_PARAMS *Given) {
  return withKernelParams(Given, [&](const cudaKernelNodeParams *Params) {
    return cudaGraphExecKernelNodeSetParams(Ready, Node, Params);
  });
}

#if CUDA_VERSION >= 12020
CUresult cuGraphExecNodeSetParams(CUgraphExec Ready, CUgraphNode Node,
                                  CUgraphNodeParams *Given) {
  if (!Given)
    return CUDA_ERROR_INVALID_VALUE;
  if (Given->type != CU_GRAPH_NODE_TYPE_KERNEL)
    return CUDA_ERROR_NOT_SUPPORTED;
  // The two versions of the structure have the same members.
  const auto Kernel = bit_cast<CUDA_KERNEL_NODE_PARAMS>(Given->kernel);
  return cuGraphExecKernelNodeSetParams(Ready, Node, &Kernel);
}
#endif

CUresult cuGraphKernelNodeGetParams(CUgraphNode Node,
                                    CUDA_KERNEL_NODE_PARAMS *Result) {
  if (!hasType(Node, CU_GRAPH_NODE_TYPE_KERNEL) || !Result)
    return CUDA_ERROR_INVALID_VALUE;
  const cudaKernelNodeParams &Kept = Node->Kernel;
  auto *Function = static_cast<CUfunction>(Kept.func);
  *Result = {.func = Function,
             .gridDimX = Kept.gridDim.x,
             .gridDimY = Kept.gridDim.y,
             .gridDimZ = Kept.gridDim.z,
             .blockDimX = Kept.blockDim.x,
             .blockDimY = Kept.blockDim.y,
             .blockDimZ = Kept.blockDim.z,
             .sharedMemBytes = Kept.sharedMemBytes,
             .kernelParams = Kept.kernelParams,
             .kern = kernelOf(Function),
             .ctx = Node->Context};
  return CUDA_SUCCESS;
}

/// Nodes keep no attributes, so each has its default of zero.
CUresult cuGraphKernelNodeGetAttribute(CUgraphNode Node,
                                       CUkernelNodeAttrID /*Which*/,
                                       CUkernelNodeAttrValue *Value) {
  if (!hasType(Node, CU_GRAPH_NODE_TYPE_KERNEL) || !Value)
    return CUDA_ERROR_INVALID_VALUE;
  *Value = {};
  return CUDA_SUCCESS;
}

CUresult cuGraphAddMemcpyNode(CUgraphNode *Made, CUgraph Graph,
                              const CUgraphNode *Earlier, size_t NumEarlier,
                              const CUDA_MEMCPY3D *Copy,
                              CUcontext /*Context*/) {
  return asDriver([&] {
    return Copy ? addNode(Made, Graph, Earlier, NumEarlier, copyNode(*Copy))
                : cudaErrorInvalidValue;
  });
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode Node, CUDA_MEMCPY3D *Copy) {
  return getTransfer(Node, Copy);
}

CUresult cuGraphAddMemsetNode(CUgraphNode *Made, CUgraph Graph,
                              const CUgraphNode *Earlier, size_t NumEarlier,
                              const CUDA_MEMSET_NODE_PARAMS *Fill,
                              CUcontext /*Context*/) {
  return asDriver([&] {
    return Fill && isValidFill(*Fill)
               ? addNode(Made, Graph, Earlier, NumEarlier, fillNode(*Fill))
               : cudaErrorInvalidValue;
  });
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode Node,
                                    CUDA_MEMSET_NODE_PARAMS *Fill) {
  return getTransfer(Node, Fill);
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec Ready, CUgraphNode Node,
                                        const CUDA_MEMSET_NODE_PARAMS *Fill,
                                        CUcontext /*Context*/) {
  CUgraphNode Copy = findCopy(Ready, Node);
  if (!hasType(Copy, CU_GRAPH_NODE_TYPE_MEMSET) || !Fill || !isValidFill(*Fill))
    return CUDA_ERROR_INVALID_VALUE;
  Copy->Work = fillNode(*Fill).Work;
  Copy->Description = *Fill;
  return CUDA_SUCCESS;
}

CUresult cuGraphAddEmptyNode(CUgraphNode *Made, CUgraph Graph,
                             const CUgraphNode *Earlier, size_t NumEarlier) {
  return asDriver(
      [&] { return cudaGraphAddEmptyNode(Made, Graph, Earlier, NumEarlier); });
}

CUresult cuGraphAddChildGraphNode(CUgraphNode *Made, CUgraph Graph,
                                  const CUgraphNode *Earlier, size_t NumEarlier,
                                  CUgraph Child) {
  return asDriver([&] {
    return cudaGraphAddChildGraphNode(Made, Graph, Earlier, NumEarlier, Child);
  });
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode Node, CUgraph *Child) {
  return asDriver([&] { return cudaGraphChildGraphNodeGetGraph(Node, Child); });
}

CUresult cuGraphNodeGetType(CUgraphNode Node, CUgraphNodeType *Type) {
  return asDriver(
      [&] { return Node ? give(Type, Node->Type) : cudaErrorInvalidValue; });
}

#undef cuGraphNodeGetDependencies
WARPHEAT_DRIVER_EXPORT CUresult cuGraphNodeGetDependencies(CUgraphNode Node,
                                                           CUgraphNode *Earlier,
                                                           size_t *Count) {
  return asDriver([&] {
    return Node ? giveNodes(Node->Dependencies, Earlier, Count)
                : cudaErrorInvalidValue;
  });
}

#if CUDA_VERSION >= 12030
/// Every edge is an ordinary one, whose data is all zeros.
CUresult cuGraphNodeGetDependencies_v2(CUgraphNode Node, CUgraphNode *Earlier,
                                       CUgraphEdgeData *Edges, size_t *Count) {
  if (Edges && (!Earlier || !Count))
    return CUDA_ERROR_INVALID_VALUE;
  if (Edges)
    std::fill_n(Edges, *Count, CUgraphEdgeData{});
  return cuGraphNodeGetDependencies(Node, Earlier, Count);
}
#endif
