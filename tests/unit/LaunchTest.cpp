#include "HostDevice.h"

#include "runtime/Guard.h"
#include "runtime/LaunchFacts.h"

#include <gtest/gtest.h>

using namespace warpheat;
using namespace warpheat::runtime;
using warpheat::abi::FieldKind;

namespace {

/// Two adjacent allocations, as a GPU makes them, and one further on.
constexpr uint64_t First = 0x1000;
constexpr uint64_t Second = 0x2000;
constexpr uint64_t Third = 0x8000;

constexpr warpheat::abi::Field Fields[] = {{0, 0, 8, FieldKind::Pointer},
                                           {1, 0, 8, FieldKind::Pointer},
                                           {2, 0, 4, FieldKind::Integer},
                                           {3, 0, 4, FieldKind::Integer}};

class Launches : public testing::Test {
protected:
  Launches() {
    test::allocations() = {{First, 0x1000}, {Second, 0x1000}, {Third, 16}};
  }

  bool areApart(uint64_t InAddress, uint64_t OutAddress) {
    In = InAddress;
    Out = OutAddress;
    return guardHolds({.Buffers = Buffers, .NumBuffers = 2}, Current);
  }

  auto facts() {
    return std::unique_ptr<KernelFacts, void (*)(void *)>(takeFacts(Kernel),
                                                          free);
  }

  uint64_t In = First;
  uint64_t Out = Second;
  int Size = 0;
  int Iteration = 0;
  void *Arguments[4] = {&In, &Out, &Size, &Iteration};
  Launch Current = {{{3, 2, 1}, {40, 1, 1}}, Arguments};
  warpheat::abi::Buffer Buffers[2] = {{Fields[0], 0, false, true},
                                      {Fields[1], 1, true, true}};
  warpheat::abi::Kernel Kernel = {.Fields = Fields, .NumFields = 4};
};

} // namespace

TEST_F(Launches, OnlyStartsOfAllocationsAreApart) {
  EXPECT_TRUE(areApart(First, Second));
  EXPECT_FALSE(areApart(First, First));
  EXPECT_FALSE(areApart(First + 16, Second));
  EXPECT_FALSE(areApart(Second - 4, Second));
  EXPECT_FALSE(areApart(0, Second));
}

TEST_F(Launches, APointerThatMayGoBackMustNotBeAnothersEnd) {
  Buffers[0].Forward = false;
  EXPECT_FALSE(areApart(Second, First));
  EXPECT_TRUE(areApart(Third, First));
  EXPECT_TRUE(areApart(First, Second));
  std::swap(Buffers[0].Forward, Buffers[1].Forward);
  EXPECT_FALSE(areApart(First, Second));
}

TEST_F(Launches, AnArgumentMustNotLeadToAnotherBuffer) {
  Buffers[0].NumDistances = 1;
  Buffers[0].Distances[0] = {.Of = Fields[2], .Bytes = 4};
  // The first allocation has room for 0x1000 / 4 elements, and Second follows
  // it.
  Size = 0x3ff;
  EXPECT_TRUE(areApart(First, Second));
  Size = 0x400;
  EXPECT_FALSE(areApart(First, Second));
  EXPECT_TRUE(areApart(First, Third));
  Size = 0x401;
  EXPECT_FALSE(areApart(First, Third));
  Size = -1;
  EXPECT_FALSE(areApart(Second, First));

  Buffers[0].Distances[0].CountsBack = 1;
  Size = 0x400;
  EXPECT_TRUE(areApart(First, Second));

  // A negative offset may reach into the previous buffer, but not to its start.
  Buffers[0].Distances[0].Bytes = -4;
  EXPECT_FALSE(areApart(Second, First));
  Size = 0x3ff;
  EXPECT_TRUE(areApart(Second, First));

  // An offset times blockIdx.z is zero in a grid that is one block deep.
  Size = 0x400;
  Buffers[0].Distances[0] = {.Of = Fields[2], .Bytes = 4, .BlockAxis = 3};
  EXPECT_TRUE(areApart(First, Second));
  Buffers[0].Distances[0].BlockAxis = 1;
  EXPECT_FALSE(areApart(First, Second));

  // A square of 0x20 elements a side fills the allocation.
  Buffers[0].Distances[0] = {.Of = Fields[2], .Bytes = 4, .Times = Fields[2]};
  Size = 0x20;
  EXPECT_TRUE(areApart(First, Third));
  Size = 0x21;
  EXPECT_FALSE(areApart(First, Third));
}

TEST_F(Launches, BuffersThatAreOnlyReadMayBeOne) {
  Buffers[1].Written = false;
  EXPECT_TRUE(areApart(First, First));
}

TEST_F(Launches, ConditionsCheckBothEndsAndTheMultiple) {
  const warpheat::abi::Condition ByFours = {Fields[2], 3, 0, 100};
  for (const int Value : {-4, 0, 98, 100, 104}) {
    Size = Value;
    EXPECT_EQ(guardHolds({.Conditions = &ByFours, .NumConditions = 1}, Current),
              Value == 0 || Value == 100)
        << Value;
  }
}

TEST_F(Launches, ANewShapeCoversEveryLane) {
  // 3 blocks of 20 lanes need 2 blocks of 32.
  const auto [Grid, Block] =
      shapeFor({.ThreadsPerOldBlock = 20, .Threads = 32}, Current);
  EXPECT_EQ(std::tuple(Grid[0], Grid[1], Block[0]), std::tuple(2U, 2U, 32U));
}

TEST_F(Launches, AnIterationNumberDoesNotHideTheSizes) {
  for (Iteration = 0; Iteration < 30000; ++Iteration) {
    Size = 100 << (Iteration % 3);
    recordLaunch(Kernel, Current);
  }
  const auto Facts = facts();
  ASSERT_EQ(Facts->NumClasses, 3U);
  for (const LaunchClass &Class : llvm::ArrayRef(Facts->Classes, 3)) {
    EXPECT_EQ(Class.Launches, 10000U);
    EXPECT_EQ(Class.Threads, 10000U * 3 * 2 * 40);
    EXPECT_EQ(Class.Fields[2].Min, Class.Fields[2].Max);
    EXPECT_EQ(Class.Fields[3].Max - Class.Fields[3].Min, 29997);
  }
}

TEST_F(Launches, OneOddLaunchIsRemembered) {
  recordLaunch(Kernel, Current);
  In = Out;
  recordLaunch(Kernel, Current);
  In = First + 4;
  recordLaunch(Kernel, Current);
  const auto Facts = facts();
  const FieldFacts *Seen = Facts->Classes[0].Fields;
  EXPECT_TRUE(Seen[0].Loose);
  EXPECT_EQ(Seen[0].LowBits, 4);
  EXPECT_EQ(std::tuple(Seen[1].Loose, Seen[1].Shares, Seen[1].Follows),
            std::tuple(false, 1U, 1U));
}
