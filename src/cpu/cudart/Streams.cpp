// Streams and events. Work is done when it is queued, so nothing ever waits.

#include "cpu/cudart/GraphNodes.h"
#include "cpu/cudart/Graphs.h"

#include <chrono>

using namespace llvm;
using namespace warpheat::cpu;
using Clock = std::chrono::steady_clock;

namespace {

struct Stream {
  unsigned Flags = 0;
  int Priority = 0;
};

struct Event {
  bool Timed = false;
  std::optional<Clock::time_point> Recorded;
  cudaGraph_t Capture = nullptr;
};

/// The live objects of a kind. A handle is its object's address.
template <typename T, typename Handle> class Handles {
public:
  cudaError_t create(Handle *Result, T Object) {
    return onDevice([&](Device &) {
      auto Owned = std::make_unique<T>(Object);
      const auto Key = reinterpret_cast<Handle>(Owned.get());
      if (Result)
        Live[Key] = std::move(Owned);
      return store(Result, Key);
    });
  }

  cudaError_t destroy(Handle Key) {
    return onDevice([&](Device &) {
      return Live.erase(Key) ? cudaSuccess : cudaErrorInvalidResourceHandle;
    });
  }

  cudaError_t with(Handle Key, function_ref<cudaError_t(T &)> Use) {
    return onDevice([&](Device &) {
      const auto Entry = Live.find(Key);
      return Entry == Live.end() ? cudaErrorInvalidResourceHandle
                                 : Use(*Entry->second);
    });
  }

private:
  DenseMap<const void *, std::unique_ptr<T>> Live;
};

} // namespace

static constexpr int LeastPriority = 0;
static constexpr int GreatestPriority = -5;

static Handles<Stream, cudaStream_t> Streams;
static Handles<Event, cudaEvent_t> Events;

static cudaError_t withStream(cudaStream_t Handle,
                              function_ref<cudaError_t(Stream &)> Use) {
  if (Handle && Handle != cudaStreamLegacy && Handle != cudaStreamPerThread)
    return Streams.with(Handle, Use);
  Stream Default;
  return onDevice([&](Device &) { return Use(Default); });
}

static cudaError_t checkStream(cudaStream_t Handle) {
  return withStream(Handle, [](Stream &) { return cudaSuccess; });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *Least, int *Greatest) {
  store(Least, LeastPriority);
  store(Greatest, GreatestPriority);
  return checkContext();
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *NewStream,
                                         unsigned Flags, int Priority) {
  return Streams.create(
      NewStream,
      {Flags, std::clamp(Priority, GreatestPriority, LeastPriority)});
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *NewStream, unsigned Flags) {
  return Streams.create(NewStream, {Flags});
}

cudaError_t cudaStreamCreate(cudaStream_t *NewStream) {
  return Streams.create(NewStream, {});
}

cudaError_t cudaStreamDestroy(cudaStream_t Handle) {
  return Streams.destroy(Handle);
}

cudaError_t cudaStreamGetFlags(cudaStream_t Handle, unsigned *Flags) {
  return withStream(Handle,
                    [&](Stream &State) { return store(Flags, State.Flags); });
}

cudaError_t cudaStreamGetPriority(cudaStream_t Handle, int *Priority) {
  return withStream(
      Handle, [&](Stream &State) { return store(Priority, State.Priority); });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t Handle,
                                  cudaStreamCaptureStatus *Status) {
  return withStream(Handle, [&](Stream &) {
    cudaGraph_t Graph = captureOf(Handle);
    if (!Graph)
      return store(Status, cudaStreamCaptureStatusNone);
    return store(Status, Graph->IsInvalidated
                             ? cudaStreamCaptureStatusInvalidated
                             : cudaStreamCaptureStatusActive);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t Handle) {
  return withStream(Handle, [&](Stream &) { return checkWait(Handle); });
}

cudaError_t cudaStreamQuery(cudaStream_t Handle) {
  const cudaError_t Forbidden = record(checkQuery());
  return Forbidden ? Forbidden : cudaStreamSynchronize(Handle);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t Handle, cudaHostFn_t Function,
                               void *Data) {
  if (const cudaError_t Failure = checkStream(Handle))
    return Failure;
  const cudaHostNodeParams Call = {Function, Data};
  CUgraphNode_st Node;
  const cudaError_t Failure = describeHostCall(Node, &Call);
  return Failure ? record(Failure) : enqueueNode(Handle, Node);
}

cudaError_t cudaStreamAddCallback(cudaStream_t Handle,
                                  cudaStreamCallback_t Callback, void *Data,
                                  unsigned /*Flags*/) {
  const cudaError_t Failure = cudaStreamSynchronize(Handle);
  if (!Failure)
    Callback(Handle, cudaSuccess, Data);
  return Failure;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *NewEvent, unsigned Flags) {
  return Events.create(NewEvent,
                       {.Timed = (Flags & cudaEventDisableTiming) == 0});
}

cudaError_t cudaEventCreate(cudaEvent_t *NewEvent) {
  return cudaEventCreateWithFlags(NewEvent, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t Handle) {
  return Events.destroy(Handle);
}

cudaError_t cudaEventRecord(cudaEvent_t Handle, cudaStream_t StreamHandle) {
  return Events.with(Handle, [&](Event &State) {
    State.Recorded = Clock::now();
    State.Capture = captureOf(StreamHandle);
    return checkStream(StreamHandle);
  });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t Handle,
                                     cudaStream_t StreamHandle,
                                     unsigned Flags) {
  if (Flags != cudaEventRecordExternal)
    return cudaEventRecord(Handle, StreamHandle);
  CUgraphNode_st Node;
  const cudaError_t Failure = describeRecord(Node, Handle);
  return Failure ? record(Failure) : enqueueNode(StreamHandle, Node);
}

cudaError_t cudaEventSynchronize(cudaEvent_t Handle) {
  return Events.with(Handle, [](Event &) { return cudaSuccess; });
}

cudaError_t cudaEventQuery(cudaEvent_t Handle) {
  return cudaEventSynchronize(Handle);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t Handle, cudaEvent_t Awaited,
                                unsigned Flags) {
  return Events.with(Awaited, [&](const Event &State) {
    if (CUgraphNode_st Node;
        Flags == cudaEventWaitExternal && !describeWait(Node, Awaited))
      return enqueueNode(Handle, Node);
    joinCapture(Handle, State.Capture);
    return checkStream(Handle);
  });
}

cudaError_t cudaEventElapsedTime(float *Milliseconds, cudaEvent_t Start,
                                 cudaEvent_t End) {
  return Events.with(Start, [&](const Event &First) {
    return Events.with(End, [&](const Event &Last) {
      if (!First.Timed || !Last.Timed || !First.Recorded || !Last.Recorded)
        return cudaErrorInvalidResourceHandle;
      return store(Milliseconds, std::chrono::duration<float, std::milli>(
                                     *Last.Recorded - *First.Recorded)
                                     .count());
    });
  });
}
