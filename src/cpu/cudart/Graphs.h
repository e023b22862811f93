#ifndef WARPHEAT_CPU_CUDART_GRAPHS_H
#define WARPHEAT_CPU_CUDART_GRAPHS_H

#include "cpu/cudart/Device.h"

#include <optional>

namespace warpheat::cpu {

/// Adds the launch to its stream's capture. Returns nothing if the stream is
/// not being captured.
std::optional<cudaError_t> captureLaunch(const cudaLaunchConfig_t &Config,
                                         const void *Stub, void **Arguments);

/// Returns the graph that a stream is being captured into, or null.
cudaGraph_t captureOf(cudaStream_t Stream);
/// Adds a stream to the capture into \p Graph, if that capture is still active.
void joinCapture(cudaStream_t Stream, cudaGraph_t Graph);
bool isAnyCapturing();
/// Fails if \p Stream is being captured, and invalidates that capture, since a
/// captured stream must not be waited for. Without a stream, it checks all
/// streams.
cudaError_t checkWait(std::optional<cudaStream_t> Stream);
/// Fails if a global capture forbids this thread to query any stream, and
/// invalidates that capture.
cudaError_t checkQuery();

} // namespace warpheat::cpu

#endif
