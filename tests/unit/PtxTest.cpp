#include "ptx/Effects.h"
#include "ptx/Graft.h"
#include "ptx/LambdaLine.h"
#include "ptx/Numbers.h"

#include <gmock/gmock.h>

using namespace warpheat::ptx;
using llvm::cantFail;
using testing::ElementsAre;
using testing::HasSubstr;
using warpheat::Reach;

static constexpr char Start[] =
    ".version 8.7\n.target sm_90a\n.address_size 64\n";

static Module parsed(const std::string &Text) {
  return cantFail(Module::parse(Start + Text));
}

static std::string errorOf(const std::string &Text) {
  return toString(Module::parse(Start + Text).takeError());
}

TEST(PtxReader, PassesThroughWhatItDoesNotKnow) {
  const std::string Text = "/* } */ .novelty 7;\n.entry k() { // {\n"
                           "  @!%p1 future.op.x4 {%r1, %r2}, [%rd1+4];\n}\n";
  const Module Ptx = parsed(Text);
  EXPECT_EQ(Edits(Ptx).apply(), Start + Text);
  EXPECT_EQ(Ptx.Version, 87U);
  EXPECT_EQ(Ptx.Target, 90U);
  const Statement &Inst = Ptx.find("k")->Body[1];
  EXPECT_TRUE(Inst.is("future") && Inst.GuardNegated);
  EXPECT_EQ(Inst.Guard, "%p1");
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

TEST(PtxReader, NamesTheLineOfAnError) {
  EXPECT_THAT(errorOf("\n.global .u32 a"), HasSubstr("line 5 of the PTX"));
  EXPECT_THAT(errorOf(".entry k() " + std::string(MaxNesting + 1, '{')),
              HasSubstr("more than 256 braces"));
}

TEST(PtxReader, TakesAnInstructionApart) {
  const Fragment Code("@!p tex.2d .v4.f32 {a, b}, [t, {x, y}] // ;");
  ASSERT_EQ(Code.statements().size(), 1U);
  const Operation Parts = Operation::of(Code.statements()[0]);
  EXPECT_EQ(Parts.name(), "tex.2d.v4.f32");
  EXPECT_THAT(Parts.Operands, ElementsAre("{a, b}", "[t, {x, y}]"));
}

TEST(PtxNumbers, FollowThePrecedenceAndSignsOfC) {
  EXPECT_EQ(integerIn("+ 4*16 + -8"), 56U);
  EXPECT_EQ(integerIn("(1 << 4 | 010) ^ 0b1"), 16U + 8 + 1);
  EXPECT_EQ(integerIn("-8 >> 1"), -uint64_t{4});
  EXPECT_EQ(integerIn("-8U >> 61"), 7U);
  for (const char *Bad : {"", "1 / 0", "(1", "1 2", "%r1", "0f3F800000"})
    EXPECT_EQ(integerIn(Bad), std::nullopt) << Bad;
}

TEST(PtxEffects, DependOnTheModifiers) {
  auto EffectsOf = effectsOfInlinePtx;
  EXPECT_TRUE(
      EffectsOf("{ .reg .b32 t; add.s32 t, $1, 1; mov.b32 $0, t; }").isPure());
  EXPECT_EQ(EffectsOf("ld.global.cs.u32 $0, [$1];").Memory,
            MemoryUse::ReadsAddress);
  EXPECT_EQ(EffectsOf("ld.global.cs.u32 $0, [$1];").Concerns, Reach::Thread);
  EXPECT_EQ(EffectsOf("ld.acquire.gpu.u32 $0, [$1];").Concerns,
            Reach::Anything);
  EXPECT_EQ(EffectsOf("bar.warp.sync -1;").Concerns, Reach::Warp);
  EXPECT_EQ(EffectsOf("bar.sync 0;").Concerns, Reach::Block);
  EXPECT_TRUE(EffectsOf("@p exit;").EndsThread);
  EXPECT_TRUE(EffectsOf("rsqrt.approx.f32 $0, $1;").IsApproximate);
}

TEST(PtxEffects, AreTheWorstForWhatSharesState) {
  for (const char *Text :
       {"", "future.op $0;", "mov.u32 $0, %smid;", "add.cc.u32 $0, $1, $2;",
        "{ .reg .pred p;", "}", ".reg .b32 t;", "again: bra again;"})
    EXPECT_EQ(effectsOfInlinePtx(Text).Concerns, Reach::Anything) << Text;
  EXPECT_TRUE(effectsOfInlinePtx("again: bra again;").DeclaresNames);
  EXPECT_FALSE(effectsOfInlinePtx("{ L${:uid}: bra L${:uid}; }").DeclaresNames);
}

TEST(Graft, AddsOnlyWhatTheOriginalLacks) {
  const std::string Original = ".global .u32 g;\n.func f() { ret; }\n";
  const Module Addition =
      parsed(".extern .global .u32 g;\n.extern .func f();\n"
             ".extern .shared .b8 dynamic[];\n"
             ".entry v() { st.global.u32 [g], 1; call f; call copy; }\n"
             ".func copy() { ret; }\n");
  const std::string Both = graft(parsed(Original), {&Addition, &Addition});
  EXPECT_EQ(Both,
            Start + Original +
                "\n.func copy() ;\n.extern .shared .b8 dynamic[];\n"
                ".entry v() { st.global.u32 [g], 1; call f; call copy; }\n"
                ".func copy() { ret; }\n");
}

/// each<step(int)::'lambda0'(int)>, and the call operator of that lambda.
static const std::string LambdaKernel = "_Z4eachIZ4stepiEUliE0_EvT_";
static const std::string Lambda = "_ZZ4stepiENKUliE0_clEi";

static unsigned lineWith(const std::string &Body,
                         const std::string &Before = "") {
  const Module Ptx =
      parsed(Before + ".entry " + LambdaKernel + "() {\n" + Body + "ret;\n}\n");
  return lambdaLine(Ptx, *Ptx.find(LambdaKernel));
}

static std::string inlined(const std::string &Function, unsigned Line) {
  return ".loc 1 " + std::to_string(Line) + " 5, function_name " + Function +
         ", inlined_at 2 4 5\n";
}

TEST(PtxLambdas, TheLineIsTheFirstOfTheKernelsOwnLambda) {
  const std::string Helper = "_ZZ4stepiENKUliE_clEi";
  EXPECT_EQ(lineWith(".loc 2 3 1\n" + inlined(Lambda, 42) + inlined(Lambda, 0) +
                     inlined(Helper, 30) + inlined(Lambda, 41)),
            41U);
  EXPECT_EQ(lineWith(".loc 2 3 1\n" + inlined(Helper, 30)), 0U);
  EXPECT_EQ(lineWith(""), 0U);
}

TEST(PtxLambdas, ALambdaThatIsCalledIsFoundToo) {
  EXPECT_EQ(lineWith(".loc 2 3 1\ncall " + Lambda + ";\n",
                     ".func " + Lambda + "() {\n.loc 1 40 0\nret;\n}\n"),
            40U);
}
