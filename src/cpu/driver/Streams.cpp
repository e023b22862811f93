// Streams, their capture, and events.

#include "cpu/cudart/GraphNodes.h"
#include "cpu/cudart/Graphs.h"
#include "cpu/driver/Api.h"

using namespace warpheat::cpu;

cudaError_t warpheat::cpu::checkStreamHandle(CUstream Stream) {
  unsigned Unused = 0;
  return cudaStreamGetFlags(Stream, &Unused);
}

CUresult cuStreamCreate(CUstream *NewStream, unsigned Flags) {
  return inContext([&] { return cudaStreamCreateWithFlags(NewStream, Flags); });
}

CUresult cuStreamCreateWithPriority(CUstream *NewStream, unsigned Flags,
                                    int Priority) {
  return inContext(
      [&] { return cudaStreamCreateWithPriority(NewStream, Flags, Priority); });
}

CUresult cuStreamDestroy(CUstream Stream) {
  return asDriver([&] { return cudaStreamDestroy(Stream); });
}

/// The contexts of a device share its streams.
CUresult cuStreamGetCtx(CUstream /*Stream*/, CUcontext *Context) {
  return inContext([&] { return store(Context, currentContext()); });
}

CUresult cuStreamSynchronize(CUstream Stream) {
  return asDriver([&] { return cudaStreamSynchronize(Stream); });
}

CUresult cuStreamQuery(CUstream Stream) {
  return asDriver([&] { return cudaStreamQuery(Stream); });
}

CUresult cuStreamIsCapturing(CUstream Stream, CUstreamCaptureStatus *Status) {
  return asDriver([&] {
    cudaGraph_t Graph = captureOf(Stream);
    if (!Graph)
      return store(Status, CU_STREAM_CAPTURE_STATUS_NONE);
    return store(Status, Graph->IsInvalidated
                             ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                             : CU_STREAM_CAPTURE_STATUS_ACTIVE);
  });
}

CUresult cuStreamBeginCapture(CUstream Stream, CUstreamCaptureMode Mode) {
  return inContext([&] {
    if (const cudaError_t Failure = checkStreamHandle(Stream))
      return Failure;
    return cudaStreamBeginCapture(Stream,
                                  static_cast<cudaStreamCaptureMode>(Mode));
  });
}

CUresult cuStreamEndCapture(CUstream Stream, CUgraph *Graph) {
  return asDriver([&] { return cudaStreamEndCapture(Stream, Graph); });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *Mode) {
  return asDriver([&] {
    if (!Mode)
      return cudaErrorInvalidValue;
    auto Exchanged = static_cast<cudaStreamCaptureMode>(*Mode);
    cudaThreadExchangeStreamCaptureMode(&Exchanged);
    return store(Mode, static_cast<CUstreamCaptureMode>(Exchanged));
  });
}

CUresult cuLaunchHostFunc(CUstream Stream, CUhostFn Function, void *Data) {
  return inContext([&] {
    return Function ? cudaLaunchHostFunc(Stream, Function, Data)
                    : cudaErrorInvalidValue;
  });
}

CUresult cuEventCreate(CUevent *NewEvent, unsigned Flags) {
  return inContext([&] { return cudaEventCreateWithFlags(NewEvent, Flags); });
}

CUresult cuEventDestroy(CUevent Event) {
  return asDriver([&] { return cudaEventDestroy(Event); });
}

CUresult cuEventRecord(CUevent Event, CUstream Stream) {
  return asDriver([&] { return cudaEventRecord(Event, Stream); });
}

CUresult cuEventQuery(CUevent Event) {
  return asDriver([&] { return cudaEventQuery(Event); });
}

CUresult cuEventSynchronize(CUevent Event) {
  return asDriver([&] { return cudaEventSynchronize(Event); });
}

// cuda.h declares only one version of cuEventElapsedTime.
WARPHEAT_DRIVER_EXPORT CUresult elapsedTime1(
    float *Milliseconds, CUevent Start, CUevent End) asm("cuEventElapsedTime");
WARPHEAT_DRIVER_EXPORT CUresult
elapsedTime2(float *Milliseconds, CUevent Start,
             CUevent End) asm("cuEventElapsedTime_v2");

CUresult elapsedTime1(float *Milliseconds, CUevent Start, CUevent End) {
  return asDriver(
      [&] { return cudaEventElapsedTime(Milliseconds, Start, End); });
}

CUresult elapsedTime2(float *Milliseconds, CUevent Start, CUevent End) {
  return elapsedTime1(Milliseconds, Start, End);
}

CUresult cuStreamWaitEvent(CUstream Stream, CUevent Event, unsigned Flags) {
  return asDriver([&] { return cudaStreamWaitEvent(Stream, Event, Flags); });
}
