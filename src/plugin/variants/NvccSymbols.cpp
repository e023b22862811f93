#include "plugin/variants/NvccSymbols.h"

#include "profile/NvccNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"

using namespace llvm;

namespace warpheat {

/// \p Symbol is empty if nvcc has none; then what needs it cannot be grafted.
static void adopt(GlobalVariable &Variable, StringRef Symbol) {
  const bool IsFixed = Variable.isConstant() && Variable.hasInitializer() &&
                       !Variable.isExternallyInitialized();
  if (IsFixed && Symbol.empty())
    return;
  // In relocatable code, Clang may declare a static variable a second time.
  if (GlobalVariable *Twin = Variable.getParent()->getNamedGlobal(Symbol);
      Twin && Twin != &Variable && Twin->getType() == Variable.getType())
    Variable.replaceAllUsesWith(Twin);
  else if (!Symbol.empty())
    Variable.setName(Symbol);
  if (!IsFixed)
    Variable.setInitializer(nullptr);
  Variable.setComdat(nullptr);
  Variable.setLinkage(IsFixed ? GlobalValue::AvailableExternallyLinkage
                              : GlobalValue::ExternalLinkage);
}

/// Clang has a const __device__ variable in constant memory, and nvcc does not.
static GlobalVariable &movedTo(unsigned AddressSpace, GlobalVariable &Old) {
  if (Old.getAddressSpace() == AddressSpace)
    return Old;
  auto *New = new GlobalVariable(
      *Old.getParent(), Old.getValueType(), Old.isConstant(), Old.getLinkage(),
      Old.hasInitializer() ? Old.getInitializer() : nullptr, "", &Old,
      GlobalValue::NotThreadLocal, AddressSpace);
  New->copyAttributesFrom(&Old);
  New->takeName(&Old);
  Old.replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(New, Old.getType()));
  Old.eraseFromParent();
  return *New;
}

void adoptNvccSymbols(Module &M, StringRef Symbols, const GpuTarget &Target) {
  StringMap<StringRef> Known;
  for (const StringRef Line : split(Symbols, '\n'))
    if (const auto [Own, IsNew] =
            Known.try_emplace(nameInSource(Line.split(' ').first), Line);
        !IsNew)
      Own->second = "";
  auto Find = [&](const GlobalValue &Own) {
    return Known.lookup(nameInSource(Own.getName())).split(' ');
  };
  for (Function &Kernel : M)
    if (Kernel.hasKernelCallingConv())
      if (const StringRef Symbol = Find(Kernel).first; !Symbol.empty())
        Kernel.setName(stableName(Symbol));
  for (GlobalVariable &Variable : make_early_inc_range(M.globals())) {
    if (Variable.getAddressSpace() == Target.sharedAddressSpace() ||
        Variable.hasPrivateLinkage() || Variable.hasAppendingLinkage())
      continue;
    const auto [Symbol, Space] = Find(Variable);
    adopt(Space == ".global" ? movedTo(Target.globalAddressSpace(), Variable)
                             : Variable,
          Symbol);
  }
}

} // namespace warpheat
