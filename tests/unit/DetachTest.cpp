#include "ptx/Detach.h"

#include <gmock/gmock.h>

using namespace warpheat::ptx;
using llvm::cantFail;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

/// Detaches a variant with \p Body. On failure, the result's text is the error.
static Detached detached(const std::string &Original, const std::string &Body,
                         const std::string &BesideVariant = "") {
  llvm::Expected<Detached> Result = detach(
      cantFail(Module::parse(
          ".version 8.0\n.target sm_90a, debug\n.address_size 64\n" +
          Original)),
      cantFail(Module::parse(".version 8.7\n.target sm_90\n" + BesideVariant +
                             ".entry v() { .reg .b64 %rd<4>; " + Body + "}")));
  return Result ? *Result : Detached{.Text = toString(Result.takeError())};
}

TEST(Detach, TakesTheOriginalTargetAndTheNewerVersion) {
  const Detached Result = detached(".entry k() {}", ".loc 1 2 3\n ret;");
  EXPECT_THAT(Result.Text, StartsWith(".version 8.7\n.target sm_90a\n"));
  for (const char *Absent : {".loc", ".entry k", "__warpheat_addresses"})
    EXPECT_THAT(Result.Text, Not(HasSubstr(Absent)));
}

TEST(Detach, LoadsTheAddressesOfGlobalVariables) {
  const Detached Result = detached(
      ".global .u32 unused; .global .u32 a[4];"
      ".global .attribute(.managed) .u32 b;",
      "@!%p st.global.u32 [b], 1; mov.u64 %rd1, a+8; ld.u32 %r, [b+4];",
      ".extern .global .u32 a[4];");
  EXPECT_THAT(Result.Globals, ElementsAre("b", "a"));
  EXPECT_THAT(Result.Text, HasSubstr(".u64 __warpheat_addresses[2];"));
  EXPECT_THAT(Result.Text, Not(HasSubstr(".global .")));
  EXPECT_THAT(Result.Text, HasSubstr("[__warpheat_addresses+0]; @!%p "
                                     "st.global.u32 [%warpheat_address0], 1;"));
  EXPECT_THAT(Result.Text,
              HasSubstr("[__warpheat_addresses+8]; add.s64 %warpheat_address1, "
                        "%warpheat_address1, 0+8; mov.u64 %rd1, "
                        "%warpheat_address1; }"));
  EXPECT_THAT(Result.Text, HasSubstr("%r, [%warpheat_address1+4]; }"));
}

TEST(Detach, LeavesLocalNamesThatHideAVariable) {
  const std::string Original = ".global .u32 t; .global .u32 t1; "
                               ".global .u32 t2; .global .u32 done;";
  EXPECT_THAT(detached(Original, "{ .reg .u64 s, t; mov.u64 t, 0; }"
                                 "{ .reg .u64 t<2>; mov.u64 t1, t2; }"
                                 "bra done; done: mov.u64 %rd1, t;")
                  .Globals,
              ElementsAre("t2", "t"));
}

TEST(Detach, CopiesWhatNeedNotBeShared) {
  const Detached Result =
      detached(".const .u32 c = 7; .global .b8 $str$1[2] = {65};"
               ".extern .shared .b8 s[];",
               "ld.const.u32 %r, [c]; mov.u64 %rd1, $str$1; mov.u64 %rd2, s;"
               "mov.u64 %rd3, mine;",
               ".global .u32 mine = 3;");
  EXPECT_THAT(Result.Constants, ElementsAre("c"));
  EXPECT_THAT(Result.Globals, IsEmpty());
  for (const char *Copy : {".visible .const .u32 c = 7;", "$str$1[2] = {65};",
                           ".extern .shared .b8 s[];", "mine = 3;"})
    EXPECT_THAT(Result.Text, HasSubstr(Copy));
}

TEST(Detach, FollowsCallsIntoTheOriginal) {
  const Detached Result =
      detached(".global .u32 a; .extern .func free(); .func other();"
               ".func f() { st.u32 [a], 1; call f; call free; }"
               ".alias other, f;",
               "call other;", ".func other() { trap; }");
  EXPECT_THAT(Result.Globals, ElementsAre("a"));
  EXPECT_THAT(Result.Text, HasSubstr(".func f();\n.extern .func free();\n"));
  EXPECT_THAT(Result.Text, Not(HasSubstr("other")));
}

TEST(Detach, DeclinesWhatWouldMeanSomethingElse) {
  const std::string Original =
      ".func f() {} .entry k() {} .extern .func g(); .global .u32 a[2];"
      ".const .u64 p = generic(a); .const .u32 c; .const .u32 d, e;"
      ".global .texref t; .extern .global .u32 x;";
  const std::pair<const char *, const char *> Cases[] = {
      {"call %rd1, (), proto;", "it calls through a pointer"},
      {"mov.u64 %rd1, f;", "it takes the address of f"},
      {"mov.u64 %rd1, k;", "it takes the address of k"},
      {"call g;", "it uses g, which its module does not define"},
      {"ld.u32 %r, [x];", "it uses x, which its module does not define"},
      {"ld.const.u64 %rd1, [p];", "it uses p, whose initial value holds"},
      {"ld.const.u32 %r, [d];", "it uses d, which is declared together"},
      {"cvta.const.u64 %rd1, c;", "it takes a pointer to a __constant__"},
      {"cvta.to.const.u64 %rd1, %rd2;", "it may be given a pointer"},
      {"mov.u64 %rd1, t;", "it uses the texture or surface reference t"},
      {"mov.u64 %rd1, a[1];", "it uses the address of a in a way"},
      {"mov.u32 %r, a;", "it uses the address of a in a way"},
      {".global .u32 calls;", "it declares a static variable"}};
  for (const auto &[Body, Reason] : Cases)
    EXPECT_THAT(detached(Original, Body).Text, StartsWith(Reason));
}
