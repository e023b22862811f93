#include "plugin/host/HostHooks.h"

#include "plugin/Bitcode.h"
#include "plugin/ModuleSymbol.h"
#include "plugin/host/CarriedCode.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral RegisterName = "__warpheat_register";

/// By prefix, which covers the Ex forms and the per-thread stream twins.
static bool startsKernels(StringRef Name) {
  return Name.starts_with("cudaLaunchKernel") ||
         Name.starts_with("cudaLaunchCooperativeKernel") ||
         Name.starts_with("cudaGraphLaunch");
}

static bool resetsDevice(StringRef Name) {
  return Name == "cudaDeviceReset" || Name == "cudaThreadExit";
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
  appendToGlobalCtors(M, Constructor, EarliestPriority);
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

  for (Function *Api : Hooked)
    wrap(*Api);
  if (Symbol)
    registerModule(*Symbol, DefaultPattern);
  return carry(M, hostRuntimeBitcode(), RegisterName);
}

} // namespace warpheat
