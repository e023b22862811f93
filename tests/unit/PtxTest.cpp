#include "ptx/Graft.h"

#include <gmock/gmock.h>

using namespace warpheat::ptx;
using llvm::cantFail;
using testing::HasSubstr;
using testing::Not;

static constexpr char Start[] =
    ".version 8.7\n.target sm_90a\n.address_size 64\n";

static Module parsed(const std::string &Text) {
  return cantFail(Module::parse(Start + Text));
}

static std::string faultOf(const std::string &Text) {
  return toString(Module::parse(Start + Text).takeError());
}

TEST(PtxReader, PassesThroughWhatItDoesNotKnow) {
  const std::string Text = "/* } */ .novelty 7;\n.entry k() { // {\n"
                           "  @!%p1 future.op.x4 {%r1, %r2}, [%rd1+4];\n}\n";
  const Module Ptx = parsed(Text);
  EXPECT_EQ(Edits(Ptx).apply(), Start + Text);
  EXPECT_EQ(Ptx.Version, 87U);
  EXPECT_EQ(Ptx.Target, 90U);
  const Statement &Step = Ptx.find("k")->Body[1];
  EXPECT_TRUE(Step.is("future") && Step.GuardNegated);
  EXPECT_EQ(Step.Guard, "%p1");
}

TEST(PtxReader, KnowsTheSizesOfDeclarations) {
  const Module Ptx = parsed(".visible .global .align 16 .v2 .f32 a[3] = {1};\n"
                            ".entry k(.param .u64 .ptr .align 1 p) {}\n");
  EXPECT_EQ(Ptx.find("a")->Bytes, 2U * 4 * 3);
  EXPECT_EQ(Ptx.find("a")->Alignment, 16U);
  EXPECT_EQ(Ptx.find("k")->Parameters[0].Alignment, 8U);
}

TEST(PtxReader, ReadsEscapedFileNames) {
  EXPECT_EQ(parsed(R"(.file 3 "/a b//\303\251\".cu")").Files.at(3),
            "/a b//é\".cu");
}

TEST(PtxReader, NamesTheLineOfAFault) {
  EXPECT_THAT(faultOf("\n.global .u32 a"), HasSubstr("line 5 of the PTX"));
  EXPECT_THAT(faultOf(".entry k() " + std::string(MaxNesting + 1, '{')),
              HasSubstr("more than 256 braces"));
}

static std::string refusalOf(const std::string &Stock,
                             const std::string &Donor) {
  const Module Into = parsed(Stock);
  const Module From = parsed(Donor);
  return Graft(Into, From).add("v");
}

TEST(Graft, SharesVariablesAndCopiesTheRest) {
  const std::string Own = ".global .u32 g;\n.func f() { ret; }\n";
  const Module Stock = parsed(Own);
  const Module Donor = parsed(".extern .global .u32 g;\n.const .u32 c = 1;\n"
                              ".visible .func f() { ld.const.u32 %r, [c]; }\n"
                              ".func unused() { ret; }\n"
                              ".entry v() { st.global.u32 [g], 1; call f; }\n");
  Graft Grown(Stock, Donor);
  ASSERT_EQ(Grown.add("v"), "");
  const Module Both = cantFail(Module::parse(Grown.ptx()));
  EXPECT_TRUE(Both.source().starts_with(Start + Own));
  EXPECT_THAT(Both.source().str(), Not(HasSubstr("unused")));
  EXPECT_EQ(Both.find("g")->Linkage, "");
  EXPECT_EQ(Both.find("f$graft")->Linkage, "");
  EXPECT_THAT(Both.find("f$graft")->Text.str(), HasSubstr("[c$graft]"));
  EXPECT_THAT(Both.find("v")->Text.str(), HasSubstr("[g], 1; call f$graft;"));
}

TEST(Graft, RefusesAVariableThatDiffers) {
  const std::string Donor =
      ".extern .global .align 8 .b8 g[8];\n.entry v() { ld.u32 %r, [g]; }";
  EXPECT_EQ(refusalOf(".global .u64 g;", Donor), "");
  EXPECT_THAT(refusalOf("", Donor), HasSubstr("does not have"));
  for (const char *Stock :
       {".global .u64 g[2];", ".const .u64 g;", ".global .u32 g[2];"})
    EXPECT_THAT(refusalOf(Stock, Donor), HasSubstr("lay out g differently"));
}

TEST(Graft, RefusesWhatCouldTellCopiesApart) {
  EXPECT_THAT(refusalOf("", ".func f() {}\n.entry v() { mov.u64 %r, f; }"),
              HasSubstr("the address of f"));
  EXPECT_THAT(refusalOf("", ".func f() {}\n.global .u64 t[1] = {f};\n"
                            ".entry v() { mov.u64 %r, t; }"),
              HasSubstr("the address of f"));
  EXPECT_THAT(refusalOf("", ".entry v() { call %r, (), p; }"),
              HasSubstr("through a pointer"));
  EXPECT_THAT(refusalOf("", ".extern .func f();\n.entry v() { call f; }"),
              HasSubstr("in another file"));
}

TEST(Graft, RefusesAnApproximationOfItsOwn) {
  const std::string Root = "() { sqrt.approx.f32 %f, %f; }";
  EXPECT_EQ(refusalOf(".entry k" + Root, ".entry v" + Root), "");
  EXPECT_THAT(refusalOf("", ".entry v" + Root), HasSubstr("sqrt.approx.f32"));
}
