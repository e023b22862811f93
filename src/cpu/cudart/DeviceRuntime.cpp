// CUDA does not promise that a child grid starts before its parent's threads
// have ended, and since CUDA 12 a thread cannot wait for one. So a thread's
// launches, copies and fills are only queued, and run after its grid:
//
//   parent:  a<<<tail>>>  b<<<s>>>  c<<<s>>>        b:  d<<<>>>
//   order:   parent, b, d, c, a
//
// Each runs to its end, children included, in the order of the calls, and tail
// launches come last. That order satisfies every stream and event, so those
// need no state.

#include "cpu/cudart/DeviceRuntime.h"

#include "cpu/cudart/GraphNodes.h"
#include "cpu/cudart/Limits.h"
#include "cpu/run/Block.h"

#include <cstring>
#include <functional>

using namespace llvm;

namespace warpheat::cpu {

/// The value of cudaStreamTailLaunch, which only device code can name.
static constexpr uint64_t TailStream = 3;
static constexpr size_t ArgumentAlignment = 64;

namespace {

/// A child launch's configuration. It is stored just before the argument
/// buffer, since nvcc passes it when it asks for that buffer.
struct alignas(ArgumentAlignment) ChildLaunch {
  const LaunchableKernel *Kernel = nullptr;
  Extent GridSize;
  Extent BlockSize;
  uint32_t SharedBytes = 0;

