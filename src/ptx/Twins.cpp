// The twins of nvcc's kernel and of its variants; passes/variants/Twins.cpp
// says what they are for. They are made by editing the finished PTX. So the
// generic kernel's twin owes nothing to the lifter, whose faults it must show.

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
    const Symbol &Next = *Copied[I];
    const char *Rest = Next.Text.begin();
    auto Replace = [&](StringRef Old, StringRef New) {
      (Text += std::string_view(Rest, Old.begin())) += New;
      Rest = Old.end();
    };
    // No other file may see a callee's copy.
    if (!Next.Linkage.empty())
      Replace(Next.Linkage, I == 0 ? ".visible" : "");
    Replace(Next.Name, NameOf(&Next));
    for (const Statement &Call : Next.Body)
      if (const Symbol *Callee =
              Call.is("call") ? Original.find(Call.callee()) : nullptr;
          Callee && !Callee->Body.empty()) {
        Copied.insert(Callee);
        Replace(Call.callee(), NameOf(Callee));
      }
    Replace({Next.Text.end(), 0}, "\n");
  }
  return Text;
}

static bool mayBeFused(const Operation &Does) {
  return is_contained({"add", "sub", "mul"}, Does.Opcode) &&
         Does.hasAny(
             {"f16", "f16x2", "bf16", "bf16x2", "f32", "f32x2", "f64"}) &&
         !Does.hasAny({"rn", "rz", "rm", "rp"});
}

static bool isFloatSum(const Operation &Does) {
  return is_contained({"atom", "red"}, Does.Opcode) && Does.has("add") &&
         Does.hasAny({"f32", "f64"}) && !Does.hasAny({"v2", "v4"}) &&
         Does.Operands.size() == (Does.Opcode == "atom" ? 3 : 2);
}

/// The old value is dropped, since a kernel with exact sums uses none.
static std::string addAsIntegers(const Statement &Update,
                                 const Operation &Does) {
  const unsigned Width = Does.has("f32") ? 32 : 64;
  std::string Space;
  for (const StringRef Modifier : Does.Modifiers)
    if (Modifier == "global" || Modifier.starts_with("shared"))
      Space = ("." + Modifier).str();
  const ArrayRef Operands = ArrayRef(Does.Operands).take_back(2);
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
    for (const Statement &Next : Function.Body) {
      if (Next.What != Statement::Instruction)
        continue;
      const Operation Does = Operation::of(Next);
      if (mayBeFused(Does))
        Changes.insert(Does.Opcode.end(), ".rn");
      else if (ExactSums && isFloatSum(Does))
        Changes.replace(Next.Text, addAsIntegers(Next, Does));
    }
  return std::move(Changes).apply();
}

} // namespace warpheat::ptx
