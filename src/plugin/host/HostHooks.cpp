#include "plugin/host/HostHooks.h"

#include "plugin/Bitcode.h"
#include "plugin/ModuleSymbol.h"
#include "plugin/host/CarriedCode.h"
#include "plugin/host/KernelTable.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral RegisterName = "__warpheat_register";

/// The runtime has a function to call in place of each, after "__warpheat_".
static constexpr StringLiteral Replaced[] = {
    "cudaFuncGetAttributes",   "cudaFuncSetAttribute",
    "cudaFuncSetCacheConfig",  "cudaLaunchKernel",
    "cudaLaunchKernel_ptsz",   "cudaLaunchKernelExC",
    "cudaLaunchKernelExC_ptsz"};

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

/// Leaves a direct call for a kernel that has no record, which so costs
/// nothing.
static bool replace(Function &Api, const KernelStubs &Stubs) {
  auto Matters = [&](const Use &Used) {
    const auto *Call = dyn_cast<CallBase>(Used.getUser());
    return !Call || none_of(Call->args(), [&](const Value *Given) {
      return Stubs.isLeftAlone(Given);
    });
  };
  if (none_of(Api.uses(), Matters))
    return false;
  Api.replaceUsesWithIf(
      Api.getParent()
          ->getOrInsertFunction(("__warpheat_" + Api.getName()).str(),
                                Api.getFunctionType(), Api.getAttributes())
          .getCallee(),
      Matters);
  return true;
}

static void registerAtStartUp(Module &M, GlobalVariable *Symbol,
                              GlobalVariable *Table, StringRef DefaultPattern) {
  Function *Constructor = createInternal(
      M, FunctionType::get(Type::getVoidTy(M.getContext()), false),
      "warpheat.register");
  IRBuilder<> B(&Constructor->getEntryBlock());
  Constant *Null = ConstantPointerNull::get(B.getPtrTy());
  Constant *Pattern =
      DefaultPattern.empty() ? Null : B.CreateGlobalString(DefaultPattern);
  if (Symbol) {
    Constant *HostModule = ConstantStruct::getAnon({Null, Symbol, Pattern});
    B.CreateCall(
        M.getOrInsertFunction(RegisterName, B.getVoidTy(), B.getPtrTy()),
        new GlobalVariable(M, HostModule->getType(), /*isConstant=*/false,
                           GlobalValue::InternalLinkage, HostModule,
                           "warpheat.module"));
  }
  if (Table)
    B.CreateCall(
        M.getOrInsertFunction("__warpheat_register_kernels", B.getVoidTy(),
                              B.getPtrTy(), B.getInt32Ty(), B.getPtrTy()),
        {Table, B.getInt32(Table->getValueType()->getArrayNumElements()),
         Pattern});
  B.CreateRetVoid();
  appendToGlobalCtors(M, Constructor, EarliestPriority);
}

static bool isCalledApi(const Function *F) {
  return F && F->isDeclaration() && !F->use_empty() &&
         F->getReturnType()->isIntegerTy(32);
}

Error addHostHooks(Module &M, StringRef DefaultPattern,
                   const BuiltKernels &Kernels) {
  SmallVector<Function *> Hooked;
  for (Function &F : M)
    if (isCalledApi(&F) &&
        (resetsDevice(F.getName()) ||
         (startsKernels(F.getName()) && !DefaultPattern.empty())))
      Hooked.push_back(&F);
  for (Function *Api : Hooked)
    wrap(*Api);

  KernelStubs Stubs(M);
  GlobalVariable *Table = Stubs.emitTable(Kernels);
  GlobalVariable *Symbol = findModuleSymbol(M);
  bool NeedsRuntime = Table || Symbol;
  if (NeedsRuntime)
    registerAtStartUp(M, Symbol, Table, DefaultPattern);
  for (const StringRef Name : Replaced)
    if (Function *Api = M.getFunction(Name); isCalledApi(Api))
      NeedsRuntime |= replace(*Api, Stubs);
  if (!NeedsRuntime && Hooked.empty())
    return Error::success();
  return carry(M, hostRuntimeBitcode(), RegisterName);
}

} // namespace warpheat
