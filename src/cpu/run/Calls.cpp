#include "cpu/run/Calls.h"

#include "cpu/run/Block.h"
#include "cpu/run/Stop.h"

#include "llvm/ADT/STLExtras.h"

#include <chrono>
#include <cstdio>

namespace warpheat::cpu {

Thread *calls::self() { return Block::running(); }

int64_t calls::collective(Thread &Self, const char *Where, WarpOp Op,
                          LaneMask Members, int64_t Value, uint32_t Source) {
  Self.Where = Where;
  Self.Op = Op;
  Self.Members = Members;
  Self.Value = Value;
  Self.LaneOrBarrier = Source;
  return Self.Owner->collective(Self);
}

LaneMask calls::converge(Thread &Self, const char *Where, bool Vote) {
  Self.Where = Where;
  Self.Op = WarpOp::Ballot;
  Self.Value = Vote;
  return Self.Owner->converge(Self);
}

uint32_t calls::barrier(Thread &Self, const char *Where, uint32_t Number,
                        uint32_t Expected, bool Vote, bool OnlyArrive) {
  Self.Where = Where;
  Self.LaneOrBarrier = Number;
  Self.Value = Vote;
  Self.Expected = Expected;
  Self.OnlyArrives = OnlyArrive;
  return Self.Owner->awaitBarrier(Self);
}

void calls::pause(Thread &Self, const char *Where, bool OnlyWaiting) {
  Self.Where = Where;
  Self.Owner->pause(Self, OnlyWaiting);
}

void calls::exitThread(Thread &Self) { Self.Owner->exit(Self); }

void calls::trap(Thread &Self) { Self.Owner->abandon(Fault::Trap); }

void calls::failAssertion(const char *Condition, const char *File,
                          uint32_t Line, const char *Function) {
  const Thread &Self = *self();
  const Extent Block = Self.Facts->Index;
  std::ignore = std::fprintf(
      stderr,
      "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` "
      "failed.\n",
      File, Line, Function, Block.X, Block.Y, Block.Z, Self.Index.X,
      Self.Index.Y, Self.Index.Z, Condition);
  Self.Owner->abandon(Fault::Assert);
}

void calls::stopAt(Thread &Self, const char *Where) {
  stop(Where + ("\n  in " + Self.Owner->describe(Self)));
}

void calls::checkShared(Thread &Self, const char *Where, uint64_t Offset,
                        uint64_t Bytes) {
  auto Contains = [&](SharedRange Range) {
    return Offset >= Range.Offset && Bytes <= Range.Size &&
           Offset - Range.Offset <= Range.Size - Bytes;
  };
  const Launch &Job = Self.Owner->job();
  if (Bytes == 0 || Contains({DynamicSharedOffset, Job.DynamicSharedBytes}))
    return;
  const auto *After = llvm::partition_point(
      Job.StaticShared, [&](SharedRange R) { return R.Offset <= Offset; });
  if (After == Job.StaticShared.begin() || !Contains(After[-1]))
    stopAt(Self, Where);
}

uint64_t calls::nanoseconds() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

} // namespace warpheat::cpu
