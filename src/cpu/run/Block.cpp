// Each device thread is a fiber. A thread that must wait picks the next one and
// jumps straight to it: the next ready lane of its warp, or failing that of the
// next warp that can run. A thread has a stack only until it exits, so the
// warps of a kernel without barriers reuse the same few stacks, which stay in
// cache.
//
// This uses Boost's bare contexts and not its fibers, which can only be ended
// early by unwinding, and generated code cannot be unwound.

#include "cpu/run/Block.h"

#include "cpu/run/Stop.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FormatVariadic.h"

#include <sys/mman.h>

using namespace llvm;
using namespace boost::context::detail;

namespace warpheat::cpu {

/// The padding keeps the tops of the stacks in different cache sets.
static constexpr uint64_t StackStride = StackBytes + 4096 + 320;
/// Lets every thread of a block poll several times between two reports.
static constexpr unsigned SpinsPerReport = 4 * MaxThreadsPerBlock;
/// A thread that synchronizes more often between pauses has left its wait loop.
static constexpr unsigned MaxSyncsInSpin = 64;

[[gnu::tls_model("initial-exec")]] static thread_local Thread *Running;

/// Reserves address space. Only the pages in use cost memory.
static char *reserve(uint64_t Bytes) {
  void *Start = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Start == MAP_FAILED)
    stop(formatv("the CPU device cannot reserve {0} MiB of address space: {1}",
                 Bytes >> 20, sys::StrError()));
  madvise(Start, Bytes, MADV_NOHUGEPAGE);
  return static_cast<char *>(Start);
}

// The lowest stack is spare, for a thread that overflows the one above.
Block::Block(unsigned Worker)
    : Facts{.Worker = Worker, .SharedWindow = reserve(SharedWindowBytes)},
      Stacks(reserve((MaxThreadsPerBlock + 1) * StackStride)) {}

Thread *Block::running() { return Running; }

void Block::prepare(const Launch &NewJob, SpinReport Report) {
  Job = &NewJob;
  OnSpin = std::move(Report);
  Outcome = Fault::None;
  Facts.Size = Job->BlockSize;
  Facts.GridSize = Job->GridSize;
  Facts.DynamicSharedBytes = Job->DynamicSharedBytes;
  Facts.GridBarrier = Job->GridBarrier;
  Facts.Records = Job->Records;
  Facts.Counts = Counts.prepare(Job->Tables);
  StopMessage.clear();
  Barriers = {};

  const unsigned Count = Job->BlockSize.count();
  Threads.resize(Count);
  FreeStacks.resize(Count);
  for (unsigned I = 0; I < Count; ++I) {
    Threads[I] = {.Index = Job->BlockSize.locate(I),
                  .Lane = I % Job->WarpWidth,
                  .Warp = I / Job->WarpWidth,
                  .Facts = &Facts,
                  .Owner = this};
    FreeStacks[I] = Stacks + ((Count - I) * StackStride);
  }
  Warps.resize(divideCeil(Count, Job->WarpWidth));
}

fcontext_t Block::newContext(Thread &Fresh) {
  char *Bottom = FreeStacks.back();
  FreeStacks.pop_back();
  Fresh.StackLimit = Bottom + HostStackBytes;
  return make_fcontext(Bottom + StackBytes, StackBytes, startThread);
}

/// Saves the context that a jump left, at the address that the jump passed.
static void saveContext(transfer_t From) {
  if (From.data)
    *static_cast<void **>(From.data) = From.fctx;
}

void Block::startThread(transfer_t From) {
  saveContext(From);
  Thread &Self = *Running;
  const Launch &Job = Self.Owner->job();
  Job.Entry(&Self, Job.Arguments);
  llvm_unreachable("an entry ends by exiting");
}

Fault Block::run(uint64_t BlockNumber) {
  Facts.Index = Job->GridSize.locate(BlockNumber);
  for (size_t I = 0; I < Warps.size(); ++I) {
    const size_t First = I * Job->WarpWidth;
    const auto All = maskTrailingOnes<LaneMask>(
        std::min<size_t>(Job->WarpWidth, Threads.size() - First));
    Warps[I] = {.Lanes = &Threads[First], .Live = All, .Ready = All};
  }
  LiveWarps = Warps.size();
  RunnableWarps = maskTrailingOnes<uint32_t>(LiveWarps) - 1;
  Current = Warps.data();
  jump_fcontext(newContext(*next()), static_cast<void *>(&WorkerContext));
  return Outcome;
}

void Block::releaseIfFull(Barrier &Bar) {
  if (Bar.Arrived <
      (Bar.Expected != 0 ? Bar.Expected : LiveWarps * Job->WarpWidth))
    return;
  for (uint32_t Rest = Bar.WaitingWarps; Rest != 0; Rest &= Rest - 1) {
    Warp &W = Warps[std::countr_zero(Rest)];
    W.Ready = W.Live;
    W.forEach(W.Live, [&](Thread &T) { T.Result = Bar.Votes; });
  }
  RunnableWarps |= Bar.WaitingWarps;
  Bar = {};
}

/// As on a GPU, a warp counts as full, however many of its lanes have exited.
void Block::arriveAtBarrier(Warp &W) {
  const Thread &Leader = W.first(W.Live);
  uint32_t Votes = 0;
  bool Agreed = true;
  W.forEach(W.Live, [&](const Thread &T) {
    Votes += T.Value;
    Agreed &= T.LaneOrBarrier == Leader.LaneOrBarrier;
  });
  if (!Agreed)
    return;

  W.AtBarrier = 0;
  Barrier &Bar = Barriers[Leader.LaneOrBarrier % Barriers.size()];
  Bar.Expected = Leader.Expected;
  Bar.Arrived += Job->WarpWidth;
  Bar.Votes += Votes;
  if (!Leader.OnlyArrives) {
    Bar.WaitingWarps |= 1U << Leader.Warp;
  } else {
    W.Ready = W.Live;
    RunnableWarps |= 1U << Leader.Warp;
  }
  releaseIfFull(Bar);
}

