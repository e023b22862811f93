// The CPU device's scheduler at both warp widths, with kernels written in C++.

#include "cpu/run/Calls.h"

#include "llvm/Support/MathExtras.h"

#include <gtest/gtest.h>

using namespace warpheat::cpu;

namespace {

constexpr unsigned BlockThreads = 100;
constexpr unsigned NumBlocks = 5;

struct ThreadResult {
  LaneMask SameBranch = 0;
  LaneMask Reconverged = 0;
  int64_t FromLastLane = 0;
  uint32_t Votes = 0;
};

struct Arguments {
  unsigned Width;
  ThreadResult *Out;
};

class Scheduler : public testing::TestWithParam<unsigned> {};

} // namespace

/// Returns the active lanes at a program point, as generated code does. The
/// lanes at the lowest ordinal run first.
static LaneMask activeAt(Thread &Self, uint64_t Ordinal) {
  const struct {
    ProgramPoint Header;
    uint64_t Ordinal;
  } Here = {{nullptr, 1, 0}, Ordinal};
  Self.At = &Here.Header;
  const LaneMask Active = calls::converge(Self, "", true);
  Self.At = nullptr;
  return Active;
}

static void kernel(Thread *Self, const void *Packed) {
  const auto &[Width, Out] = *static_cast<const Arguments *>(Packed);
  ThreadResult &Result =
      Out[(Self->Facts->Index.X * BlockThreads) + Self->Index.X];
  if (Self->Lane % 2 == 1)
    Result.SameBranch = activeAt(*Self, 1);
  Result.Reconverged = activeAt(*Self, 2);
  Result.FromLastLane =
      calls::collective(*Self, "", WarpOp::Shuffle, Result.Reconverged,
                        Self->Index.X, std::bit_width(Result.Reconverged) - 1);
  Result.Votes =
      calls::barrier(*Self, "", 0, 0, Self->Lane == Width - 1, false);
  calls::exitThread(*Self);
}

TEST_P(Scheduler, LanesDivergeAndReconvergeWithinTheirWarp) {
  const unsigned Width = GetParam();
  std::vector<ThreadResult> Out(size_t{NumBlocks} * BlockThreads);
  const Arguments KernelArguments = {Width, Out.data()};
  ASSERT_EQ(runKernel({.Entry = kernel,
                       .Arguments = &KernelArguments,
                       .GridSize = {NumBlocks},
                       .BlockSize = {BlockThreads},
                       .WarpWidth = Width}),
            Fault::None);

  for (size_t I = 0; I < Out.size(); ++I) {
    const unsigned First = llvm::alignDown(I % BlockThreads, Width);
    const unsigned Lanes = std::min(Width, BlockThreads - First);
    const auto All = llvm::maskTrailingOnes<LaneMask>(Lanes);
    EXPECT_EQ(Out[I].SameBranch, I % 2 == 1 ? All & 0xaaaaaaaaaaaaaaaa : 0);
    EXPECT_EQ(Out[I].Reconverged, All);
    EXPECT_EQ(Out[I].FromLastLane, First + Lanes - 1);
    EXPECT_EQ(Out[I].Votes, BlockThreads / Width);
  }
}

INSTANTIATE_TEST_SUITE_P(Widths, Scheduler, testing::Values(32, 64));
