// An NVVM intrinsic is one PTX instruction, or a few, under another name. So it
// is spelled as PTX here, and each instruction's meaning is written down once.

#include "cpu/ptx/Matrix.h"
#include "cpu/ptx/Nvptx.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace warpheat::cpu {

/// Maps the name after "llvm.nvvm." to PTX. In the PTX, \1 stands for a group
/// of the regex, <> for the result's type, and * for all the operands in order.
static constexpr std::pair<StringLiteral, StringLiteral> Spellings[] = {
    {R"(read\.ptx\.sreg\.(.*))", R"(mov.b64 $0, %\1)"},
    {"exit", "exit"},
    {"activemask", "activemask.b32 *"},
    {"nanosleep", "nanosleep.u32 *"},
    {R"(((membar|fence|griddepcontrol)\..*))", R"(\1)"},
    {R"(isspacep\.(shared|local|global)(\.cluster)?)", R"(isspacep.\1 *)"},

    {R"(bar\.warp\.sync)", "bar.warp.sync *"},
    {R"(barrier\.cta\.(sync|arrive|red\.[a-z]+)(\.aligned)?\.(all|count))",
     R"(barrier.\1 *)"},
    {R"(shfl\.sync\.([a-z]+)\.[if]32)", R"(shfl.sync.\1 $0, $2, $3, $4, $1)"},
    {R"(shfl\.sync\.([a-z]+)\.[if]32p)",
     R"(shfl.sync.\1 $0|$1, $3, $4, $5, $2)"},
    {R"(shfl\.([a-z]+)\.[if]32)", R"(shfl.\1 *)"},
    {R"(vote\.([a-z]+)\.sync)", R"(vote.sync.\1.b32 $0, $2, $1)"},
    {R"(vote\.([a-z]+))", R"(vote.\1.b32 *)"},
    {R"(match\.any\.sync\.i(..))", R"(match.any.sync.b\1 $0, $2, $1)"},
    {R"(match\.all\.sync\.i(..)p)", R"(match.all.sync.b\1 $0|$1, $3, $2)"},
    {R"(redux\.sync\.u(min|max))", R"(redux.sync.\1.u32 *)"},
    {R"(redux\.sync\.(add|min|max|and|or|xor))", R"(redux.sync.\1.s32 *)"},
    {R"(elect\.sync)", "elect.sync $0|$1, $2"},

    {R"(atomic\.(add|and|or|xor|exch|cas|inc|dec|min|max)\.gen\..*)",
     R"(atom.\1.<> *)"},
    {R"(cp\.async\.(c[ag])\.shared\.global\.([0-9]+))",
     R"(cp.async.\1.shared.global $0, $1, \2)"},
    {R"(cp\.async\.(commit|wait)\.(group|all))", R"(cp.async.\1_\2)"},

    {R"(mulhi\.(s|i|ll))", "mul.hi.<> *"},
    {R"(mulhi\.ui)", "mul.hi.u32 *"},
    {R"(mulhi\.ull)", "mul.hi.u64 *"},
    {R"(mul24\.i)", "mul24.lo.s32 *"},
    {R"(mul24\.ui)", "mul24.lo.u32 *"},
    {R"(sad\.i)", "sad.s32 *"},
    {R"(sad\.ui)", "sad.u32 *"},
    {"prmt", "prmt.b32 *"},
    {"fns", "fns.b32 *"},
    {R"(bmsk\.(wrap|clamp))", R"(bmsk.\1.b32 *)"},
    {R"(fsh([lr])\.clamp\.i32)", R"(shf.\1.clamp.b32 $0, $2, $1, $3)"},

    {R"((add|mul|div|fma|rcp|sqrt|rsqrt|ex2|lg2|sin|cos))"
     R"(((\.(r[nzmp]|approx|full|ftz|sat|relu))*)(\.[a-z0-9]+)?)",
     R"(\1\2.<> *)"},
    {R"(f?(abs|min|max|neg)(\.ftz)?\.[a-z0-9]+)", R"(\1\2.<> *)"},
    {R"(floor(\.ftz)?\.[fd])", R"(cvt.rmi\1.<>.<> *)"},
    {R"(ceil(\.ftz)?\.[fd])", R"(cvt.rpi\1.<>.<> *)"},
    {R"(trunc(\.ftz)?\.[fd])", R"(cvt.rzi\1.<>.<> *)"},
    {R"(round(\.ftz)?\.[fd])", R"(cvt.rni\1.<>.<> *)"},
    {R"(saturate(\.ftz)?\.[fd])", R"(cvt.sat\1.<>.<> *)"},
    {R"(d2i\.lo)", "mov.b64 {$0, _}, $1"},
    {R"(d2i\.hi)", "mov.b64 {_, $0}, $1"},
    {R"(lohi\.i2d)", "mov.b64 $0, {$1, $2}"},
    {R"(ff?2(b?f16(x2)?)((\.(r[nz]|relu))*))", R"(cvt\3.\1.f32 *)"},
    {R"(f2tf32(\..*))", R"(cvt\1.tf32.f32 *)"},
};

static std::string typeName(const Type *Ty) {
  if (Ty->isVectorTy())
    return typeName(Ty->getScalarType()) + "x2";
  if (Ty->isBFloatTy())
    return "bf16";
  return (Ty->isIntegerTy() ? "s" : "f") + utostr(Ty->getScalarSizeInBits());
}

/// Returns the PTX for a conversion such as "d2ull.rz", or "" for other names.
static std::string spellConversion(StringRef Name) {
  static const Regex Form(R"(^([a-z]+)2([a-z]+)(\.r[nzmp])(\.ftz)?$)");
  auto Named = [](StringRef Short) {
    return StringSwitch<StringRef>(Short)
        .Case("h", "f16")
        .Case("f", "f32")
        .Case("d", "f64")
        .Case("i", "s32")
        .Case("ui", "u32")
        .Case("ll", "s64")
        .Case("ull", "u64")
        .Default(Short);
  };
  SmallVector<StringRef> Parts;
  if (!Form.match(Name, &Parts))
    return "";
  const StringRef To = Named(Parts[2]);
  return ("cvt" + Parts[3] + (To.starts_with("f") ? "" : "i") + Parts[4] + "." +
          To + "." + Named(Parts[1]) + " *")
      .str();
}

static std::string spell(StringRef Name) {
  static const std::vector<Regex> Patterns = [] {
    std::vector<Regex> Compiled;
    for (const auto &[Pattern, Ptx] : Spellings)
      Compiled.emplace_back(("^" + Pattern + "$").str());
    return Compiled;
  }();
  for (const auto &[Pattern, Spelling] : zip(Patterns, Spellings))
    if (Pattern.match(Name))
      return Pattern.sub(Spelling.second, Name);
  return spellConversion(Name);
}

std::string ptxForIntrinsic(const Function &Intrinsic) {
  if (std::string Text = ptx::ptxForMatrixIntrinsic(Intrinsic); !Text.empty())
    return Text;
  const Type *Result = Intrinsic.getReturnType();
  SmallVector<std::string> Operands;
  for (size_t I = 0; I < Intrinsic.arg_size() + !Result->isVoidTy(); ++I)
    Operands.push_back("$" + utostr(I));
  const std::string Template =
      spell(Intrinsic.getName().split("llvm.nvvm.").second);
  return join(split(join(split(Template, "<>"), typeName(Result)), "*"),
              join(Operands, ", "));
}

} // namespace warpheat::cpu
