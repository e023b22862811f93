#include "ptx/Fingerprint.h"

#include "llvm/ADT/StringExtras.h"

#include <gmock/gmock.h>

using namespace warpheat::ptx;

using Changes = std::initializer_list<std::pair<const char *, const char *>>;

static constexpr char Example[] = R"(.version 8.7
.target sm_90
.extern .func malloc();
.global .b8 $str$2[2] = {65};
.global .u32 target = 5;
.global .u64 pointer = generic(target);
.global .u32 _ZN33_INTERNAL_202426c5_4_a_cu_counter1nE;
.func f() { ld.u64 %rd1, [pointer]; call f; call malloc; }
.entry unrelated() { exit; }
.entry k(.param .u32 k_param_0) .maxntid 64 {
  .local .b8 __local_depot3[8];
  .reg .b64 %rd<3>;
  .reg .pred p, add;
$L__BB3_1:
  mov.u64 %rd1, $str$2;
$L__BB3_2:
  add.u64 %rd2, %rd1, -1;
  st.u32 [_ZN33_INTERNAL_202426c5_4_a_cu_counter1nE], 0;
  @p bra $L__BB3_1;
  @!p bra $L__BB3_2;
prototype_4: .callprototype _ ();
  call %rd1, (), prototype_4;
  call f;
})";

/// Returns the fingerprint of k after each \p Old has been replaced.
static std::string hashWith(llvm::StringRef Old, llvm::StringRef New) {
  const Module Ptx =
      llvm::cantFail(Module::parse(llvm::join(llvm::split(Example, Old), New)));
  return fingerprint(Ptx, *Ptx.find("k"));
}

TEST(Fingerprint, IgnoresPositionsPathsAndOtherKernels) {
  const std::string Plain = hashWith("k", "k");
  EXPECT_THAT(Plain, testing::MatchesRegex("[0-9a-f]{16}"));
  for (const auto &[Old, New] :
       Changes{{"BB3", "BB12"},
               {"depot3", "depot0"},
               {"$str$2", "$str"},
               {"prototype_4", "prototype_0"},
               {"202426c5_4_a_cu", "0badf00d_4_b_cu"},
               {"exit;", "trap;"},
               {", ", " ,\t"},
               {"  call f;", ".loc 1 2 3\n$L__tmp1: call f; // callseq 7"}})
    EXPECT_EQ(hashWith(Old, New), Plain) << New;
}

TEST(Fingerprint, ChangesWithAllThatTheKernelReaches) {
  const std::string Plain = hashWith("k", "k");
  for (const auto &[Old, New] : Changes{{".u32 k_param", ".u64 k_param"},
                                        {"maxntid 64", "maxntid 32"},
                                        {"[8]", "[16]"},
                                        {"-1", "1"},
                                        {"add", "sub"},
                                        {"@!p", "@p"},
                                        {"bra $L__BB3_1", "bra $L__BB3_2"},
                                        {"{65}", "{66}"},
                                        {"= 5", "= 6"},
                                        {"pointer", "another"},
                                        {"malloc", "free"},
                                        {"ld.u64", "ld.volatile.u64"}})
    EXPECT_NE(hashWith(Old, New), Plain) << New;
}
