// The runtime travels inside each object that needs it, as one hidden comdat
// group. So no link line changes, and the linker keeps one copy for each
// executable or shared library: the same as a static cudart, which that copy
// must call.

#include "plugin/host/CarriedCode.h"

#include "passes/target/Bitcode.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat {

Function *createInternal(Module &M, FunctionType *Type, const Twine &Name) {
  Function *F = Function::createWithDefaultAttr(
      Type, GlobalValue::InternalLinkage, /*AddrSpace=*/0, Name, &M);
  BasicBlock::Create(M.getContext(), "", F);
  return F;
}

static constexpr StringLiteral HookPrefix = "__warpheat_";

/// False if it is not for the program to call.
static bool nameAsHook(GlobalObject &Object, StringRef Prefix) {
  StringRef Name = Object.getName();
  if (!Name.consume_front(HookPrefix))
    return false;
  if (Object.hasHiddenVisibility())
    Object.setName((Prefix + Name).str());
  return true;
}

static Error link(Module &M, std::unique_ptr<Module> Runtime) {
  for (GlobalAlias &Alias : make_early_inc_range(Runtime->aliases())) {
    Alias.replaceAllUsesWith(Alias.getAliasee());
    Alias.eraseFromParent();
  }
  // TSan must see the runtime's atomics, or it would report what they order.
  if (any_of(M, [](const Function &Own) {
        return Own.hasFnAttribute(Attribute::SanitizeThread);
      }))
    for (Function &Own : *Runtime)
      if (!Own.isDeclaration())
        Own.addFnAttr(Attribute::SanitizeThread);
  if (Linker::linkModules(M, std::move(Runtime)))
    return createStringError("cannot add the runtime");
  return Error::success();
}

/// A literal may be merged with the user's, so must outlive a discarded group.
static bool isLiteral(const GlobalObject &Object) {
  const auto *Variable = dyn_cast<GlobalVariable>(&Object);
  return Variable && Variable->isConstant() &&
         !Variable->getInitializer()->needsRelocation();
}

bool canCarry(const Module &M) {
  const Triple &Host = M.getTargetTriple();
  return Host.getArchName() == WARPHEAT_HOST_ARCH && Host.isOSLinux();
}

Error carry(Module &M, StringRef Bitcode, StringRef Prefix, StringRef Leader) {
  if (!canCarry(M))
    return createStringError(
        "the runtime is built for " WARPHEAT_HOST_ARCH " Linux, not " +
        M.getTargetTriple().str() + "; build Warpheat on that kind of machine");
  std::unique_ptr<Module> Runtime = loadBitcodeFor(M, Bitcode);
  Comdat *Group = Runtime->getOrInsertComdat((Prefix + Leader).str());
  for (GlobalObject &Object : Runtime->global_objects()) {
    if (Object.isDeclaration())
      continue;
    Object.setComdat(isLiteral(Object) ? nullptr : Group);
    // Plain weak: every group must hold all of the hooks, and no hook may be
    // inlined out of a group that is then discarded.
    if (nameAsHook(Object, Prefix))
      Object.setLinkage(GlobalValue::WeakAnyLinkage);
    // What is weak already stands in for a function of the C library.
    else if (!Object.hasLocalLinkage() && !Object.hasWeakAnyLinkage())
      Object.setLinkage(GlobalValue::InternalLinkage);
  }
  return link(M, std::move(Runtime));
}

/// GNU's linker has no groups there. So each part is merged by itself, as an
/// inline function is, under a name that only this same runtime has.
Error carryOnWindows(Module &M, StringRef Bitcode, StringRef Prefix) {
  std::unique_ptr<Module> Runtime = loadBitcodeFor(M, Bitcode);
  const std::string Own = (Prefix + utohexstr(xxh3_64bits(Bitcode))).str();
  unsigned Count = 0;
  for (GlobalObject &Object : Runtime->global_objects()) {
    if (Object.isDeclaration())
      continue;
    Object.setComdat(nullptr);
    if (isLiteral(Object)) {
      Object.setLinkage(GlobalValue::PrivateLinkage);
      continue;
    }
    if (!nameAsHook(Object, Prefix))
      Object.setName(Own + "_" + Twine(Count++));
    Object.setLinkage(GlobalValue::WeakAnyLinkage);
    Object.setVisibility(GlobalValue::DefaultVisibility);
    Object.setDSOLocal(true);
    Object.setComdat(Runtime->getOrInsertComdat(Object.getName()));
  }
  return link(M, std::move(Runtime));
}

} // namespace warpheat
