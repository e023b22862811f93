#include "ptx/SourceMap.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat::ptx {

static bool isWithin(const SourcePoint *Inner, const FunctionCopy &Outer) {
  while (Inner && Inner->In != &Outer)
    Inner = Inner->In->Call;
  return Inner != nullptr;
}

FunctionCopy &SourceMap::copyFor(SourcePoint &Call, StringRef Name,
                                 Position At) {
  FunctionCopy *&Entry = Inlined[{&Call, Name}];
  // Two calls in one statement have the same position, so the second can be
  // recognized only because the callee's first position appears again.
  if (!Entry ||
      (!Optimized && At == Entry->First && !isWithin(Previous, *Entry)))
    Entry = &Copies.emplace_back(Name, &Call, At);
  return *Entry;
}

SourcePoint *SourceMap::pointOf(const Statement &Loc) {
  const auto [At, Caller, Name] = Location::parse(Loc, M);
  // When nvcc comes back from line 0 to an inlined statement, as it does for
  // the constant in `if (C) return 0;`, it leaves out the caller.
  if (const auto Earlier = Latest.find(At); !Optimized && !Caller && Current &&
                                            Current->At.Line == 0 &&
                                            Earlier != Latest.end())
    return Earlier->second;
  FunctionCopy *In = &Copies.front();
  if (Caller) {
    SourcePoint *&Call = Latest[*Caller];
    if (!Call)
      Call = In->Points[*Caller] = &Points.emplace_back(*Caller, In);
    In = &copyFor(*Call, Name, At);
  }
  SourcePoint *&Entry = In->Points[At];
  if (!Entry)
    Entry = &Points.emplace_back(At, In);
  return Latest[At] = Entry;
}

void SourceMap::addBlock(SourcePoint *Point, unsigned Index,
                         decltype(SourcePoint::Blocks) SourcePoint::*List) {
  for (; Point && ((Point->*List).empty() || (Point->*List).back() != Index);
       Point = Point->In->Call)
    (Point->*List).push_back(Index);
}

/// Returns true for an access that a compiler does not make unless the source
/// does. It may read a variable early, but not through an unknown pointer.
static bool isSureAccess(const Statement &Statement) {
  if (!Statement.Guard.empty() || Statement.Name.contains(".param") ||
      Statement.Name.contains(".local"))
    return false;
  return Statement.is("st") || Statement.is("atom") || Statement.is("red") ||
         (Statement.Name.starts_with("ld.global") &&
          Statement.Operands.contains("[%"));
}

/// A compiler puts these instructions where paths join, and gives them no
/// position.
static bool isJoinCode(const Statement &Statement) {
  return Statement.is("mov") || Statement.is("bra") || Statement.is("ret") ||
         Statement.Name.starts_with("st.param");
}

/// Returns true if a block belongs to the preceding source statement even if it
/// has only join code.
bool SourceMap::continuesStatement(unsigned Index) const {
  return Current && !Current->Blocks.empty() &&
         (Code.startsLoop(Index) || Code[Index].branches()) &&
         Code.dominates(Current->Blocks.front(), Index);
}

void SourceMap::read(unsigned Index) {
  bool HasPosition = continuesStatement(Index);
  // Where paths join, code without a position does not belong to the path that
  // came last in the text.
  const bool Follows = Optimized || !Current || Current->Blocks.empty() ||
                       Code.dominates(Current->Blocks.front(), Index);
  for (const Statement &Statement : Code[Index].Statements) {
    if (Statement.Kind == Statement::Directive && Statement.Name == ".loc") {
      Current = pointOf(Statement);
      HasPosition = true;
      // The .loc counts by itself, since an inlined function may have no
      // instruction of its own.
      addBlock(Current, Index);
    } else if (Statement.Kind == Statement::Instruction) {
      if (HasPosition || (Follows && !isJoinCode(Statement)))
        addBlock(Current, Index);
      if (Optimized && isSureAccess(Statement))
        addBlock(Current, Index, &SourcePoint::AccessBlocks);
      Previous = Current;
    }
  }
  Last.push_back(Current);
}

SourceMap::SourceMap(const Module &M, const Blocks &Code, bool Optimized)
    : M(M), Code(Code), Optimized(Optimized) {
  Copies.emplace_back(Code.function().Name);
  for (unsigned Index = 0; Index < Code.size(); ++Index)
    read(Index);
}

} // namespace warpheat::ptx
