#include "profile/CounterLayout.h"
#include "profile/Counts.h"
#include "profile/IndexedBounds.h"
#include "profile/KernelsFile.h"
#include "profile/Merge.h"
#include "support/Files.h"

#include <gmock/gmock.h>

using namespace llvm;
using namespace warpheat;
using testing::HasSubstr;

static std::string rawBytes() {
  return cantFail(makeBlankImage({.Functions = {{.Name = "kernel",
                                                 .NumCounters = 3,
                                                 .NumValueSites = {1}}},
                                  .NumCounters = 3}))
      .Bytes;
}

static std::string indexedBytes() {
  const ScratchFolder Folder = cantFail(ScratchFolder::create());
  cantFail(writeFile(Folder.file("sm_90.a.profraw"), rawBytes()));
  return cantFail(merge({Folder.path()})).at("sm_90").Counts;
}

static std::string failureOf(StringRef Bytes) {
  return toString(
      readCounts("the-file", Bytes, [](NamedInstrProfRecord &) {}).takeError());
}

TEST(Counts, EveryTruncationIsNamed) {
  for (const std::string &Bytes : {rawBytes(), indexedBytes()}) {
    EXPECT_EQ(failureOf(Bytes), "");
    for (size_t Size = 0; Size < Bytes.size(); ++Size)
      EXPECT_THAT(failureOf(StringRef(Bytes).take_front(Size)),
                  HasSubstr("the-file"))
          << Size;
  }
}

/// A changed count looks like a real one, so not every change is an error.
TEST(Counts, NoChangedByteCrashesTheReader) {
  for (const std::string &Bytes : {rawBytes(), indexedBytes()}) {
    unsigned Refused = 0;
    for (size_t Offset = 0; Offset < Bytes.size(); ++Offset) {
      std::string Changed = Bytes;
      Changed[Offset] ^= 0x55;
      Refused += failureOf(Changed).empty() ? 0 : 1;
    }
    EXPECT_GT(Refused, 50U);
  }
}

TEST(IndexedBounds, RefusesWhatLeadsOutOfTheFile) {
  const std::string Bytes = indexedBytes();
  EXPECT_EQ(toString(checkIndexedBounds(Bytes)), "");
  const IndexedInstrProf::Header Header = cantFail(
      IndexedInstrProf::Header::readFromBuffer(StringRef(Bytes).bytes_begin()));
  // These words hold the summary's two lengths, the numbers of buckets and of
  // records, and the first bucket's offset.
  for (const uint64_t Word :
       {Header.size(), Header.size() + 8, Header.HashOffset,
        Header.HashOffset + 8, Header.HashOffset + 16}) {
    std::string Changed = Bytes;
    support::endian::write64le(&Changed[Word], Bytes.size() / 8);
    EXPECT_NE(toString(checkIndexedBounds(Changed)), "") << Word;
  }
}

TEST(KernelsFile, KeepsEverything) {
  const KernelResult Kernel = {
      .Name = "k",
      .BeforeNs = UINT64_MAX,
      .Variants = {{.Name = "size1",
                    .Values = {{"arg0:i64", {INT64_MIN, -1, 4}}}}},
      .Verdicts = {{"size1", {Verdict::Kept, "Why not?", 3, 2, "same bits"}}}};
  const KernelsFile Written = {
      {"default", {"00", std::nullopt, {{"k", {{.Launches = 7}}}}, {}}},
      {"sm_90", {"ab", Tuning{"GPU \"1\"", true, "Why.", {Kernel}}, {}, {}}}};
  const std::string Text = printKernelsFile(Written);
  EXPECT_THAT(Text, HasSubstr("\"before_ns\": 18446744073709551615"));
  EXPECT_THAT(Text, HasSubstr("\"min\": -9223372036854775808"));
  EXPECT_THAT(Text, HasSubstr("\"launches\": 7"));
  EXPECT_EQ(printKernelsFile(cantFail(parseKernelsFile("k", Text))), Text);
}

TEST(KernelsFile, RefusesWhatItCannotRead) {
  auto FailureOf = [](StringRef Text) {
    return toString(parseKernelsFile("k.json", Text).takeError());
  };
  EXPECT_THAT(FailureOf(R"({"version": 2})"), HasSubstr("upgrade Warpheat"));
  EXPECT_THAT(FailureOf(R"({"version": 1})"), HasSubstr("targets"));
  EXPECT_THAT(
      FailureOf(R"({"version": 1, "targets": {"../x": {"checksum": ""}}})"),
      HasSubstr("'../x' is not a target"));
  EXPECT_THAT(FailureOf(std::string(1000000, '[')),
              HasSubstr("nests more than"));
}
