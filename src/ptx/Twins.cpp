// The twins of nvcc's kernel and of its variants; passes/variants/Twins.cpp
// explains what they are for. They are made by editing the finished PTX, so the
// generic kernel's twin does not depend on the lifter, whose bugs it must
// reveal.

#include "ptx/Twins.h"

#include "ptx/Operation.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace warpheat::ptx {

std::string copyKernel(const Module &Original, const Symbol &Kernel,
                       StringRef Name) {
  SetVector<const Symbol *> Copied;
  Copied.insert(&Kernel);
  auto NameOf = [&](const Symbol *Function) {
    return Function == &Kernel ? Name.str()
                               : (Name + "$" + Function->Name).str();
  };
  std::string Text;
  for (size_t I = 0; I < Copied.size(); ++I) {
    const Symbol &Source = *Copied[I];
    const char *Rest = Source.Text.begin();
    auto Replace = [&](StringRef Old, StringRef New) {
      (Text += std::string_view(Rest, Old.begin())) += New;
      Rest = Old.end();
    };
    // No other file may see a callee's copy.
    if (!Source.Linkage.empty())
      Replace(Source.Linkage, I == 0 ? ".visible" : "");
    Replace(Source.Name, NameOf(&Source));
    for (const Statement &Call : Source.Body)
      if (const Symbol *Callee =
              Call.is("call") ? Original.find(Call.callee()) : nullptr;
          Callee && !Callee->Body.empty()) {
        Copied.insert(Callee);
        Replace(Call.callee(), NameOf(Callee));
      }
    Replace({Source.Text.end(), 0}, "\n");
  }
  return Text;
}

static bool mayBeFused(const Operation &Op) {
  return is_contained({"add", "sub", "mul"}, Op.Opcode) &&
         Op.hasAny({"f16", "f16x2", "bf16", "bf16x2", "f32", "f32x2", "f64"}) &&
         !Op.hasAny({"rn", "rz", "rm", "rp"});
}

static bool isFloatSum(const Operation &Op) {
  return is_contained({"atom", "red"}, Op.Opcode) && Op.has("add") &&
         Op.hasAny({"f32", "f64"}) && !Op.hasAny({"v2", "v4"}) &&
         Op.Operands.size() == (Op.Opcode == "atom" ? 3 : 2);
}

/// The atomic's result is dropped, since a kernel with exact sums never uses
/// it.
static std::string addAsIntegers(const Statement &Update, const Operation &Op) {
  const unsigned Width = Op.has("f32") ? 32 : 64;
  std::string Space;
  for (const StringRef Modifier : Op.Modifiers)
    if (Modifier == "global" || Modifier.starts_with("shared"))
      Space = ("." + Modifier).str();
  const ArrayRef Operands = ArrayRef(Op.Operands).take_back(2);
  return formatv(
      "{{ .reg .b{0} term, high; mov.b{0} term, {1}; "
      "shr.b{0} high, term, {5}; xor.b{0} term, term, high; "
      "mul.lo.u{0} term, term, 0x1e3779b1; or.b{0} term, term, 1; "
      "{2} red{3}.add.u{0} {4}, term; }",
      Width, Operands[1],
      StringRef(Update.Text.begin(), Update.Name.begin() - Update.Text.begin()),
      Space, Operands[0], Width / 2);
}

std::string fixRounding(const Module &Twins, bool ExactSums) {
  Edits Changes(Twins);
  for (const Symbol &Function : Twins.symbols())
    for (const Statement &Statement : Function.Body) {
      if (Statement.Kind != Statement::Instruction)
        continue;
      const Operation Op = Operation::of(Statement);
      if (mayBeFused(Op))
        Changes.insert(Op.Opcode.end(), ".rn");
      else if (ExactSums && isFloatSum(Op))
        Changes.replace(Statement.Text, addAsIntegers(Statement, Op));
    }
  return std::move(Changes).apply();
}

} // namespace warpheat::ptx
