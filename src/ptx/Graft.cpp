#include "ptx/Graft.h"

#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace warpheat::ptx {

std::string graft(const Module &Original, ArrayRef<const Module *> Additions) {
  // ptxas must meet each name before its first use.
  std::string Prototypes;
  std::string Variables;
  std::string Bodies;
  StringSet<> Added;
  for (const Module *Addition : Additions)
    for (const Symbol &Next : Addition->symbols()) {
      if (Original.find(Next.Name) || !Added.insert(Next.Name).second)
        continue;
      if (!Next.Body.empty() && !Next.isKernel())
        Prototypes += (Next.Header + ";\n").str();
      (Next.Body.empty() ? Variables : Bodies) += (Next.Text + "\n").str();
    }
  return (Original.source() + "\n" + Prototypes + Variables + Bodies).str();
}

} // namespace warpheat::ptx
