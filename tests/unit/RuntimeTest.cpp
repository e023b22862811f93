#include "abi/Manifest.h"
#include "profile/CounterLayout.h"
#include "profile/Counts.h"
#include "runtime/Drain.h"
#include "runtime/FileName.h"
#include "support/Files.h"

#include <gmock/gmock.h>

#include <csignal>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace warpheat;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

namespace {

/// A device module of one function, whose one counter is the one slot.
struct FakeModule {
  explicit FakeModule(const char *Function, const char *Target = "sm_90",
                      uint64_t Kind = 0) {
    const RawImage Image =
        cantFail(makeBlankImage({.Version = RawInstrProf::Version | Kind,
                                 .Functions = {{.Name = Function,
                                                .NumCounters = 1,
                                                .NumValueSites = {2, 1}}},
                                 .NumCounters = 1}));
    Device.Header = {.Table = &Slot,
                     .Magic = warpheat::abi::ManifestMagic,
                     .Version = warpheat::abi::ManifestVersion,
                     .NumShards = 1,
                     .SlotsPerShard = 1,
                     .NumTerms = 1,
                     .NumCounters = 1,
                     .ImageSize = Image.Bytes.size(),
                     .ImageCountersOffset = Image.CountersOffset};
    copy(StringRef(Target), Device.Header.Target);
    copy(Image.Bytes, Device.Image);
  }

  struct {
    warpheat::abi::Manifest Header = {};
    warpheat::abi::Term Term = {0, 0, 1};
    char Image[512] = {};
  } Device;
  uint64_t Slot = 0;
  const void *Symbol = &Device;
  warpheat::abi::HostModule Host = {nullptr,
                                    static_cast<const void *>(&Symbol)};
};

class Runtime : public testing::Test {
protected:
  /// Returns what the drain printed.
  std::string drain(FakeModule &Module, uint64_t Count,
                    StringRef Pattern) const {
    Module.Slot = Count;
    testing::internal::CaptureStderr();
    uint64_t Signature = 0;
    runtime::drain({}, &Module.Host, Folder.file(Pattern).c_str(), Signature);
    return testing::internal::GetCapturedStderr();
  }

  std::vector<std::string> files() const {
    return cantFail(findFiles(Folder.path(), ""));
  }

  static std::map<std::string, uint64_t> countsIn(const std::string &Path) {
    std::map<std::string, uint64_t> Sums;
    cantFail(readCounts(
        Path, cantFail(readFile(Path)), [&](NamedInstrProfRecord &Record) {
          Sums[Record.Name.str()] += Record.Counts.front();
          EXPECT_EQ(Record.getNumValueSites(IPVK_IndirectCallTarget), 2U);
        }));
    return Sums;
  }

  /// Runs \p Body in \p Count processes at once. Each must exit with 0.
  static void inChildren(int Count, function_ref<void()> Body) {
    (void)fflush(nullptr);
    for (int Child = 0; Child < Count; ++Child)
      if (fork() == 0) {
        Body();
        // exit would wait for the parent's threads.
        (void)fflush(nullptr);
        _exit(HasFailure() ? 1 : 0);
      }
    for (int Status = 0; wait(&Status) > 0;)
      EXPECT_EQ(Status, 0);
  }

  ScratchFolder Folder = cantFail(ScratchFolder::create());
  FakeModule First{"first"};
  FakeModule Second{"second"};
};

} // namespace

static std::string expand(const std::string &Pattern) {
  runtime::FileName Name = {};
  return runtime::expandPattern(Pattern.c_str(), "sm_90", 77, Name)
             ? Name.Path
             : "too long";
}

TEST(FileName, FollowsLlvm) {
  const std::string Process = std::to_string(getpid());
  EXPECT_EQ(expand("a b/run.profraw"), "a b/sm_90.run.profraw");
  EXPECT_EQ(expand("%p/%p.profraw"),
            Process + "/sm_90." + Process + ".profraw");
  EXPECT_EQ(expand("x_%m%c.profraw"), "sm_90.x_77_0.profraw");
  EXPECT_EQ(expand("%12m"), "sm_90.77_" + std::to_string(getpid() % 12));
  EXPECT_EQ(expand("odd%"), "sm_90.odd");
  EXPECT_EQ(expand(std::string(PATH_MAX, 'x')), "too long");
}

TEST_F(Runtime, OneProcessAddsUpAndTheNextReplaces) {
  const std::string Path = Folder.file("new/sm_90.run.profraw");
  EXPECT_EQ(drain(First, 3, "new/run.profraw"), "");
  drain(Second, 5, "new/run.profraw");
  drain(First, 4, "new/run.profraw");
  EXPECT_THAT(countsIn(Path), ElementsAre(Pair("first", 7), Pair("second", 5)));

  inChildren(1, [&] { drain(Second, 1, "new/run.profraw"); });
  EXPECT_THAT(countsIn(Path), ElementsAre(Pair("second", 1)));
}

TEST_F(Runtime, ProcessesAddUpInAPool) {
  inChildren(24, [&] { drain(First, 10, "%m.profraw"); });
  ASSERT_EQ(files().size(), 1U);
  EXPECT_THAT(countsIn(files().front()), ElementsAre(Pair("first", 240)));
}

TEST_F(Runtime, EachTargetHasItsFile) {
  FakeModule Special("special", "sm_90a");
  FakeModule Plain("not instrumented");
  Plain.Symbol = nullptr;
  First.Host.Next = &Plain.Host;
  Plain.Host.Next = &Special.Host;
  Special.Slot = 2;
  drain(First, 1, "x");
  EXPECT_THAT(countsIn(Folder.file("sm_90.x")), ElementsAre(Pair("first", 1)));
  EXPECT_THAT(countsIn(Folder.file("sm_90a.x")),
              ElementsAre(Pair("special", 2)));
}

TEST_F(Runtime, DamagedPoolIsNamedAndKept) {
  drain(First, 1, "%m");
  const std::string Path = files().front();
  const std::string Cut = cantFail(readFile(Path)).substr(0, 200);
  cantFail(writeFile(Path, Cut));
  EXPECT_THAT(drain(First, 1, "%m"), HasSubstr(Path + ": it is damaged"));
  EXPECT_EQ(cantFail(readFile(Path)), Cut);
}

TEST_F(Runtime, KindsOfCountersDoNotMix) {
  FakeModule Ir("ir", "sm_90", VARIANT_MASK_IR_PROF);
  drain(First, 1, "x");
  EXPECT_THAT(drain(Ir, 1, "x"), HasSubstr("another kind of counters"));
  EXPECT_THAT(countsIn(Folder.file("sm_90.x")), ElementsAre(Pair("first", 1)));
}

TEST_F(Runtime, FullDiskLeavesFilesAsTheyWere) {
  drain(First, 1, "%m");
  inChildren(1, [&] {
    // Room for the message, but not for an image.
    const rlimit Small = {200, 200};
    (void)std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &Small);
    EXPECT_THAT(drain(First, 1, "%m"),
                HasSubstr("counts were lost: cannot write"));
    EXPECT_THAT(drain(First, 1, "other"), HasSubstr("File too large"));
  });
  ASSERT_EQ(files().size(), 1U);
  EXPECT_THAT(countsIn(files().front()), ElementsAre(Pair("first", 1)));
}
