// The runtime travels inside each object that needs it, as one hidden comdat
// group. So no link line changes, and the linker keeps one copy for each
// executable or shared library: the same as a static cudart, which that copy
// must call.

#include "plugin/host/CarriedCode.h"

#include "plugin/Bitcode.h"

#include "llvm/Linker/Linker.h"

using namespace llvm;

namespace warpheat {

Function *createInternal(Module &M, FunctionType *Type, const Twine &Name) {
  Function *F = Function::createWithDefaultAttr(
      Type, GlobalValue::InternalLinkage, /*AddrSpace=*/0, Name, &M);
  BasicBlock::Create(M.getContext(), "", F);
  return F;
}

Error carry(Module &M, StringRef Bitcode, StringRef GroupName) {
  const Triple &Host = M.getTargetTriple();
  if (Host.getArchName() != WARPHEAT_HOST_ARCH || !Host.isOSLinux())
    return createStringError(
        "the runtime is built for " WARPHEAT_HOST_ARCH " Linux, not " +
        Host.str() + "; build Warpheat on that kind of machine");
  std::unique_ptr<Module> Runtime = loadBitcodeFor(M, Bitcode);
  Comdat *Group = Runtime->getOrInsertComdat(GroupName);
  for (GlobalObject &Object : Runtime->global_objects()) {
    if (Object.isDeclaration())
      continue;
    // A literal may be merged with the user's, so must outlive a discarded
    // group.
    const auto *Variable = dyn_cast<GlobalVariable>(&Object);
    if (!Variable || !Variable->isConstant() ||
        Variable->getInitializer()->needsRelocation())
      Object.setComdat(Group);
    // Plain weak: every group must hold all of the hooks, and no hook may be
    // inlined out of a group that is then discarded.
    if (Object.getName().starts_with("__warpheat_"))
      Object.setLinkage(GlobalValue::WeakAnyLinkage);
    else if (!Object.hasLocalLinkage())
      Object.setLinkage(GlobalValue::InternalLinkage);
  }
  for (GlobalAlias &Alias : Runtime->aliases())
    Alias.setLinkage(GlobalValue::InternalLinkage);
  if (Linker::linkModules(M, std::move(Runtime)))
    return createStringError("cannot add the runtime");
  return Error::success();
}

} // namespace warpheat
