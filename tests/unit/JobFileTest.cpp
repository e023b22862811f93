#include "passes/CompileJob.h"
#include "support/Files.h"
#include "support/JobFiles.h"

#include <gmock/gmock.h>

using namespace llvm;
using namespace warpheat;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(JobFile, LeavesOutWhatIsNotSet) {
  EXPECT_EQ(printJob(RunJob()), "");
  EXPECT_EQ(printJob(RunJob{.Rehearses = true,
                            .Variants = {"a", "b"},
                            .Driver = warpheat::abi::DriverMode::Tune}),
            "rehearses=1\nvariant=a\nvariant=b\ndriver=tune\n");
}

TEST(JobFile, KeepsAnyPath) {
  const ScratchFolder Scratch = cantFail(ScratchFolder::create());
  // The last is longer than the reader's first buffer.
  const std::vector<std::string> Paths = {
      "a b=c", "line\nbreak",          "back\\n", "end\\", "\xe9",
      "",      std::string(10000, 'x')};
  CompileJob Job;
  cantFail(readJobFile(
      cantFail(writeJobFile(Scratch.path(), CompileJob{.SystemFolders = Paths,
                                                       .SaveMappings = ""})),
      Job));
  EXPECT_EQ(Job.SystemFolders, Paths);
  EXPECT_EQ(Job.SaveMappings, "");
  EXPECT_FALSE(Job.OpenMpSymbol);
}

TEST(JobFile, IsReadInPlaceWithoutTheCppLibrary) {
  const ScratchFolder Scratch = cantFail(ScratchFolder::create());
  const std::string Path = Scratch.file("job");
  cantFail(writeFile(Path, "variant=ab\n\nvariants=c\ntool=/bin/w\nvariant=d"));
  warpheat::abi::JobReader Reader;
  ASSERT_TRUE(Reader.open(Path.c_str()));
  warpheat::abi::RunJobView Job;
  Job.members(Reader);
  EXPECT_STREQ(Job.Tool, "/bin/w");
  EXPECT_EQ(Job.TimesFolder, nullptr);
  EXPECT_THAT(
      (std::array{Job.Variants.contains("ab"), Job.Variants.contains("d"),
                  Job.Variants.contains("a"), Job.Variants.contains("c")}),
      ElementsAre(true, true, false, false));
  EXPECT_TRUE(Job.Kernels.empty());
  Reader.close();
}

TEST(JobFile, RefusesWhatItDoesNotKnow) {
  const ScratchFolder Scratch = cantFail(ScratchFolder::create());
  CompileJob Job;
  for (const StringRef Text :
       {"count=1", "counts=yes", "kernels=some", "target"})
    EXPECT_THAT(toString(readJobFile(
                    cantFail(writeJobText(Scratch.path(), Text)), Job)),
                HasSubstr("unknown key or value"))
        << Text.str();
  EXPECT_THAT(toString(readJobFile(Scratch.file("missing"), Job)),
              HasSubstr("No such file"));
}
