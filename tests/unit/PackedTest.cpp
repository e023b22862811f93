#include "abi/Packed.h"
#include "abi/ModuleTable.h"

#include <gmock/gmock.h>

using warpheat::abi::ModuleTable;
using warpheat::abi::pack;
using warpheat::abi::unpack;

static ModuleTable example() {
  return {.Kernels = {{.Symbol = "scale",
                       .Parameters = {{0, 8}, {8, 4}},
                       .Modules = {{std::string("a\0b", 3), {"Total"}, {}}}}}};
}

TEST(Packed, ATableComesBackWhole) {
  const ModuleTable Table =
      unpack<ModuleTable>(pack(example())).value_or(ModuleTable());
  ASSERT_EQ(Table.Kernels.size(), 1U);
  EXPECT_EQ(Table.Kernels[0].Symbol, "scale");
  EXPECT_EQ(Table.Kernels[0].Parameters.at(1).Offset, 8U);
  EXPECT_EQ(Table.Kernels[0].Modules.at(0).Code, std::string("a\0b", 3));
  EXPECT_THAT(Table.Kernels[0].Modules.at(0).Globals,
              testing::ElementsAre("Total"));
}

TEST(Packed, AnyCutOrChangedByteIsNoticed) {
  const std::string Bytes = pack(example());
  for (size_t I = 0; I < Bytes.size(); ++I) {
    std::string Changed = Bytes;
    Changed[I] ^= 1;
    EXPECT_FALSE(unpack<ModuleTable>(Changed)) << I;
    EXPECT_FALSE(unpack<ModuleTable>(Bytes.substr(0, I))) << I;
  }
}
