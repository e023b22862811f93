// ptxas 13.0 computes neg.s16 and abs.s16 in 32 bits, and assumes that the
// result is already sign-extended. So -32768 becomes +32768 for the next signed
// instruction. LLVM narrows nvcc's 32-bit instructions to these two, also in
// its back end, so they are widened again after it.

#include "codegen/ShortSigns.h"

#include "ptx/Operation.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace warpheat::codegen {

std::string changeSignsIn32Bits(StringRef Ptx) {
  std::string Rewritten;
  raw_string_ostream Out(Rewritten);
  for (const StringRef Line : split(Ptx, '\n')) {
    if (!Line.starts_with("\tneg.s16") && !Line.starts_with("\tabs.s16")) {
      Out << Line << '\n';
      continue;
    }
    const ptx::Fragment Code(Line);
    const auto Short = ptx::Operation::of(Code.statements().front());
    Out << formatv("\t{{ .reg .b32 wide; cvt.s32.s16 wide, {0}; {1}.s32 wide, "
                   "wide; cvt.u16.u32 {2}, wide; }\n",
                   Short.Operands[1], Short.Opcode, Short.Operands[0]);
  }
  return Rewritten;
}

} // namespace warpheat::codegen
