#include "ptx/Places.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat::ptx {

static Position positionIn(StringRef Text) {
  Position Read;
  for (unsigned *Part : {&Read.File, &Read.Line, &Read.Column}) {
    Text = Text.ltrim();
    Text.consumeInteger(10, *Part);
  }
  return Read;
}

static bool isWithin(const Place *Inner, const Copy &Outer) {
  while (Inner && Inner->In != &Outer)
    Inner = Inner->In->Call;
  return Inner != nullptr;
}

Copy &Places::copyFor(Place &Call, StringRef Name, Position At) {
  Copy *&Known = Inlined[{&Call, Name}];
  // Two calls in one statement have one position, so the second shows only by
  // starting over.
  if (!Known ||
      (!Optimized && At == Known->First && !isWithin(Previous, *Known)))
    Known = &Copies.emplace_back(Name, &Call, At);
  return *Known;
}

/// .loc FILE LINE COLUMN, function_name LABEL+OFFSET, inlined_at FILE LINE
/// COLUMN
Place *Places::placeOf(const Statement &Loc) {
  const Position At = positionIn(Loc.Operands);
  Copy *In = &Copies.front();
  if (StringRef Caller = Loc.operand(2); Caller.consume_front("inlined_at")) {
    const auto [Label, Offset] =
        Loc.operand(1).split("function_name").second.split('+');
    size_t Skipped = 0;
    to_integer(Offset.trim(), Skipped);
    const auto Text = M.Strings.find(Label.trim());
    const StringRef Name =
        Text == M.Strings.end()
            ? Label.trim()
            : StringRef(Text->second).substr(Skipped).split('\0').first;
    Place *&Call = Latest[positionIn(Caller)];
    if (!Call)
      Call = In->Places[positionIn(Caller)] =
          &All.emplace_back(positionIn(Caller), In);
    In = &copyFor(*Call, Name, At);
  }
  Place *&Known = In->Places[At];
  if (!Known)
    Known = &All.emplace_back(At, In);
  return Latest[At] = Known;
}

void Places::hold(Place *Held, unsigned Index) {
  for (; Held && (Held->Blocks.empty() || Held->Blocks.back() != Index);
       Held = Held->In->Call)
    Held->Blocks.push_back(Index);
}

/// A compiler puts these where paths join, and gives them no position.
static bool isGlue(const Statement &Step) {
  return Step.is("mov") || Step.is("bra") || Step.is("ret") ||
         Step.Name.starts_with("st.param");
}

/// True if a block of glue alone is still part of the statement before it.
bool Places::continues(unsigned Index) const {
  return Current && !Current->Blocks.empty() &&
         (Code.startsLoop(Index) || Code[Index].branches()) &&
         Code.dominates(Current->Blocks.front(), Index);
}

void Places::read(unsigned Index) {
  bool HasOwn = continues(Index);
  // Code with no position, where paths join, is not that of the last path.
  const bool Follows = Optimized || !Current || Current->Blocks.empty() ||
                       Code.dominates(Current->Blocks.front(), Index);
  for (const Statement &Step : Code[Index].Statements) {
    if (Step.What == Statement::Directive && Step.Name == ".loc") {
      Current = placeOf(Step);
      HasOwn = true;
      // An inlined function may have nothing but its caller's name for it.
      hold(Current, Index);
    } else if (Step.What == Statement::Instruction) {
      if (HasOwn || (Follows && !isGlue(Step)))
        hold(Current, Index);
      Previous = Current;
    }
  }
  Last.push_back(Current);
}

Places::Places(const Module &M, const Blocks &Code, bool Optimized)
    : M(M), Code(Code), Optimized(Optimized) {
  Copies.emplace_back(Code.function().Name);
  for (unsigned Index = 0; Index < Code.size(); ++Index)
    read(Index);
}

} // namespace warpheat::ptx
