#include "ptx/Places.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat::ptx {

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

Place *Places::placeOf(const Statement &Loc) {
  const auto [At, Caller, Name] = Location::parse(Loc, M);
  // When nvcc comes back from line 0 to an inlined statement, as it does for
  // the constant in `if (C) return 0;`, it leaves out the caller.
  if (const auto Earlier = Latest.find(At); !Optimized && !Caller && Current &&
                                            Current->At.Line == 0 &&
                                            Earlier != Latest.end())
    return Earlier->second;
  Copy *In = &Copies.front();
  if (Caller) {
    Place *&Call = Latest[*Caller];
    if (!Call)
      Call = In->Places[*Caller] = &All.emplace_back(*Caller, In);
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
