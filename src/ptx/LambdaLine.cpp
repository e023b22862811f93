#include "ptx/LambdaLine.h"

#include "ptx/Location.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace warpheat::ptx {

void noteLambdas(const Module &M, const Symbol &Function,
                 std::map<unsigned, LambdaLines> &ByFile) {
  std::map<StringRef, Position> FirstOfFunction;
  for (const Statement &Statement : Function.Body) {
    if (Statement.Kind != Statement::Directive || Statement.Name != ".loc")
      continue;
    const auto [At, Caller, Inlined] = Location::parse(Statement, M);
    if (At.Line == 0)
      continue;
    Position &First =
        FirstOfFunction.try_emplace(Caller ? Inlined : Function.Name, At)
            .first->second;
    if (At.File == First.File)
      First = std::min(First, At);
  }
  for (const auto &[Name, At] : FirstOfFunction)
    noteLambda(ByFile[At.File], Name, At.Line);
}

unsigned lambdaLine(const Module &M, const Symbol &Kernel) {
  // A lambda that was not inlined is among the kernel's callees.
  SetVector<const Symbol *> Reached;
  Reached.insert(&Kernel);
  std::map<unsigned, LambdaLines> ByFile;
  for (size_t I = 0; I < Reached.size(); ++I) {
    const Symbol &Function = *Reached[I];
    noteLambdas(M, Function, ByFile);
    for (const Statement &Statement : Function.Body)
      if (const Symbol *Callee =
              Statement.is("call") ? M.find(Statement.callee()) : nullptr)
        Reached.insert(Callee);
  }
  for (const LambdaLines &Lambdas : make_second_range(ByFile))
    if (const unsigned Line = findLambda(Lambdas, Kernel.Name))
      return Line;
  return 0;
}

} // namespace warpheat::ptx
