#ifndef WARPHEAT_CPU_CUDART_GRAPHS_H
#define WARPHEAT_CPU_CUDART_GRAPHS_H

#include "cpu/cudart/Device.h"

#include <optional>

namespace warpheat::cpu {

/// Nothing, unless the stream is being captured.
std::optional<cudaError_t> captureLaunch(const cudaLaunchConfig_t &Config,
                                         const void *Stub, void **Arguments);

/// The graph that a stream is being captured into, or null.
cudaGraph_t captureOf(cudaStream_t Stream);
/// Makes a stream a part of that capture, if it is still going on.
void joinCapture(cudaStream_t Stream, cudaGraph_t Graph);
bool isAnyCapturing();
/// Waiting for a captured stream is an error, and ruins the capture. Without a
/// stream, the wait is for all.
cudaError_t checkWait(std::optional<cudaStream_t> Stream);

} // namespace warpheat::cpu

#endif
