#include "ptx/Graft.h"

#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace warpheat::ptx {

std::string graft(const Module &Original, ArrayRef<const Module *> Additions) {
  // ptxas needs each name to be declared before its first use.
  std::string Prototypes;
  std::string Variables;
  std::string Bodies;
  StringSet<> Added;
  for (const Module *Addition : Additions)
    for (const Symbol &Symbol : Addition->symbols()) {
      if (Original.find(Symbol.Name) || !Added.insert(Symbol.Name).second)
        continue;
      if (!Symbol.Body.empty() && !Symbol.isKernel())
        Prototypes += (Symbol.Header + ";\n").str();
      (Symbol.Body.empty() ? Variables : Bodies) += (Symbol.Text + "\n").str();
    }
  return (Original.source() + "\n" + Prototypes + Variables + Bodies).str();
}

} // namespace warpheat::ptx
