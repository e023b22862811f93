#include "plugin/host/HostHooks.h"

#include "abi/HostHooks.h"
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

static void callAfterLaunch(IRBuilder<> &B, StringRef Api, CallInst &Launch) {
  const bool HasConfig = Api.contains("KernelEx");
  Value *Stream = Launch.getArgOperand(HasConfig ? 0 : Launch.arg_size() - 1);
  if (!Stream->getType()->isPointerTy())
    Stream = ConstantPointerNull::get(B.getPtrTy());
  B.CreateCall(
      Launch.getModule()->getOrInsertFunction("__warpheat_after_launch",
                                              B.getVoidTy(), B.getInt32Ty(),
                                              B.getPtrTy(), B.getInt32Ty()),
      {&Launch, Stream,
       B.getInt32((HasConfig ? abi::InLaunchConfig : 0) |
                  (Api.ends_with("_ptsz") ? abi::NullIsPerThread : 0))});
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
  const bool Launches = startsKernels(Api.getName());
  B.CreateCall(M.getOrInsertFunction(Launches ? "__warpheat_before_launch"
                                              : "__warpheat_before_reset",
                                     B.getVoidTy()));
  CallInst *Result = B.CreateCall(
      &Api, SmallVector<Value *>(make_pointer_range(Wrapper->args())));
  Result->setAttributes(Attributes);
  if (Launches)
    callAfterLaunch(B, Api.getName(), *Result);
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
  Constant *HostModule = Null;
  if (Symbol) {
    Constant *Members = ConstantStruct::getAnon({Null, Symbol});
    HostModule = new GlobalVariable(M, Members->getType(), /*isConstant=*/false,
                                    GlobalValue::InternalLinkage, Members,
                                    "warpheat.module");
  }
  B.CreateCall(
      M.getOrInsertFunction(RegisterName, B.getVoidTy(), B.getPtrTy(),
                            B.getPtrTy(), B.getInt32Ty(), B.getPtrTy()),
      {HostModule, Table ? Table : Null,
       B.getInt32(Table ? Table->getValueType()->getArrayNumElements() : 0),
       Pattern});
  B.CreateRetVoid();
  appendToGlobalCtors(M, Constructor, EarliestPriority);
}

/// C++ cannot write the distance between two symbols as a constant.
static void addRuntimeNote(Module &M) {
  IRBuilder<> B(M.getContext());
  const abi::RuntimeNote Blank;
  constexpr size_t Fixed = offsetof(abi::RuntimeNote, Offset);
  Constant *Start = ConstantDataArray::get(
      M.getContext(),
      ArrayRef(reinterpret_cast<const uint8_t *>(&Blank), Fixed));
  auto *Note = new GlobalVariable(
      M, StructType::get(Start->getType(), B.getInt32Ty()), /*isConstant=*/true,
      GlobalValue::WeakAnyLinkage, nullptr, "__warpheat_note");
  Value *Distance = B.CreateSub(
      B.CreatePtrToInt(M.getNamedGlobal("__warpheat_process"), B.getInt64Ty()),
      B.CreatePtrToInt(B.CreatePtrAdd(Note, B.getInt64(Fixed)),
                       B.getInt64Ty()));
  Note->setInitializer(ConstantStruct::getAnon(
      {Start, cast<Constant>(B.CreateTrunc(Distance, B.getInt32Ty()))}));
  Note->setVisibility(GlobalValue::HiddenVisibility);
  Note->setSection(".note.warpheat");
  Note->setAlignment(Align(4));
  Note->setComdat(M.getOrInsertComdat(RegisterName));
  appendToUsed(M, Note);
}

static bool isCalledApi(const Function *F) {
  return F && F->isDeclaration() && !F->use_empty() &&
         F->getReturnType()->isIntegerTy(32);
}

Error addHostHooks(Module &M, StringRef DefaultPattern,
                   const BuiltKernels &Kernels) {
  SmallVector<Function *> Hooked;
  for (Function &F : M)
    if (isCalledApi(&F) && (resetsDevice(F.getName()) ||
                            (startsKernels(F.getName()) && !F.arg_empty() &&
                             !DefaultPattern.empty())))
      Hooked.push_back(&F);
  for (Function *Api : Hooked)
    wrap(*Api);

  KernelStubs Stubs(M);
  GlobalVariable *Table = Stubs.emitTable(Kernels);
  GlobalVariable *Symbol = findModuleSymbol(M);
  bool NeedsRuntime = Table || Symbol || !Hooked.empty();
  for (const StringRef Name : Replaced)
    if (Function *Api = M.getFunction(Name); isCalledApi(Api))
      NeedsRuntime |= replace(*Api, Stubs);
  if (!NeedsRuntime)
    return Error::success();
  registerAtStartUp(M, Symbol, Table, DefaultPattern);
  if (Error Failure = carry(M, hostRuntimeBitcode(), RegisterName))
    return Failure;
  addRuntimeNote(M);
  return Error::success();
}

} // namespace warpheat
