#include "report/coverage/Formats.h"
#include "support/SourceText.h"

#include <gmock/gmock.h>

using namespace llvm;
using namespace warpheat;
using testing::ElementsAre;
using testing::HasSubstr;

static std::vector<unsigned> linesWithCode(StringRef Text) {
  const SourceText Source(Text);
  std::vector<unsigned> Lines;
  for (unsigned Line = 1; Line <= Source.numLines(); ++Line)
    if (Source.line(Line).hasCode())
      Lines.push_back(Line);
  return Lines;
}

TEST(SourceText, QuotesAndCommentsHideEachOther) {
  EXPECT_THAT(linesWithCode("'\"'; /*\nx\n*/ y\n\"/*\\\"\"\nz\n// \"\n"),
              ElementsAre(1, 3, 4, 5));
  EXPECT_THAT(linesWithCode("1'000; /* '\nx */\nR\"a()\"\n//)a\"\n//"),
              ElementsAre(1, 3, 4));
}

TEST(SourceText, DefineIsTheOnlyDirectiveWithCode) {
  EXPECT_THAT(
      linesWithCode("#if A && \\\r\n  B\r # define C \\\n  1\n/**/ #endif"),
      ElementsAre(3, 4));
}

TEST(SourceText, TheLastTokenNeedNotBeClosed) {
  for (const StringRef Text : {"x /*", "x \"\\", "x R\"(", "x // \\", "x \\"})
    EXPECT_THAT(linesWithCode(Text), ElementsAre(1)) << Text.str();
}

TEST(Cobertura, HitsFitThirtyOneBits) {
  CoverageReport Report;
  CodeCounts &Code = Report.Files["/app.cu"].Device;
  Code.Lines[2] = uint64_t{1} << 31;
  Code.addFunction(
      {1, 1}, {.Count = uint64_t{1} << 40, .Instantiations = {{"kernel", {}}}});
  std::string Text;
  raw_string_ostream Out(Text);
  printCobertura(Out, Report);
  EXPECT_THAT(Text, HasSubstr(R"(number="1" hits="2147483647")"));
  EXPECT_THAT(Text, HasSubstr(R"(number="2" hits="2147483647")"));
}