  /// Reads the sizes of the grid, the block and the shared memory from seven
  /// words.
  void setShape(const uint64_t *Words) {
    auto At = [&](unsigned I) { return static_cast<uint32_t>(Words[I]); };
    GridSize = {At(0), At(1), At(2)};
    BlockSize = {At(3), At(4), At(5)};
    SharedBytes = At(6);
  }
};

struct Work {
  /// The launch, or null for a copy or a fill.
  const ChildLaunch *Child = nullptr;
  std::function<void()> Transfer;
  /// Holds the launch and its arguments.
  std::shared_ptr<BumpPtrAllocator> Memory;
};

} // namespace

/// The work that the threads of one grid have enqueued.
struct DeviceRequests {
  int DeviceNumber = 0;
  std::mutex Lock;
  std::shared_ptr<BumpPtrAllocator> Memory;
  std::vector<Work> Ordinary, Tail;
  /// Unread errors, by the indices of block and thread.
  std::map<std::array<uint32_t, 6>, cudaError_t> Errors;
};

static DeviceRequests &requestsOf(const Thread &Self) {
  return *Self.Owner->job().Requests;
}

static std::array<uint32_t, 6> keyOf(const Thread &Self) {
  const Extent Block = Self.Facts->Index;
  return {Block.X, Block.Y, Block.Z, Self.Index.X, Self.Index.Y, Self.Index.Z};
}

template <typename T> static T *pointerFrom(uint64_t Word) {
  return bit_cast<T *>(Word);
}

/// Saves an error for the thread's cudaGetLastError, and returns it.
static uint64_t recordError(const Thread &Self, cudaError_t Result) {
  if (Result != cudaSuccess) {
    DeviceRequests &Requests = requestsOf(Self);
    const std::scoped_lock Lock(Requests.Lock);
    Requests.Errors[keyOf(Self)] = Result;
  }
  return Result;
}

template <bool Clears>
static uint64_t lastError(Thread &Self, const uint64_t * /*Words*/) {
  DeviceRequests &Requests = requestsOf(Self);
  const std::scoped_lock Lock(Requests.Lock);
  const auto Entry = Requests.Errors.find(keyOf(Self));
  if (Entry == Requests.Errors.end())
    return cudaSuccess;
  return Clears ? Requests.Errors.extract(Entry).mapped() : Entry->second;
}

static uint64_t enqueue(const Thread &Self, uint64_t Stream, Work Next) {
  DeviceRequests &Requests = requestsOf(Self);
  const std::scoped_lock Lock(Requests.Lock);
  Next.Memory = Requests.Memory;
  (Stream == TailStream ? Requests.Tail : Requests.Ordinary)
      .push_back(std::move(Next));
  return cudaSuccess;
}

static ChildLaunch *newLaunch(const Thread &Self, uint64_t ArgumentBytes) {
  DeviceRequests &Requests = requestsOf(Self);
  const std::scoped_lock Lock(Requests.Lock);
  if (!Requests.Memory)
    Requests.Memory = std::make_shared<BumpPtrAllocator>();
  return new (Requests.Memory->Allocate(sizeof(ChildLaunch) + ArgumentBytes,
                                        Align(ArgumentAlignment))) ChildLaunch;
}

static uint64_t launch(const Thread &Self, const ChildLaunch &Child,
                       uint64_t Stream) {
  if (!fits(Child.GridSize, MaxGridSize) ||
      !fits(Child.BlockSize, MaxBlockSize) ||
      Child.BlockSize.count() > Child.Kernel->MaxThreads ||
      Child.SharedBytes > MaxSharedPerBlock)
    return recordError(Self, cudaErrorInvalidConfiguration);
  return enqueue(Self, Stream, {.Child = &Child});
}

static uint64_t getBufferV2(Thread &Self, const uint64_t *Words) {
  const auto *Kernel = pointerFrom<const LaunchableKernel>(Words[0]);
  ChildLaunch *Child = newLaunch(Self, Kernel->ArgumentBytes);
  Child->Kernel = Kernel;
  Child->setShape(Words + 1);
  return bit_cast<uint64_t>(Child + 1);
}

static uint64_t launchBufferV2(Thread &Self, const uint64_t *Words) {
  return launch(Self, pointerFrom<ChildLaunch>(Words[0])[-1], Words[1]);
}

static uint64_t getBuffer(Thread &Self, const uint64_t *Words) {
  return bit_cast<uint64_t>(newLaunch(Self, Words[1]) + 1);
}

/// A kernel without parameters may come with no buffer.
static uint64_t launchBuffer(Thread &Self, const uint64_t *Words) {
  ChildLaunch *Child = Words[1] != 0 ? pointerFrom<ChildLaunch>(Words[1]) - 1
                                     : newLaunch(Self, 0);
  Child->Kernel = pointerFrom<const LaunchableKernel>(Words[0]);
  Child->setShape(Words + 2);
  return launch(Self, *Child, Words[9]);
}

static uint64_t copy(Thread &Self, const uint64_t *Words) {
  auto Copy = [To = Words[0], From = Words[1], Bytes = Words[2]] {
    std::memmove(pointerFrom<void>(To), pointerFrom<void>(From), Bytes);
  };
  return enqueue(Self, Words[4], {.Transfer = Copy});
}

static uint64_t fill(Thread &Self, const uint64_t *Words) {
  auto Fill = [To = Words[0], Byte = Words[1], Bytes = Words[2]] {
    std::memset(pointerFrom<void>(To), static_cast<int>(Byte), Bytes);
  };
  return enqueue(Self, Words[3], {.Transfer = Fill});
}

static uint64_t allocateMemory(Thread &Self, const uint64_t *Words) {
  void *Memory = *pointerFrom<void *>(Words[0]) = std::malloc(Words[1]);
  return recordError(Self, Memory ? cudaSuccess : cudaErrorMemoryAllocation);
}

static uint64_t freeMemory(Thread & /*Self*/, const uint64_t *Words) {
  std::free(pointerFrom<void>(Words[0]));
  return cudaSuccess;
}

/// Creates a stream or an event. They have no state, so any address will do.
static uint64_t createHandle(Thread &Self, const uint64_t *Words) {
  return recordError(Self,
                     store(pointerFrom<void *>(Words[0]), &requestsOf(Self)));
}

static uint64_t succeed(Thread & /*Self*/, const uint64_t * /*Words*/) {
  return cudaSuccess;
}

static uint64_t setCondition(Thread & /*Self*/, const uint64_t *Words) {
  pointerFrom<GraphCondition>(Words[0])->Value = Words[1];
  return cudaSuccess;
}

static uint64_t getDevice(Thread &Self, const uint64_t *Words) {
  return recordError(
      Self, store(pointerFrom<int>(Words[0]), requestsOf(Self).DeviceNumber));
}

static uint64_t getDeviceCount(Thread &Self, const uint64_t *Words) {
  return recordError(Self, store(pointerFrom<int>(Words[0]), numDevices()));
}

template <const char *(*Describe)(cudaError_t)>
static uint64_t describeError(Thread & /*Self*/, const uint64_t *Words) {
  return bit_cast<uint64_t>(Describe(static_cast<cudaError_t>(Words[0])));
}

DeviceRuntimeCall findDeviceRuntimeCall(StringRef Name) {
  static const StringMap<DeviceRuntimeCall> Calls = {
      {"EventCreateWithFlags", {createHandle, 2}},
      {"EventDestroy", {succeed, 1}},
      {"EventRecord", {succeed, 2}},
      {"EventRecordWithFlags", {succeed, 3}},
      {"Free", {freeMemory, 1}},
      {"GetDevice", {getDevice, 1}},
      {"GetDeviceCount", {getDeviceCount, 1}},
      {"GetErrorName", {describeError<cudaGetErrorName>, 1}},
      {"GetErrorString", {describeError<cudaGetErrorString>, 1}},
      {"GetLastError", {lastError<true>, 0}},
      {"GetParameterBuffer", {getBuffer, 2}},
      {"GetParameterBufferV2", {getBufferV2, 8}},
      {"GraphSetConditional", {setCondition, 2}},
      {"LaunchDevice", {launchBuffer, 10}},
      {"LaunchDeviceV2", {launchBufferV2, 2}},
      {"Malloc", {allocateMemory, 2}},
      {"MemcpyAsync", {copy, 5}},
      {"MemsetAsync", {fill, 4}},
      {"PeekAtLastError", {lastError<false>, 0}},
      {"StreamCreateWithFlags", {createHandle, 2}},
      {"StreamDestroy", {succeed, 1}},
      {"StreamWaitEvent", {succeed, 3}}};
  Name.consume_back("_ptsz");
  // The first prefix is that of CUDA 12 and later.
  return Name.consume_front("__cudaCDP2") || Name.consume_front("cuda")
             ? Calls.lookup(Name)
             : DeviceRuntimeCall();
}

static Launch jobFor(const ChildLaunch &Child, Program &Owner) {
  const auto Lock = lockRuntime();
  Launch Job = Owner.findKernel(Child.Kernel->name())->Prototype;
  Job.Arguments = &Child + 1;
  Job.GridSize = Child.GridSize;
  Job.BlockSize = Child.BlockSize;
  Job.DynamicSharedBytes = Child.SharedBytes;
  return Job;
}

Fault runWithChildren(const Launch &Job, Program &Owner, int DeviceNumber) {
  // A stack replaces recursion, since a chain of tail launches may be very
  // long.
  std::vector<Work> Pending;
  auto Run = [&](Launch Grid) {
    DeviceRequests Requests{.DeviceNumber = DeviceNumber};
    Grid.Requests = &Requests;
    const Fault Outcome = runKernel(Grid);
    append_range(Pending, reverse(Requests.Tail));
    append_range(Pending, reverse(Requests.Ordinary));
    return Outcome;
  };
  Fault Outcome = Run(Job);
  while (Outcome == Fault::None && !Pending.empty()) {
    const Work Next = std::move(Pending.back());
    Pending.pop_back();
    if (Next.Child)
      Outcome = Run(jobFor(*Next.Child, Owner));
    else
      Next.Transfer();
  }
  return Outcome;
}

} // namespace warpheat::cpu
