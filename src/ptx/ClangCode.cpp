#include "ptx/ClangCode.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace warpheat::ptx {

static bool onlyJumps(const Statement &Statement) {
  return Statement.is("bra") && Statement.Guard.empty();
}

/// Returns the name in the comment after a label, or nothing.
static StringRef nameAfter(const Statement &Label, const Module &M) {
  StringRef Comment =
      M.source().substr(M.offsetOf(Label.Text.end())).ltrim(" \t");
  return Comment.consume_front("// %") ? Comment.split('\n').first.rtrim() : "";
}

ClangCode::ClangCode(const Module &M, const Blocks &Code)
    : Code(Code), Conditions(Code.size()), Names(Code.size()) {
  // A switch's comparisons repeat the name of the block that the switch is in.
  StringSet<> Seen;
  Position Current;
  for (unsigned Index = 0; Index < Code.size(); ++Index)
    for (const Statement &Statement : Code[Index].Statements) {
      if (Statement.Kind == Statement::Label) {
        if (const StringRef Name = nameAfter(Statement, M);
            Seen.insert(Name).second && Names[Index].empty())
          Names[Index] = Name.rtrim("0123456789");
      } else if (Statement.Name == ".loc") {
        Current = Location::parse(Statement, M).At;
      } else if (Statement.Kind == Statement::Instruction &&
                 !onlyJumps(Statement)) {
        FirstBlocks.try_emplace(Current, Index);
        if (Current.Line != 0 &&
            (!Statement.is("bra") || Conditions[Index].Line == 0))
          Conditions[Index] = Current;
      }
    }
}

std::optional<unsigned> ClangCode::firstBlockOf(const Position &At) const {
  const auto Entry = FirstBlocks.find(At);
  return Entry != FirstBlocks.end() ? std::optional(Entry->second)
                                    : std::nullopt;
}

std::optional<bool> ClangCode::jumpsIfFalse(unsigned Block) const {
  if (!Code[Block].branches())
    return std::nullopt;
  // The other successor is the next block, or the one after that if the next
  // only jumps there.
  unsigned Other = Code.after(Block);
  if (Other != FunctionExit && Names[Other].empty() && Code[Other].Jump &&
      onlyJumps(*Code[Other].Jump) && Code[Other].Targets.front() == Other + 1)
    ++Other;
  return StringSwitch<std::optional<bool>>(Other != FunctionExit ? Names[Other]
                                                                 : "")
      .Cases({"if.then", "cond.true", "for.body", "while.body", "land.lhs.true",
              "land.rhs"},
             true)
      .Cases({"lor.lhs.false", "lor.rhs", "do.end", "for.cond.cleanup",
              "while.exit"},
             false)
      .Default(std::nullopt);
}

/// The forms have different symbols, such as _ZN1AC1Ev and _ZN1AC2Ev, that
/// demangle to the same name. A form delegates only to a higher number. A call
/// in the other direction is for another object.
bool delegatesToItself(const Symbol &Function) {
  return any_of(Function.Body, [&](const Statement &Statement) {
    return Statement.is("call") && Statement.callee() > Function.Name &&
           Statement.callee().size() == Function.Name.size() &&
           demangle(Statement.callee()) == demangle(Function.Name);
  });
}

} // namespace warpheat::ptx
