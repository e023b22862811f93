#include "ptx/Conditions.h"

#include "llvm/IR/CFG.h"

using namespace llvm;

namespace warpheat::ptx {

/// Of parentheses in one condition, and of blocks that only jump.
static constexpr unsigned MaxDepth = 32;

namespace {

/// Where a predicate's value at the end of a block comes from. Neither is set
/// if the block computes it.
struct Origin {
  std::optional<bool> Constant;
  /// The register that held it when the block began.
  StringRef Register;
  bool Negated = false;
};

} // namespace

static Origin originOf(const Block &Own, StringRef Register) {
  bool Negated = false;
  for (const Statement &Step : reverse(Own.Statements)) {
    if (Step.What != Statement::Instruction || Step.operand(0) != Register)
      continue;
    if (Step.Name != "mov.pred" && Step.Name != "not.pred")
      return {};
    Negated ^= Step.Name == "not.pred";
    Register = Step.operand(1);
    if (int64_t Value = 0; !Register.getAsInteger(0, Value))
      return {.Constant = (Value != 0) != Negated};
  }
  return {.Register = Register, .Negated = Negated};
}

static Weights edge(const Blocks &Code, unsigned From, unsigned To) {
  if (!Code[From].branches())
    return {{From, 1}};
  if (To == From + 1)
    return {{To, 1}};
  return {{From, 1}, {From + 1, -1}};
}

/// Takes out of \p Ways the threads that enter a block with a constant in the
/// register: an earlier condition has decided for them.
static void discount(const Blocks &Code, unsigned Index, const Origin &Value,
                     Outcomes &Ways, unsigned Depth) {
  if (Value.Register.empty() || Depth > MaxDepth || Code.startsLoop(Index))
    return;
  for (const BasicBlock *Twin : predecessors(Code[Index].Twin)) {
    const unsigned From = Code.indexOf(Twin);
    if (Code[From].Targets.size() > 1)
      continue;
    Origin Earlier = originOf(Code[From], Value.Register);
    Earlier.Negated ^= Value.Negated;
    if (Earlier.Constant)
      addWeights(*Earlier.Constant != Value.Negated ? Ways.True : Ways.False,
                 edge(Code, From, Index), -1);
    // A variable is not set by the block before, as a part of a condition is.
    else if (!Code[From].branches() && Earlier.Register != Value.Register)
      discount(Code, From, Earlier, Ways, Depth + 1);
  }
}

static const Statement *firstInstruction(const Block &Own) {
  const Statement *First = find_if(Own.Statements, [](const Statement &Step) {
    return Step.What == Statement::Instruction;
  });
  return First == Own.Statements.end() ? nullptr : First;
}

/// The first block from here on that does more than jump.
static unsigned landing(const Blocks &Code, unsigned Index) {
  for (unsigned Step = 0; Step < MaxDepth && Index != Leaves; ++Step) {
    const Block &Own = Code[Index];
    if (firstInstruction(Own) != Own.Jump || Own.branches() ||
        (Own.Jump && !Own.Jump->is("bra")) ||
        any_of(Own.Statements,
               [](const Statement &Any) { return Any.Name == ".loc"; }))
      break;
    Index = Own.Jump ? Own.Targets.front() : Code.after(Index);
  }
  return Index;
}

/// To let the true side follow it, a compiler jumps on the opposite. That looks
/// like a `!` in the source, but for the jumps that go where true leads.
static bool jumpsIfFalse(const Blocks &Code, unsigned Index) {
  const Block &Own = Code[Index];
  const unsigned Target = Own.Targets.front();
  if (Own.Jump->GuardNegated)
    return true;
  if (Target <= Index)
    return false;
  if (const Statement *Join = firstInstruction(Code[Target]);
      Join && Join->Name == "mov.pred")
    if (const auto Decided = originOf(Own, Join->operand(1)).Constant)
      return !*Decided;
  return any_of(Own.Statements, [&](const Statement &Step) {
    return Step.Name == "not.pred" && Step.operand(0) == Own.Jump->Guard;
  });
}

std::optional<Outcomes> outcomesOf(const Blocks &Code, unsigned Index,
                                   std::optional<bool> JumpsIfFalse) {
  const Block &Own = Code[Index];
  if (!Own.branches() || !Own.Jump->is("bra"))
    return std::nullopt;
  Origin Jumps = originOf(Own, Own.Jump->Guard);
  Jumps.Negated ^= Own.Jump->GuardNegated;
  const unsigned Target = Own.Targets.front();
  if (Jumps.Constant || (landing(Code, Target) == landing(Code, Index + 1) &&
                         Target != landing(Code, Target)))
    return std::nullopt;
  Outcomes Ways = {edge(Code, Index, Target), edge(Code, Index, Index + 1)};
  discount(Code, Index, Jumps, Ways, 0);
  if (JumpsIfFalse.value_or(jumpsIfFalse(Code, Index)))
    std::swap(Ways.True, Ways.False);
  return Ways;
}

} // namespace warpheat::ptx
