#ifndef WARPHEAT_CPU_DRIVER_COPY_H
#define WARPHEAT_CPU_DRIVER_COPY_H

#include "cpu/cudart/GraphNodes.h"

namespace warpheat::cpu {

/// These return a node that does the copy or fill, and stores its parameters.
CUgraphNode_st copyNode(const CUDA_MEMCPY3D &Copy);
CUgraphNode_st fillNode(const CUDA_MEMSET_NODE_PARAMS &Fill);

bool isValidFill(const CUDA_MEMSET_NODE_PARAMS &Fill);

} // namespace warpheat::cpu

#endif
