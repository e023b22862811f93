#include "ptx/Conditions.h"

#include "llvm/IR/CFG.h"

using namespace llvm;

namespace warpheat::ptx {

/// Limits the nesting of parentheses in one condition, and the length of a
/// chain of blocks that only jump.
static constexpr unsigned MaxDepth = 32;

namespace {

/// Where a predicate's value at the end of a block comes from. Neither Constant
/// nor Register is set if the block computes the value.
struct Origin {
  std::optional<bool> Constant;
  /// The register that held the value when the block began.
  StringRef Register;
  bool Negated = false;
};

} // namespace

static Origin originOf(const Block &Block, StringRef Register) {
  bool Negated = false;
  for (const Statement &Statement : reverse(Block.Statements)) {
    if (Statement.Kind != Statement::Instruction ||
        Statement.operand(0) != Register)
      continue;
    if (Statement.Name != "mov.pred" && Statement.Name != "not.pred")
      return {};
    Negated ^= Statement.Name == "not.pred";
    Register = Statement.operand(1);
    if (int64_t Value = 0; !Register.getAsInteger(0, Value))
      return {.Constant = (Value != 0) != Negated};
  }
  return {.Register = Register, .Negated = Negated};
}

static Weights edgeCount(const Blocks &Code, unsigned From, unsigned To) {
  if (!Code[From].branches())
    return {{From, 1}};
  if (To == From + 1)
    return {{To, 1}};
  return {{From, 1}, {From + 1, -1}};
}

/// Subtracts from \p Counts the threads that enter a block with a constant in
/// the register, since an earlier condition has decided their branch.
static void subtractShortCircuits(const Blocks &Code, unsigned Index,
                                  const Origin &Value, Outcomes &Counts,
                                  unsigned Depth) {
  if (Value.Register.empty() || Depth > MaxDepth || Code.startsLoop(Index))
    return;
  for (const BasicBlock *IrBlock : predecessors(Code[Index].IrBlock)) {
    const unsigned From = Code.indexOf(IrBlock);
    if (Code[From].Targets.size() > 1)
      continue;
    Origin Earlier = originOf(Code[From], Value.Register);
    Earlier.Negated ^= Value.Negated;
    if (Earlier.Constant)
      addWeights(*Earlier.Constant != Value.Negated ? Counts.True
                                                    : Counts.False,
                 edgeCount(Code, From, Index), -1);
    // Look further back only if the predecessor sets the register. It does that
    // for a part of a condition, but not for a variable.
    else if (!Code[From].branches() && Earlier.Register != Value.Register)
      subtractShortCircuits(Code, From, Earlier, Counts, Depth + 1);
  }
}

static const Statement *firstInstruction(const Block &Block) {
  const Statement *First =
      find_if(Block.Statements, [](const Statement &Statement) {
        return Statement.Kind == Statement::Instruction;
      });
  return First == Block.Statements.end() ? nullptr : First;
}

/// Returns the first block from \p Index on that does more than jump.
static unsigned skipJumps(const Blocks &Code, unsigned Index) {
  for (unsigned Depth = 0; Depth < MaxDepth && Index != FunctionExit; ++Depth) {
    const Block &Block = Code[Index];
    if (firstInstruction(Block) != Block.Jump || Block.branches() ||
        (Block.Jump && !Block.Jump->is("bra")) ||
        any_of(Block.Statements, [](const Statement &Statement) {
          return Statement.Name == ".loc";
        }))
      break;
    Index = Block.Jump ? Block.Targets.front() : Code.after(Index);
  }
  return Index;
}

/// A compiler negates a condition so that the true side can fall through. That
/// looks just like a `!` in the source, except in jumps that are known to go to
/// the true side.
static bool jumpsIfFalse(const Blocks &Code, unsigned Index) {
  const Block &Block = Code[Index];
  const unsigned Target = Block.Targets.front();
  if (Block.Jump->GuardNegated)
    return true;
  if (Target <= Index)
    return false;
  if (const Statement *Join = firstInstruction(Code[Target]);
      Join && Join->Name == "mov.pred")
    if (const auto Decided = originOf(Block, Join->operand(1)).Constant)
      return !*Decided;
  return any_of(Block.Statements, [&](const Statement &Statement) {
    return Statement.Name == "not.pred" &&
           Statement.operand(0) == Block.Jump->Guard;
  });
}

std::optional<Outcomes> outcomesOf(const Blocks &Code, unsigned Index,
                                   std::optional<bool> JumpsIfFalse) {
  const Block &Block = Code[Index];
  if (!Block.branches() || !Block.Jump->is("bra"))
    return std::nullopt;
  Origin Jumps = originOf(Block, Block.Jump->Guard);
  Jumps.Negated ^= Block.Jump->GuardNegated;
  const unsigned Target = Block.Targets.front();
  if (Jumps.Constant ||
      (skipJumps(Code, Target) == skipJumps(Code, Index + 1) &&
       Target != skipJumps(Code, Target)))
    return std::nullopt;
  Outcomes Counts = {edgeCount(Code, Index, Target),
                     edgeCount(Code, Index, Index + 1)};
  subtractShortCircuits(Code, Index, Jumps, Counts, 0);
  if (JumpsIfFalse.value_or(jumpsIfFalse(Code, Index)))
    std::swap(Counts.True, Counts.False);
  return Counts;
}

} // namespace warpheat::ptx
