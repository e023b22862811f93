// The runtime travels inside each object that needs it, as one hidden comdat
// group. So no link line changes, and the linker keeps one copy for each
// executable or shared library: the same as a static cudart, which that copy
// must call.

#include "plugin/host/HostHooks.h"

#include "plugin/Bitcode.h"
#include "plugin/ModuleSymbol.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral RegisterName = "__warpheat_register";
/// The earliest that is not the C library's: constructors may launch kernels.
static constexpr int RegisterPriority = 101;

/// By prefix, which covers the Ex forms and the per-thread stream twins.
static bool startsKernels(StringRef Name) {
  return Name.starts_with("cudaLaunchKernel") ||
         Name.starts_with("cudaLaunchCooperativeKernel") ||
         Name.starts_with("cudaGraphLaunch");
}

static bool resetsDevice(StringRef Name) {
  return Name == "cudaDeviceReset" || Name == "cudaThreadExit";
}

static Function *createInternal(Module &M, FunctionType *Type,
                                const Twine &Name) {
  Function *F = Function::createWithDefaultAttr(
      Type, GlobalValue::InternalLinkage, /*AddrSpace=*/0, Name, &M);
  BasicBlock::Create(M.getContext(), "", F);
  return F;
}

/// A wrapper, and not a call beside each call, catches function pointers too.
static void wrap(Function &Api) {
  Module &M = *Api.getParent();
  Function *Wrapper =
      createInternal(M, Api.getFunctionType(), "warpheat." + Api.getName());
  const AttributeList Attributes =
      Api.getAttributes().removeFnAttributes(M.getContext());
  Wrapper->setAttributes(Attributes.addFnAttributes(
      M.getContext(),
      AttrBuilder(M.getContext(), Wrapper->getAttributes().getFnAttrs())));
  Api.replaceAllUsesWith(Wrapper);

  IRBuilder<> B(&Wrapper->getEntryBlock());
  if (resetsDevice(Api.getName()))
    B.CreateCall(
        M.getOrInsertFunction("__warpheat_before_reset", B.getVoidTy()));
  CallInst *Result = B.CreateCall(
      &Api, SmallVector<Value *>(make_pointer_range(Wrapper->args())));
  Result->setAttributes(Attributes);
  if (startsKernels(Api.getName()))
    B.CreateCall(M.getOrInsertFunction("__warpheat_after_launch", B.getVoidTy(),
                                       B.getInt32Ty()),
                 Result);
  B.CreateRet(Result);
}

static void registerModule(GlobalVariable &Symbol, StringRef DefaultPattern) {
  Module &M = *Symbol.getParent();
  Function *Constructor = createInternal(
      M, FunctionType::get(Type::getVoidTy(M.getContext()), false),
      "warpheat.register");
  IRBuilder<> B(&Constructor->getEntryBlock());
  Constant *HostModule =
      ConstantStruct::getAnon({ConstantPointerNull::get(B.getPtrTy()), &Symbol,
                               B.CreateGlobalString(DefaultPattern)});
  B.CreateCall(M.getOrInsertFunction(RegisterName, B.getVoidTy(), B.getPtrTy()),
               new GlobalVariable(M, HostModule->getType(),
                                  /*isConstant=*/false,
                                  GlobalValue::InternalLinkage, HostModule,
                                  "warpheat.module"));
  B.CreateRetVoid();
  appendToGlobalCtors(M, Constructor, RegisterPriority);
}

static Error linkRuntime(Module &M) {
  std::unique_ptr<Module> Runtime = loadBitcodeFor(M, hostRuntimeBitcode());
  Comdat *Group = Runtime->getOrInsertComdat(RegisterName);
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

Error addHostHooks(Module &M, StringRef DefaultPattern) {
  SmallVector<Function *> Hooked;
  for (Function &F : M)
    if (F.isDeclaration() && !F.use_empty() &&
        F.getReturnType()->isIntegerTy(32) &&
        (startsKernels(F.getName()) || resetsDevice(F.getName())))
      Hooked.push_back(&F);
  GlobalVariable *Symbol = findModuleSymbol(M);
  if (Hooked.empty() && !Symbol)
    return Error::success();

  const Triple &Host = M.getTargetTriple();
  if (Host.getArchName() != WARPHEAT_HOST_ARCH || !Host.isOSLinux())
    return createStringError(
        "the runtime is built for " WARPHEAT_HOST_ARCH " Linux, not " +
        Host.str() + "; build Warpheat on that kind of machine");
  for (Function *Api : Hooked)
    wrap(*Api);
  if (Symbol)
    registerModule(*Symbol, DefaultPattern);
  return linkRuntime(M);
}

} // namespace warpheat
