// Which buffer does a pointer stand for? Its address alone does not say:
//
//   | a ........ | b ........ |
//             ^  ^
//         b - 1  a + n, which is b
//
// A 1-based pointer lies in its neighbour, and a pool's pieces lie in one
// allocation. So a guard accepts only the start of an allocation. That may
// still be the end of the one before, which matters if the kernel has both, and
// was not proved to stay at or above the pointer.
//
// An argument may also be the distance from one buffer to another; see
// passes/variants/Distances.cpp.
//
// A variant for the pieces of a pool comes with the ranges that it touches
// through each pointer instead; see abi/Bounds.h.
//
// Nothing is remembered between launches, since memory may be freed by code
// that Warpheat never saw.

#include "runtime/Guard.h"

#include "abi/Bounds.h"
#include "runtime/Backend.h"

namespace warpheat::runtime {

static bool holds(const abi::Condition &Wanted, const Launch &Given) {
  const int64_t Value = Given.valueOf(Wanted.Of);
  return Value >= Wanted.Min && Value <= Wanted.Max &&
         (Value & Wanted.LowBits) == 0;
}

static bool mustBeApart(const abi::Buffer &A, const abi::Buffer &B) {
  return A.Group != B.Group && (A.Written || B.Written);
}

/// True if no argument takes the pointer of Buffers[I] to another allocation.
static bool staysInside(const abi::Buffer *Buffers, uint32_t Count, uint32_t I,
                        const uint64_t *Starts, const uint64_t *Ends,
                        const Launch &Given) {
  const auto Size = static_cast<int64_t>(Ends[I] - Starts[I]);
  for (uint32_t K = 0; K < Buffers[I].NumDistances; ++K) {
    const abi::Distance &Added = Buffers[I].Distances[K];
    if (Added.BlockAxis != 0 && Given.Shape.Grid[Added.BlockAxis - 1] == 1)
      continue;
    const int64_t Factor =
        Added.Times.Size != 0 ? Given.valueOf(Added.Times) : 1;
    int64_t Units = 0;
    int64_t Bytes = 0;
    if (__builtin_mul_overflow(Given.valueOf(Added.Of), Factor, &Units) ||
        __builtin_mul_overflow(Units, Added.Bytes, &Bytes) || Bytes > Size ||
        Bytes < -Size)
      return false;
    // `data[i - width]` steps into a neighbour only on paper. But a step back
    // to the very start of one is a distance.
    const bool MayReachIn = Added.CountsBack && Units >= 0;
    const uint64_t Reached = Starts[I] + Bytes;
    for (uint32_t J = 0; J < Count; ++J)
      if ((MayReachIn ? Bytes < 0 && Reached == Starts[J]
                      : Reached >= Starts[J] && Reached < Ends[J]) &&
          mustBeApart(Buffers[I], Buffers[J]))
        return false;
  }
  return true;
}

static bool areApart(const abi::Buffer *Buffers, uint32_t Count,
                     const Launch &Given) {
  uint64_t Starts[abi::MaxFields];
  uint64_t Ends[abi::MaxFields];
  for (uint32_t I = 0; I < Count; ++I) {
    const abi::Buffer &Own = Buffers[I];
    Starts[I] = Given.valueOf(Own.Of);
    Ends[I] = Starts[I] + backend::allocationAt(Starts[I]);
    if (Ends[I] == Starts[I] || Ends[I] - Starts[I] < Own.LeastBytes ||
        (Own.LeastBytes != 0 && !backend::isOnCurrentDevice(Starts[I])))
      return false;
    for (uint32_t J = 0; J < I; ++J) {
      const abi::Buffer &Other = Buffers[J];
      if (!mustBeApart(Own, Other))
        continue;
      if (Starts[I] == Starts[J] || (Starts[I] == Ends[J] && !Own.Forward) ||
          (Starts[J] == Ends[I] && !Other.Forward))
        return false;
    }
  }
  for (uint32_t I = 0; I < Count; ++I)
    if (!staysInside(Buffers, Count, I, Starts, Ends, Given))
      return false;
  return true;
}

/// Runs the steps from \p Done up to \p Count.
static void computeBounds(const abi::BoundStep *Steps, uint32_t &Done,
                          uint32_t Count, const Launch &Given,
                          abi::Interval *Results) {
  for (; Done < Count; ++Done) {
    const abi::BoundStep &Step = Steps[Done];
    if (Step.Op == abi::BoundOp::Constant)
      Results[Done] = Step.Constant;
    else if (Step.Op == abi::BoundOp::Field)
      Results[Done] = {Given.valueOf(Step.Of), Given.valueOf(Step.Of)};
    else
      Results[Done] = abi::apply(Step, Results[Step.Left], Results[Step.Right]);
  }
}

/// Each range must lie in an ordinary allocation, so that it holds no variable
/// and has no second address. The pointers of a group may meet, but only if
/// they are equal, as the starts of allocations would be.
static bool areRangesApart(const abi::Variant &Variant, const Launch &Given) {
  abi::Interval Results[abi::MaxBoundSteps];
  abi::Interval Touched[abi::MaxFields];
  uint32_t Done = 0;
  backend::Allocation Pool;
  for (uint32_t I = 0; I < Variant.NumBuffers; ++I) {
    const abi::Buffer &Next = Variant.Buffers[I];
    computeBounds(Variant.Bounds, Done, Next.RangeStep, Given, Results);
    const int64_t Pointer = Given.valueOf(Next.Of);
    const auto [First, Last] = Touched[I] =
        abi::bounds::add({Pointer, Pointer}, Results[Next.RangeStep - 1]);
    auto Holds = [&](uint64_t Address) {
      return Address - Pool.Start < Pool.Size;
    };
    if (First > 0 && !Holds(First))
      Pool = backend::allocationAround(First);
    if (!Holds(First) || !Holds(Last))
      return false;
    for (uint32_t J = 0; J < I; ++J) {
      const abi::Buffer &Other = Variant.Buffers[J];
      if (First <= Touched[J].High && Touched[J].Low <= Last &&
          (Next.Written || Other.Written) &&
          (Next.Group != Other.Group || Pointer != Given.valueOf(Other.Of)))
        return false;
    }
  }
  return true;
}

bool guardHolds(const abi::Variant &Variant, const Launch &Given) {
  for (uint32_t I = 0; I < Variant.NumConditions; ++I)
    if (!holds(Variant.Conditions[I], Given))
      return false;
  if (Variant.NumBuffers != 0 && Variant.Buffers[0].RangeStep != 0)
    return areRangesApart(Variant, Given);
  return areApart(Variant.Buffers, Variant.NumBuffers, Given);
}

abi::Shape shapeFor(const abi::Variant &Variant, const Launch &Given) {
  const uint32_t *Grid = Given.Shape.Grid;
  if (Variant.Threads == 0) {
    abi::Shape Merged = Given.Shape;
    if (Variant.Blocks > 1)
      Merged.Grid[0] = (Grid[0] / Variant.Blocks) + (Grid[0] % Variant.Blocks);
    return Merged;
  }
  const uint64_t Lanes = uint64_t{Grid[0]} * Variant.Lanes;
  const auto Width =
      static_cast<uint32_t>((Lanes + Variant.Threads - 1) / Variant.Threads);
  return {{Width, Grid[1], Grid[2]}, {Variant.Threads, 1, 1}};
}

size_t sharedBytesFor(const abi::Variant &Variant, size_t Given) {
  constexpr size_t Unit = abi::MergedSharedAlignment;
  // An absurd size must not wrap round to one that can be launched.
  return Variant.Blocks > 1 && Given <= UINT16_MAX * Unit
             ? (Given + Unit - 1) / Unit * Unit * Variant.Blocks
             : Given;
}

} // namespace warpheat::runtime
