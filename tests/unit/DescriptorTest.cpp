#include "abi/Descriptor.h"
#include "profile/Descriptor.h"

#include <gmock/gmock.h>

using warpheat::BuiltKernel;
using warpheat::Condition;
using warpheat::descriptorOf;
using warpheat::variantId;
using warpheat::abi::Kernel;
using warpheat::abi::openDescriptor;
using warpheat::abi::shapeField;

static BuiltKernel example() {
  Condition BlockWidth;
  BlockWidth.Of = {shapeField(3)};
  BlockWidth.Min = BlockWidth.Max = 256;
  return {.Fields = {{shapeField(0)}, {shapeField(1)}},
          .Variants = {{.Name = "size1", .Declined = "it is too large"},
                       {.Name = "any-size", .Symbol = "general"},
                       {.Name = "flags",
                        .Chosen = true,
                        .Symbol = "specific",
                        .Assumed = {.Conditions = {BlockWidth}}}},
          .NumArguments = 3};
}

TEST(Descriptor, HasEachVariantThatWasBuilt) {
  std::string Bytes = descriptorOf("_Z5scalev", example());
  const int Stub = 0;
  const Kernel &Record = openDescriptor({&Stub, Bytes.data()});
  EXPECT_EQ(Record.Stub, &Stub);
  EXPECT_STREQ(Record.Symbol, "_Z5scalev");
  EXPECT_STREQ(Record.Name, "scale");
  EXPECT_EQ(Record.NumArguments, 3U);
  ASSERT_EQ(Record.NumFields, 2U);
  EXPECT_EQ(Record.Fields[1].Offset, 4U);
  ASSERT_EQ(Record.NumVariants, 2U);
  EXPECT_STREQ(Record.Variants[0].Symbol, "general");
  EXPECT_EQ(Record.Variants[0].Enabled, 0U);
  EXPECT_EQ(Record.Variants[1].Id, variantId("_Z5scalev", "flags"));
  EXPECT_EQ(Record.Variants[1].Enabled, 1U);
  ASSERT_EQ(Record.Variants[1].NumConditions, 1U);
  EXPECT_EQ(Record.Variants[1].Conditions[0].Max, 256);
}

TEST(Descriptor, MayBeOpenedTwice) {
  std::string Bytes = descriptorOf("scale", example());
  const int Stub = 0;
  openDescriptor({&Stub, Bytes.data()});
  EXPECT_STREQ(openDescriptor({&Stub, Bytes.data()}).Variants[1].Name, "flags");
}
