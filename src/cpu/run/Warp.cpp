// Lanes run one after another, each until it needs the others. When none can
// run, the warp decides which go on:
//
// - An operation with a lane mask completes once every lane in the mask has
//   either exited or reached a matching operation.
// - An operation on "the active lanes" runs for the lanes at the earliest
//   program point. Lanes further on wait, since the others may yet catch up.
//   That is how a GPU reconverges after a branch or a loop.

#include "cpu/run/Warp.h"

#include "llvm/ADT/ArrayRef.h"

#include <algorithm>

using namespace llvm;

namespace warpheat::cpu {

/// Limits how long converging lanes wait for a paused lane, which may be
/// spinning on one of them. A GPU also gives up on reconverging then, until the
/// lanes come together by themselves.
static constexpr unsigned MaxRoundsHeld = 64;

static int64_t combine(WarpOp Op, int64_t Left, int64_t Right) {
  switch (Op) {
  case WarpOp::Add:
    return Left + Right;
  case WarpOp::Min:
    return std::min(Left, Right);
  case WarpOp::Max:
    return std::max(Left, Right);
  case WarpOp::And:
    return Left & Right;
  case WarpOp::Xor:
    return Left ^ Right;
  default:
    return Left | Right;
  }
}

static void exchange(const Warp &W, LaneMask Group) {
  auto LanesWhere = [&](auto Predicate) {
    LaneMask Matching = 0;
    W.forEach(Group, [&](const Thread &T) {
      Matching |= LaneMask{Predicate(T.Value)} << T.Lane;
    });
    return static_cast<int64_t>(Matching);
  };
  auto SetResults = [&](auto ResultFor) {
    W.forEach(Group, [&](Thread &T) {
      T.Result = ResultFor(T);
      T.Participants = Group;
    });
  };

  const WarpOp Op = W.first(Group).Op;
  if (Op == WarpOp::Shuffle)
    return SetResults([&](const Thread &T) {
      return (Group >> T.LaneOrBarrier & 1) != 0
                 ? W.Lanes[T.LaneOrBarrier].Value
                 : 0;
    });
  if (Op == WarpOp::Match)
    return SetResults([&](const Thread &T) {
      return LanesWhere([&](int64_t Value) { return Value == T.Value; });
    });

  int64_t Result = W.first(Group).Value;
  if (Op == WarpOp::Ballot)
    Result = LanesWhere([](int64_t Value) { return Value != 0; });
  else
    W.forEach(Group & (Group - 1),
              [&](const Thread &T) { Result = combine(Op, Result, T.Value); });
  SetResults([&](const Thread &) { return Result; });
}

void Warp::completeCollectives() {
  for (LaneMask Rest = InCollective; Rest != 0;) {
    const Thread &Leader = first(Rest);
    const LaneMask Needed = Leader.Members & Live;
    LaneMask Present = 0;
    forEach(Needed & Rest, [&](const Thread &T) {
      if (T.Op == Leader.Op && (T.Members & Live) == Needed)
        Present |= maskOf(T);
    });
    Rest &= ~Present;
    if (Present == Needed) {
      exchange(*this, Present);
      InCollective &= ~Present;
      Ready |= Present;
    }
  }
}

/// Compares two threads' program points. The thread further behind is less.
static std::strong_ordering order(Thread &A, Thread &B) {
  if (!A.At->Caller && !B.At->Caller) {
    const ArrayRef<uint64_t> Left = A.At->ordinals();
    const ArrayRef<uint64_t> Right = B.At->ordinals();
    return std::lexicographical_compare_three_way(Left.begin(), Left.end(),
                                                  Right.begin(), Right.end());
  }
  A.FromKernel.update(*A.At);
  B.FromKernel.update(*B.At);
  return A.FromKernel.compare(B.FromKernel);
}

void Warp::releaseEarliest() {
  Thread *Earliest = &first(Converging);
  LaneMask Group = 0;
  forEach(Converging, [&](Thread &T) {
    const std::strong_ordering Order = order(T, *Earliest);
    if (Order < 0) {
      Earliest = &T;
      Group = 0;
    }
    if (Order <= 0)
      Group |= maskOf(T);
  });
  exchange(*this, Group);
  Converging &= ~Group;
  Ready |= Group;
}

bool Warp::release() {
  completeCollectives();
  if (Ready != 0)
    return true;
  if (Converging == 0 || (Paused != 0 && ++RoundsHeld < MaxRoundsHeld))
    return false;
  releaseEarliest();
  if ((Paused | Converging) == 0)
    RoundsHeld = 0;
  return true;
}

} // namespace warpheat::cpu
