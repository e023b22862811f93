// A grafted kernel brings its own copy of each function, constant and piece of
// shared memory, so that the stock's kernels are assembled as they were. That
// is only right while nobody can tell two copies apart. So a kernel is refused
// if it takes or calls a function's address, or calls code of another file.

#include "ptx/Graft.h"

#include "support/Messages.h"

using namespace llvm;

namespace warpheat::ptx {

static constexpr StringLiteral CopySuffix = "$graft";

bool haveSameParameters(const Symbol &One, const Symbol &Other) {
  return std::ranges::equal(One.Parameters, Other.Parameters,
                            [](const Declaration &A, const Declaration &B) {
                              return A.Bytes == B.Bytes &&
                                     A.Alignment == B.Alignment;
                            });
}

/// Flags change only these. Those for doubles are first guesses within exact
/// library functions.
static bool isApproximation(const Statement &Step) {
  return Step.What == Statement::Instruction && Step.Name.ends_with(".f32") &&
         (Step.Name.contains(".approx") || Step.Name.starts_with("div.full"));
}

static bool isSystemCall(StringRef Name) {
  return is_contained({"vprintf", "malloc", "free", "__assertfail"}, Name);
}

Graft::Graft(const Module &Stock, const Module &Donor)
    : Stock(Stock), Donor(Donor) {
  for (const Symbol &Function : Stock.symbols())
    for (const Statement &Step : Function.Body)
      if (isApproximation(Step))
        Approximations.insert(Step.Name);
}

/// All of a kernel's dynamic shared memory is at one place, by any name.
static bool isCopied(const Symbol &Own) {
  return Own.Linkage != ".extern" || Own.Space == ".shared";
}

std::string Graft::checkShared(const Symbol &Declared) const {
  const std::string Name = readableName(Declared.Name);
  if (Declared.isFunction())
    return isSystemCall(Declared.Name)
               ? ""
               : "it calls " + Name + ", which is in another file";
  // Compilers number these differently, and may keep their values elsewhere.
  if (Declared.Name.starts_with("_ZZ"))
    return "it uses " + Name + ", a function's static variable";
  const Symbol *Defined = Stock.find(Declared.Name);
  if (!Defined)
    return "it uses " + Name + ", which the other compiler does not have";
  const bool SizesDiffer = Defined->Bytes != Declared.Bytes &&
                           Defined->Bytes != 0 && Declared.Bytes != 0;
  if (Defined->Space != Declared.Space || SizesDiffer ||
      Defined->Alignment < Declared.Alignment)
    return "the compilers lay out " + Name + " differently";
  return "";
}

std::string Graft::follow(StringRef Text, StringRef Callee,
                          Symbols &Needed) const {
  for (const StringRef Word : wordsOf(Text)) {
    const Symbol *Used = Donor.find(Word);
    if (Used && Used->isFunction() && Word != Callee)
      return "it takes the address of " + readableName(Word);
    if (Used)
      Needed.insert(Used);
  }
  return "";
}

std::string Graft::follow(const Symbol &From, Symbols &Needed) const {
  if (!isCopied(From))
    return checkShared(From);
  if (!From.isFunction())
    return follow(From.Text, "", Needed);
  for (const Statement &Step : From.Body) {
    const StringRef Callee = Step.is("call") ? Step.callee() : "";
    if (Step.is("call") && !Donor.find(Callee))
      return "it calls through a pointer";
    if (isApproximation(Step) && !Approximations.contains(Step.Name))
      return ("only one of the compilers uses " + Step.Name).str();
    if (std::string Refusal = follow(Step.Operands, Callee, Needed);
        !Refusal.empty())
      return Refusal;
  }
  return "";
}

std::string Graft::add(StringRef Kernel) {
  const Symbol *Root = Donor.find(Kernel);
  if (!Root || Root->Body.empty())
    return "it is not in the compiled code";
  Symbols Needed;
  Needed.insert(Root);
  // It grows meanwhile.
  for (size_t Done = 0; Done != Needed.size();)
    if (std::string Refusal = follow(*Needed[Done++], Needed); !Refusal.empty())
      return Refusal;
  Taken.insert_range(Needed);
  return "";
}

std::string Graft::copyOf(const Symbol &Own, StringRef Text) const {
  if (isCopied(Own) && !Own.isKernel() && Own.Linkage != ".extern")
    Text.consume_front(Own.Linkage);
  std::string Copy;
  const char *Done = Text.begin();
  for (const StringRef Word : wordsOf(Text))
    if (const Symbol *Named = Donor.find(Word);
        Named && isCopied(*Named) && !Named->isKernel()) {
      Copy.append(Done, Word.end()).append(CopySuffix);
      Done = Word.end();
    }
  return Copy.append(Done, Text.end());
}

std::string Graft::ptx() const {
  std::string Prototypes;
  std::string Variables;
  std::string Bodies;
  // In the donor's order, since a variable's value may name an earlier one.
  for (const Symbol &Own : Donor.symbols()) {
    if (!Taken.contains(&Own) || (!isCopied(Own) && Stock.find(Own.Name)))
      continue;
    if (!Own.Body.empty() && !Own.isKernel())
      Prototypes += copyOf(Own, Own.Header) + ";\n";
    (Own.Body.empty() ? Variables : Bodies) += copyOf(Own, Own.Text) + "\n";
  }
  return (Stock.source() + "\n" + Prototypes + Variables + Bodies).str();
}

} // namespace warpheat::ptx
