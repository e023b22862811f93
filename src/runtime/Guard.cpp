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

static bool holds(const abi::Condition &Condition, const Launch &Request) {
  const int64_t Value = Request.valueOf(Condition.Of);
  return Value >= Condition.Min && Value <= Condition.Max &&
         (Value & Condition.LowBits) == 0;
}

static bool mustBeApart(const abi::Buffer &A, const abi::Buffer &B) {
  return A.Group != B.Group && (A.Written || B.Written);
}

/// Returns true if no argument moves the pointer of Buffers[I] into another
/// allocation.
static bool staysInside(const abi::Buffer *Buffers, uint32_t Count, uint32_t I,
                        const uint64_t *Starts, const uint64_t *Ends,
                        const Launch &Request) {
  const auto Size = static_cast<int64_t>(Ends[I] - Starts[I]);
  for (uint32_t K = 0; K < Buffers[I].NumDistances; ++K) {
    const abi::Distance &Distance = Buffers[I].Distances[K];
    if (Distance.BlockAxis != 0 &&
        Request.Shape.Grid[Distance.BlockAxis - 1] == 1)
      continue;
    const int64_t Factor =
        Distance.Times.Size != 0 ? Request.valueOf(Distance.Times) : 1;
    int64_t Units = 0;
    int64_t Bytes = 0;
    if (__builtin_mul_overflow(Request.valueOf(Distance.Of), Factor, &Units) ||
        __builtin_mul_overflow(Units, Distance.Bytes, &Bytes) || Bytes > Size ||
        Bytes < -Size)
      return false;
    // In `data[i - width]`, the offset alone leads into a neighbour, but the
    // whole index does not. An offset back to the very start of a neighbour,
    // though, is the distance between two buffers.
    const bool MayReachIn = Distance.CountsBack && Units >= 0;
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
                     const Launch &Request) {
  uint64_t Starts[abi::MaxFields];
  uint64_t Ends[abi::MaxFields];
  for (uint32_t I = 0; I < Count; ++I) {
    const abi::Buffer &Buffer = Buffers[I];
    Starts[I] = Request.valueOf(Buffer.Of);
    Ends[I] = Starts[I] + backend::allocationAt(Starts[I]);
    if (Ends[I] == Starts[I] || Ends[I] - Starts[I] < Buffer.LeastBytes ||
        (Buffer.LeastBytes != 0 && !backend::isOnCurrentDevice(Starts[I])))
      return false;
    for (uint32_t J = 0; J < I; ++J) {
      const abi::Buffer &Other = Buffers[J];
      if (!mustBeApart(Buffer, Other))
        continue;
      if (Starts[I] == Starts[J] || (Starts[I] == Ends[J] && !Buffer.Forward) ||
          (Starts[J] == Ends[I] && !Other.Forward))
        return false;
    }
  }
  for (uint32_t I = 0; I < Count; ++I)
    if (!staysInside(Buffers, Count, I, Starts, Ends, Request))
      return false;
  return true;
}

/// Computes the steps from \p NumComputed up to \p Count.
static void computeBounds(const abi::BoundStep *Steps, uint32_t &NumComputed,
                          uint32_t Count, const Launch &Request,
                          abi::Interval *Results) {
  for (; NumComputed < Count; ++NumComputed) {
    const abi::BoundStep &Step = Steps[NumComputed];
    if (Step.Op == abi::BoundOp::Constant)
      Results[NumComputed] = Step.Constant;
    else if (Step.Op == abi::BoundOp::Field)
      Results[NumComputed] = {Request.valueOf(Step.Of),
                              Request.valueOf(Step.Of)};
    else
      Results[NumComputed] =
          abi::apply(Step, Results[Step.Left], Results[Step.Right]);
  }
}

/// Returns true if the accessed ranges do not conflict. Each must lie in an
/// ordinary allocation, so that it holds no variable and has no second address.
/// The ranges of one group may overlap, but only if their pointers are equal,
/// as the starts of allocations would be.
static bool areRangesApart(const abi::Variant &Variant, const Launch &Request) {
  abi::Interval Results[abi::MaxBoundSteps];
  abi::Interval Touched[abi::MaxFields];
  uint32_t NumComputed = 0;
  backend::Allocation Pool;
  for (uint32_t I = 0; I < Variant.NumBuffers; ++I) {
    const abi::Buffer &Buffer = Variant.Buffers[I];
    computeBounds(Variant.Bounds, NumComputed, Buffer.RangeStep, Request,
                  Results);
    const int64_t Pointer = Request.valueOf(Buffer.Of);
    const auto [First, Last] = Touched[I] =
        abi::bounds::add({Pointer, Pointer}, Results[Buffer.RangeStep - 1]);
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
          (Buffer.Written || Other.Written) &&
          (Buffer.Group != Other.Group || Pointer != Request.valueOf(Other.Of)))
        return false;
    }
  }
  return true;
}

bool guardHolds(const abi::Variant &Variant, const Launch &Request) {
  for (uint32_t I = 0; I < Variant.NumConditions; ++I)
    if (!holds(Variant.Conditions[I], Request))
      return false;
  if (Variant.NumBuffers != 0 && Variant.Buffers[0].RangeStep != 0)
    return areRangesApart(Variant, Request);
  return areApart(Variant.Buffers, Variant.NumBuffers, Request);
}

abi::Shape shapeFor(const abi::Variant &Variant, const Launch &Request) {
  const uint32_t *Grid = Request.Shape.Grid;
  if (Variant.Threads == 0) {
    abi::Shape Merged = Request.Shape;
    if (Variant.Blocks > 1)
      Merged.Grid[0] = (Grid[0] / Variant.Blocks) + (Grid[0] % Variant.Blocks);
    return Merged;
  }
  const uint64_t RowThreads = uint64_t{Grid[0]} * Variant.ThreadsPerOldBlock;
  const auto Width = static_cast<uint32_t>((RowThreads + Variant.Threads - 1) /
                                           Variant.Threads);
  return {{Width, Grid[1], Grid[2]}, {Variant.Threads, 1, 1}};
}

size_t sharedBytesFor(const abi::Variant &Variant, size_t Bytes) {
  constexpr size_t Unit = abi::MergedSharedAlignment;
  // An absurd size must not wrap round to one that can be launched.
  return Variant.Blocks > 1 && Bytes <= UINT16_MAX * Unit
             ? (Bytes + Unit - 1) / Unit * Unit * Variant.Blocks
             : Bytes;
}

} // namespace warpheat::runtime