Thread *Block::nextAfterWarpStops() {
  Warp &W = *Current;
  const unsigned Number = Current - Warps.data();
  if (W.release())
    return next();
  if (W.Live == 0) {
    --LiveWarps;
    for (Barrier &Bar : Barriers)
      if (Bar.WaitingWarps != 0)
        releaseIfFull(Bar);
  } else if (W.AtBarrier == W.Live) {
    arriveAtBarrier(W);
  } else if (W.Paused != 0) {
    W.Ready = std::exchange(W.Paused, 0);
    RunnableWarps |= 1U << Number;
  }

  if (RunnableWarps == 0) {
    if (LiveWarps != 0)
      stopForDeadlock();
    Barriers = {};
    return Running = nullptr;
  }
  const uint32_t Later =
      RunnableWarps & ~maskTrailingOnes<uint32_t>(Number + 1);
  const unsigned Chosen = std::countr_zero(Later != 0 ? Later : RunnableWarps);
  RunnableWarps &= ~(1U << Chosen);
  Current = &Warps[Chosen];
  return next();
}

/// Picks the next thread to run and returns it, or null when the block is done.
inline Thread *Block::next() {
  Warp &W = *Current;
  if (W.Ready == 0)
    return nextAfterWarpStops();
  Thread &Chosen = W.first(W.Ready);
  W.Ready &= W.Ready - 1;

  return Running = &Chosen;
}

/// Runs on the stack of the thread that is resumed, and returns into it.
static transfer_t resume(transfer_t From) {
  saveContext(From);
  return {bit_cast<fcontext_t>(Running->Result), nullptr};
}

// Only tail calls lie between generated code and these jumps, since a return
// after one is mispredicted. Inlined, they would not be tail calls.
[[gnu::noinline]] static int64_t jumpToWaiting(Thread &Self, fcontext_t To) {
  return reinterpret_cast<int64_t>(
      ontop_fcontext(To, static_cast<void *>(&Self.Context), resume).fctx);
}

[[gnu::noinline]] static int64_t jumpToNew(Thread &Self, fcontext_t To) {
  return reinterpret_cast<int64_t>(
      jump_fcontext(To, static_cast<void *>(&Self.Context)).fctx);
}

inline int64_t Block::wait(Thread &Self) {
  Thread &Other = *next();
  if (&Other == &Self)
    return Self.Result;
  return Other.Context ? jumpToWaiting(Self, Other.Context)
                       : jumpToNew(Self, newContext(Other));
}

int64_t Block::collective(Thread &Self) {
  Progressed |= ++Self.SyncsSinceSpin > MaxSyncsInSpin;
  Self.Members |= maskOf(Self);
  Current->InCollective |= maskOf(Self);
  return wait(Self);
}

int64_t Block::converge(Thread &Self) {
  Progressed |= ++Self.SyncsSinceSpin > MaxSyncsInSpin;
  Current->Converging |= maskOf(Self);
  return wait(Self);
}

int64_t Block::awaitBarrier(Thread &Self) {
  Progressed = true;
  Current->AtBarrier |= maskOf(Self);
  return wait(Self);
}

void Block::pause(Thread &Self, bool OnlyWaiting) {
  Progressed |= !OnlyWaiting;
  Self.SyncsSinceSpin = 0;
  if (++Spins % SpinsPerReport == 0)
    OnSpin(std::exchange(Progressed, false));
  Current->Paused |= maskOf(Self);
  wait(Self);
}

void Block::exit(Thread &Self) {
  Progressed = true;
  Current->Live &= ~maskOf(Self);
  Self.Context = nullptr;
  Thread *Other = next();
  // This stack is still in use, so the next thread must take its stack first.
  fcontext_t Fresh = Other && !Other->Context ? newContext(*Other) : nullptr;
  FreeStacks.push_back(Self.StackLimit - HostStackBytes);
  if (Other && !Fresh)
    ontop_fcontext(Other->Context, nullptr, resume);
  else
    jump_fcontext(Other ? Fresh : WorkerContext, nullptr);
  llvm_unreachable("an ended thread was resumed");
}

void Block::abandon(Fault Cause) {
  Outcome = Cause;
  Running = nullptr;
  jump_fcontext(WorkerContext, nullptr);
  llvm_unreachable("an abandoned thread was resumed");
}

void Block::abandonToStop(std::string Message) {
  StopMessage = std::move(Message);
  abandon(Fault::Stop);
}

static std::string coordinates(Extent At) {
  return formatv("({0},{1},{2})", At.X, At.Y, At.Z);
}

std::string Block::describe(const Thread &Self) const {
  return formatv("kernel {0}, block {1}, thread {2}", demangle(Job->Kernel),
                 coordinates(Facts.Index), coordinates(Self.Index));
}

void Block::stopForDeadlock() const {
  MapVector<const char *, SmallVector<const Thread *>> Waiting;
  for (const Warp &W : Warps)
    W.forEach(W.Live, [&](const Thread &T) { Waiting[T.Where].push_back(&T); });
  std::string Message =
      formatv("deadlock in kernel {0}, block {1}:", demangle(Job->Kernel),
              coordinates(Facts.Index));
  for (const auto &[Where, Group] : Waiting)
    Message += formatv("\n  {0}: {1} thread(s) waiting here, the first is {2}",
                       Where, Group.size(), coordinates(Group.front()->Index));
  stop(Message);
}

} // namespace warpheat::cpu
