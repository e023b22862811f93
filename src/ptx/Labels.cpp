#include "ptx/Labels.h"

#include "support/Messages.h"

using namespace llvm;

namespace warpheat::ptx {

Labels::Labels(ArrayRef<Statement> Body) : Body(Body) {
  unsigned Scope = 0;
  for (const auto [Index, Step] : enumerate(Body)) {
    Scopes.push_back(Scope);
    if (Step.What == Statement::Open)
      Scope = Index;
    else if (Step.What == Statement::Close)
      Scope = Scopes[Scope];
    else if (Step.What == Statement::Label)
      Defined[{Scope, Step.Name}] = Index;
  }
}

Expected<unsigned> Labels::find(StringRef Name, unsigned User) const {
  while (User != 0) {
    User = Scopes[User];
    if (const auto Found = Defined.find({User, Name}); Found != Defined.end())
      return Found->second;
  }
  return failure("jumps to '{0}', which is no label", Name);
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
