// Asynchronous copies and fills. They become graph nodes if their stream is
// being captured.

#include "cpu/cudart/Copy.h"
#include "cpu/cudart/GraphNodes.h"
#include "cpu/cudart/Graphs.h"

using namespace llvm;
using namespace warpheat::cpu;

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms *Copy,
                              cudaStream_t Stream) {
  return onDevice([&](Device &) {
    CUgraphNode_st Node;
    const cudaError_t Failure = describeCopy(Node, Copy);
    return Failure ? Failure : enqueueNode(Stream, Node);
  });
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms *Copy,
                                  cudaStream_t Stream) {
  if (!Copy)
    return record(cudaErrorInvalidValue);
  const cudaMemcpy3DParms Params = peerCopy(*Copy);
  return cudaMemcpy3DAsync(&Params, Stream);
}

cudaError_t cudaMemcpy2DAsync(void *To, size_t ToPitch, const void *From,
                              size_t FromPitch, size_t Width, size_t Height,
                              cudaMemcpyKind Kind, cudaStream_t Stream) {
  const cudaMemcpy3DParms Copy =
      planeCopy(To, ToPitch, From, FromPitch, Width, Height, Kind);
  return cudaMemcpy3DAsync(&Copy, Stream);
}

cudaError_t cudaMemcpyAsync(void *To, const void *From, size_t Size,
                            cudaMemcpyKind Kind, cudaStream_t Stream) {
  return cudaMemcpy2DAsync(To, Size, From, Size, Size, 1, Kind, Stream);
}

cudaError_t cudaMemcpyPeerAsync(void *To, int /*ToDevice*/, const void *From,
                                int /*FromDevice*/, size_t Size,
                                cudaStream_t Stream) {
  return cudaMemcpyAsync(To, From, Size, cudaMemcpyDeviceToDevice, Stream);
}

cudaError_t cudaMemcpyToSymbolAsync(const void *Symbol, const void *From,
                                    size_t Size, size_t Offset,
                                    cudaMemcpyKind Kind, cudaStream_t Stream) {
  void *To = nullptr;
  const cudaError_t Failure = findInSymbol(&To, Symbol, Offset);
  return Failure ? Failure : cudaMemcpyAsync(To, From, Size, Kind, Stream);
}

cudaError_t cudaMemcpyFromSymbolAsync(void *To, const void *Symbol, size_t Size,
                                      size_t Offset, cudaMemcpyKind Kind,
                                      cudaStream_t Stream) {
  void *From = nullptr;
  const cudaError_t Failure = findInSymbol(&From, Symbol, Offset);
  return Failure ? Failure : cudaMemcpyAsync(To, From, Size, Kind, Stream);
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr To, int Byte, cudaExtent Size,
                              cudaStream_t Stream) {
  cudaError_t Failure = checkContext();
  for (size_t Z = 0; Z < Size.depth && !Failure; ++Z)
    Failure = cudaMemset2DAsync(
        static_cast<char *>(To.ptr) + (Z * To.ysize * To.pitch), To.pitch, Byte,
        Size.width, Size.height, Stream);
  return Failure;
}

cudaError_t cudaMemset2DAsync(void *To, size_t Pitch, int Byte, size_t Width,
                              size_t Height, cudaStream_t Stream) {
  const cudaMemsetParams Fill = {To, Pitch, static_cast<uint8_t>(Byte),
                                 1,  Width, Height};
  return onDevice([&](Device &) {
    CUgraphNode_st Node;
    const cudaError_t Failure = describeFill(Node, &Fill);
    return Failure ? Failure : enqueueNode(Stream, Node);
  });
}

cudaError_t cudaMemsetAsync(void *To, int Byte, size_t Size,
                            cudaStream_t Stream) {
  return cudaMemset2DAsync(To, Size, Byte, Size, 1, Stream);
}
