// The files in dry-runs/ start with the command that printed them.

#include "launcher/nvcc/DryRun.h"
#include "launcher/nvcc/Options.h"
#include "launcher/nvcc/Stub.h"
#include "profile/NvccNames.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <gmock/gmock.h>

using namespace llvm;
using namespace warpheat;
using testing::HasSubstr;

static std::string recorded(StringRef Name) {
  return cantFail(readFile(
      joinPath(sys::path::parent_path(__FILE__), "dry-runs/" + Name + ".txt")));
}

/// Returns text such as "a.cu: sm_80/2;", where 2 is the number of ptxas steps.
static std::string unitsOf(const DryRun &Run) {
  std::string Text;
  for (const NvccUnit &Unit : Run.Units) {
    Text += sys::path::filename(Unit.Source).str() + ":";
    for (const NvccDeviceCompile &Device : Unit.Devices)
      Text += " " + Device.target() + "/" +
              std::to_string(Device.Assemblers.size());
    Text += ";";
  }
  return Text;
}

static long countSteps(const DryRun &Run, NvccStep::Kind Action) {
  return count_if(Run.Steps,
                  [&](const NvccStep &Tool) { return Tool.Action == Action; });
}

TEST(NvccDryRun, FindsEachTarget) {
  for (const char *Name : {"12.9-targets", "13.0-targets"}) {
    const DryRun Run = cantFail(DryRun::parse(recorded(Name)));
    EXPECT_EQ(unitsOf(Run), "a.cu: sm_80/2 sm_90/1;") << Name;
    EXPECT_THAT(Run.toolkit(), testing::StartsWith("/cuda"));
    EXPECT_EQ(countSteps(Run, NvccStep::Dependencies), 1);
    for (const NvccStep &Tool : Run.Steps) {
      EXPECT_FALSE(StringRef(Tool.Line).contains("_stdout")) << Tool.Line;
      EXPECT_EQ(Tool.Action == NvccStep::Dependencies, Tool.output() == "a.d");
    }
  }
}

TEST(NvccDryRun, TellsCudaFilesFromOthersAndFromLinks) {
  for (const char *Name : {"12.9-link", "13.0-link"}) {
    const DryRun Run = cantFail(DryRun::parse(recorded(Name)));
    EXPECT_EQ(unitsOf(Run), "a b.cu: sm_90/1;") << Name;
    EXPECT_TRUE(Run.Units[0].Devices[0].isRelocatable());
    EXPECT_EQ(countSteps(Run, NvccStep::HostCompile), 2);
    EXPECT_EQ(count_if(Run.Steps,
                       [&](const NvccStep &Tool) {
                         return Tool.Action == NvccStep::HostCompile &&
                                Run.unitOf(Tool);
                       }),
              1);
    EXPECT_EQ(countSteps(Run, NvccStep::LinkStub), 1);
    EXPECT_EQ(countSteps(Run, NvccStep::Link), 1);
  }
}

TEST(NvccDryRun, AnUnknownShapeIsAnError) {
  const std::string Usual = recorded("13.0-link");
  for (const StringRef Known : {"/cicc", "--stub_file_name", " -E "}) {
    std::string Text;
    for (const StringRef Part : split(Usual, Known))
      Text += Part.str() + "-new ";
    EXPECT_THAT(toString(DryRun::parse(Text).takeError()),
                HasSubstr("this nvcc is not supported"))
        << Known.str();
  }
  EXPECT_THAT(toString(extendStub("int x;", {}).takeError()),
              HasSubstr("this nvcc is not supported"));
}

TEST(NvccOptions, TheProgramIsNvccsOwnOutput) {
  EXPECT_EQ(
      cantFail(programOfNvcc({"nvcc", "-o=app", "-Xptxas", "-c"}, "cover")),
      "app");
  EXPECT_THAT(toString(programOfNvcc({"nvcc", "-dc"}, "cover").takeError()),
              HasSubstr("remove -dc"));
}

TEST(NvccNames, LoseTheIdOfTheirFile) {
  EXPECT_EQ(stableName("_ZN8__main__4blurB3v12B8cw51cXTLE5ArrayIfLi1EE"),
            "_ZN8__main__4blurE5ArrayIfLi1EE");
  EXPECT_EQ(stableName("_Z4blurB2v2Pf"), "_Z4blurB2v2Pf");
  EXPECT_EQ(stableName("__nv_static_21__1751c1ad_4_a_cu_main__Z1sPfi"),
            "_Z1sPfi");
  EXPECT_EQ(stableName("_ZN36_GLOBAL__N__fa9e688b_8_state_cu_main3mixEPfi"),
            "_ZN12_GLOBAL__N_13mixEPfi");
  EXPECT_EQ(stableName("_ZN2v236_GLOBAL__N__fa9e688b_8_state_cu_main1kEv"),
            "_ZN2v212_GLOBAL__N_11kEv");
}
