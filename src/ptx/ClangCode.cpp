#include "ptx/ClangCode.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Demangle/Demangle.h"

using namespace llvm;

namespace warpheat::ptx {

static bool onlyJumps(const Statement &Next) {
  return Next.is("bra") && Next.Guard.empty();
}

/// Returns the name in the comment after a label, or nothing.
static StringRef nameAfter(const Statement &Label, const Module &M) {
  StringRef Comment =
      M.source().substr(M.offsetOf(Label.Text.end())).ltrim(" \t");
  return Comment.consume_front("// %") ? Comment.split('\n').first.rtrim() : "";
}

ClangCode::ClangCode(const Module &M, const Blocks &Code)
    : Code(Code), Conditions(Code.size()), Names(Code.size()) {
  // The steps of a switch repeat the name of the block that it is in.
  StringSet<> Seen;
  Position Current;
  for (unsigned Index = 0; Index < Code.size(); ++Index)
    for (const Statement &Next : Code[Index].Statements) {
      if (Next.What == Statement::Label) {
        if (const StringRef Name = nameAfter(Next, M);
            Seen.insert(Name).second && Names[Index].empty())
          Names[Index] = Name.rtrim("0123456789");
      } else if (Next.Name == ".loc") {
        Current = Location::parse(Next, M).At;
      } else if (Next.What == Statement::Instruction && !onlyJumps(Next)) {
        FirstBlocks.try_emplace(Current, Index);
        if (Current.Line != 0 &&
            (!Next.is("bra") || Conditions[Index].Line == 0))
          Conditions[Index] = Current;
      }
    }
}

std::optional<unsigned> ClangCode::firstBlockOf(const Position &At) const {
  const auto Found = FirstBlocks.find(At);
  return Found != FirstBlocks.end() ? std::optional(Found->second)
                                    : std::nullopt;
}

std::optional<bool> ClangCode::jumpsIfFalse(unsigned Block) const {
  if (!Code[Block].branches())
    return std::nullopt;
  // The other way is the block that follows, after a jump that leads there.
  unsigned Other = Code.after(Block);
  if (Other != Leaves && Names[Other].empty() && Code[Other].Jump &&
      onlyJumps(*Code[Other].Jump) && Code[Other].Targets.front() == Other + 1)
    ++Other;
  return StringSwitch<std::optional<bool>>(Other != Leaves ? Names[Other] : "")
      .Cases({"if.then", "cond.true", "for.body", "while.body", "land.lhs.true",
              "land.rhs"},
             true)
      .Cases({"lor.lhs.false", "lor.rhs", "do.end", "for.cond.cleanup",
              "while.exit"},
             false)
      .Default(std::nullopt);
}

/// The forms have different symbols, such as _ZN1AC1Ev and _ZN1AC2Ev, but read
/// the same. A form passes its work only to a higher number. A call in the
/// other direction is for another object.
bool delegatesToItself(const Symbol &Function) {
  return any_of(Function.Body, [&](const Statement &Next) {
    return Next.is("call") && Next.callee() > Function.Name &&
           Next.callee().size() == Function.Name.size() &&
           demangle(Next.callee()) == demangle(Function.Name);
  });
}

} // namespace warpheat::ptx
