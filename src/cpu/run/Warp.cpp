// Lanes run one after another, each until it needs the others. When none can
// run, the warp decides which go on:
//
// - An operation that names its lanes is done once all of them that live have
//   come to one like it.
// - An operation that takes "the active lanes" goes to the hindmost group: the
//   lanes at the earliest place. Those further on stay, since the hindmost may
//   yet join them. That is how a GPU reconverges after a branch or a loop.

#include "cpu/run/Warp.h"

#include "llvm/ADT/ArrayRef.h"

#include <algorithm>

using namespace llvm;

namespace warpheat::cpu {

/// A paused lane may be spinning on one that waits for it to catch up. A GPU
/// also gives up on reconverging then, until the lanes come together by
/// themselves.
static constexpr unsigned MostRoundsHeld = 64;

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
  auto LanesWhere = [&](auto Holds) {
    LaneMask Found = 0;
    W.forEach(Group, [&](const Thread &T) {
      Found |= LaneMask{Holds(T.Value)} << T.Lane;
    });
    return static_cast<int64_t>(Found);
  };
  auto Give = [&](auto ResultFor) {
    W.forEach(Group, [&](Thread &T) {
      T.Result = ResultFor(T);
      T.Met = Group;
    });
  };

  const WarpOp Op = W.first(Group).Op;
  if (Op == WarpOp::Shuffle)
    return Give([&](const Thread &T) {
      return (Group >> T.Choice & 1) != 0 ? W.Lanes[T.Choice].Value : 0;
    });
  if (Op == WarpOp::Match)
    return Give([&](const Thread &T) {
      return LanesWhere([&](int64_t Value) { return Value == T.Value; });
    });

  int64_t Result = W.first(Group).Value;
  if (Op == WarpOp::Ballot)
    Result = LanesWhere([](int64_t Value) { return Value != 0; });
  else
    W.forEach(Group & (Group - 1),
              [&](const Thread &T) { Result = combine(Op, Result, T.Value); });
  Give([&](const Thread &) { return Result; });
}

void Warp::completeMeetings() {
  for (LaneMask Rest = Meeting; Rest != 0;) {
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
      Meeting &= ~Present;
      Ready |= Present;
    }
  }
}

/// Says which of two threads is further behind.
static std::strong_ordering order(Thread &A, Thread &B) {
  if (!A.At->Caller && !B.At->Caller) {
    const ArrayRef<uint64_t> Left = A.At->steps();
    const ArrayRef<uint64_t> Right = B.At->steps();
    return std::lexicographical_compare_three_way(Left.begin(), Left.end(),
                                                  Right.begin(), Right.end());
  }
  A.FromKernel.update(*A.At);
  B.FromKernel.update(*B.At);
  return A.FromKernel.compare(B.FromKernel);
}

void Warp::releaseHindmost() {
  Thread *Hindmost = &first(Converging);
  LaneMask Group = 0;
  forEach(Converging, [&](Thread &T) {
    const std::strong_ordering Order = order(T, *Hindmost);
    if (Order < 0) {
      Hindmost = &T;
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
  completeMeetings();
  if (Ready != 0)
    return true;
  if (Converging == 0 || (Paused != 0 && ++RoundsHeld < MostRoundsHeld))
    return false;
  releaseHindmost();
  if ((Paused | Converging) == 0)
    RoundsHeld = 0;
  return true;
}

} // namespace warpheat::cpu
