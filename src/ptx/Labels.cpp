#include "ptx/Labels.h"

#include "support/Messages.h"

using namespace llvm;

namespace warpheat::ptx {

Labels::Labels(ArrayRef<Statement> Body) : Body(Body) {
  unsigned Scope = 0;
  for (const auto [Index, Statement] : enumerate(Body)) {
    Scopes.push_back(Scope);
    if (Statement.Kind == Statement::Open)
      Scope = Index;
    else if (Statement.Kind == Statement::Close)
      Scope = Scopes[Scope];
    else if (Statement.Kind == Statement::Label)
      Defined[{Scope, Statement.Name}] = Index;
  }
}

Expected<unsigned> Labels::find(StringRef Name, unsigned User) const {
  while (User != 0) {
    User = Scopes[User];
    if (const auto Entry = Defined.find({User, Name}); Entry != Defined.end())
      return Entry->second;
  }
  return failure("jumps to '{0}', which is not a label", Name);
}

Expected<SmallVector<unsigned, 1>> Labels::targetsOf(unsigned Jump) const {
  SmallVector<StringRef> Names = {Body[Jump].Operands};
  if (Body[Jump].is("brx")) {
    if (Error Failure = find(Body[Jump].operand(1), Jump).moveInto(Jump))
      return Failure;
    Names = wordsOf(Body[Jump + 1].Operands);
    if (Body[Jump + 1].Name != ".branchtargets" || Names.empty())
      return failure("has a brx with no .branchtargets");
  }
  SmallVector<unsigned, 1> Targets;
  for (const StringRef Name : Names)
    if (Error Failure = find(Name, Jump).moveInto(Targets.emplace_back()))
      return Failure;
  return Targets;
}

} // namespace warpheat::ptx
