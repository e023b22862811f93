// The runtime is linked into each object that needs it, as one hidden comdat
// group. So no link line changes, and the linker keeps one copy for each
// executable or shared library. That matches a static cudart, which each copy
// of the runtime must call.

#include "plugin/host/LinkRuntime.h"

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

/// Returns true if \p Object is a hook, which the program may call. A hidden
/// hook is also renamed to start with \p Prefix.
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
  // TSan must see the runtime's atomics, or it would report false races.
  if (any_of(M, [](const Function &F) {
        return F.hasFnAttribute(Attribute::SanitizeThread);
      }))
    for (Function &F : *Runtime)
      if (!F.isDeclaration())
        F.addFnAttr(Attribute::SanitizeThread);
  if (Linker::linkModules(M, std::move(Runtime)))
    return createStringError("cannot add the runtime");
  return Error::success();
}

/// Returns true for a constant without relocations. Such a literal may be
/// merged with the user's, so it must survive if the group is discarded.
static bool isLiteral(const GlobalObject &Object) {
  const auto *Variable = dyn_cast<GlobalVariable>(&Object);
  return Variable && Variable->isConstant() &&
         !Variable->getInitializer()->needsRelocation();
}

bool canLinkRuntime(const Module &M) {
  const Triple &Host = M.getTargetTriple();
  return Host.getArchName() == WARPHEAT_HOST_ARCH && Host.isOSLinux();
}

Error linkRuntime(Module &M, StringRef Bitcode, StringRef Prefix,
                  StringRef Leader) {
  if (!canLinkRuntime(M))
    return createStringError(
        "the runtime is built for " WARPHEAT_HOST_ARCH " Linux, not " +
        M.getTargetTriple().str() + "; build Warpheat on that kind of machine");
  std::unique_ptr<Module> Runtime = loadBitcodeFor(M, Bitcode);
  Comdat *Group = Runtime->getOrInsertComdat((Prefix + Leader).str());
  for (GlobalObject &Object : Runtime->global_objects()) {
    if (Object.isDeclaration())
      continue;
    Object.setComdat(isLiteral(Object) ? nullptr : Group);
    // Hooks are weak rather than linkonce or ODR: every group must hold all of
    // the hooks, and no hook may be inlined out of a group that is then
    // discarded.
    if (nameAsHook(Object, Prefix))
      Object.setLinkage(GlobalValue::WeakAnyLinkage);
    // A symbol that is already weak replaces a function of the C library.
    else if (!Object.hasLocalLinkage() && !Object.hasWeakAnyLinkage())
      Object.setLinkage(GlobalValue::InternalLinkage);
  }
  return link(M, std::move(Runtime));
}

/// GNU ld has no comdat groups on Windows. So each symbol is deduplicated by
/// itself, as an inline function is, under a name that is unique to this build
/// of the runtime.
Error linkRuntimeOnWindows(Module &M, StringRef Bitcode, StringRef Prefix) {
  std::unique_ptr<Module> Runtime = loadBitcodeFor(M, Bitcode);
  const std::string UniquePrefix =
      (Prefix + utohexstr(xxh3_64bits(Bitcode))).str();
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
      Object.setName(UniquePrefix + "_" + Twine(Count++));
    Object.setLinkage(GlobalValue::WeakAnyLinkage);
    Object.setVisibility(GlobalValue::DefaultVisibility);
    Object.setDSOLocal(true);
    Object.setComdat(Runtime->getOrInsertComdat(Object.getName()));
  }
  return link(M, std::move(Runtime));
}

} // namespace warpheat
