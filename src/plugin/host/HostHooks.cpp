#include "plugin/host/HostHooks.h"

#include "abi/HostHooks.h"
#include "passes/ModuleSymbol.h"
#include "plugin/host/HostApi.h"
#include "plugin/host/KernelTable.h"
#include "plugin/host/LinkRuntime.h"
#include "plugin/host/Runtimes.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/ProfileData/InstrProf.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace warpheat {

/// This hook also names the runtime's comdat group.
static constexpr StringLiteral RegisterHook = "register_v3";

static void callAfterLaunch(IRBuilder<> &B, const HostApi &Api,
                            CallInst &Launch) {
  const StringRef Name = Launch.getCalledFunction()->getName();
  const LaunchCall &Info = *Api.findLaunch(Name);
  const unsigned Operand =
      Info.Operand + (Info.Operand < 0 ? Launch.arg_size() : 0);
  Value *Stream = ConstantPointerNull::get(B.getPtrTy());
  if (Operand < Launch.arg_size() &&
      Launch.getArgOperand(Operand)->getType()->isPointerTy())
    Stream = Launch.getArgOperand(Operand);
  Value *Form = B.getInt32(
      Info.Form |
      (Name.ends_with(Api.PerThreadSuffix) ? abi::NullIsPerThread : 0));
  if (Info.Form == abi::InLaunchList)
    Form = B.CreateOr(
        B.CreateShl(Launch.getArgOperand(Operand + 1), abi::StreamFormBits),
        Form);
  B.CreateCall(Launch.getModule()->getOrInsertFunction(
                   Api.hook("after_launch"), B.getVoidTy(), B.getInt32Ty(),
                   B.getPtrTy(), B.getInt32Ty()),
               {&Launch, Stream, Form});
}

/// Replaces \p Called with a wrapper that calls the hooks around it. Unlike
/// hooks at each call site, a wrapper also catches calls through function
/// pointers.
static void wrap(Function &Called, const HostApi &Api) {
  Module &M = *Called.getParent();
  Function *Wrapper = createInternal(M, Called.getFunctionType(),
                                     "warpheat." + Called.getName());
  const AttributeList Attributes =
      Called.getAttributes().removeFnAttributes(M.getContext());
  Wrapper->setAttributes(Attributes.addFnAttributes(
      M.getContext(),
      AttrBuilder(M.getContext(), Wrapper->getAttributes().getFnAttrs())));
  Called.replaceAllUsesWith(Wrapper);

  IRBuilder<> B(&Wrapper->getEntryBlock());
  const bool Launches = Api.findLaunch(Called.getName());
  B.CreateCall(M.getOrInsertFunction(
      Api.hook(Launches ? "before_launch" : "before_reset"), B.getVoidTy()));
  CallInst *Result = B.CreateCall(
      &Called, SmallVector<Value *>(make_pointer_range(Wrapper->args())));
  Result->setAttributes(Attributes);
  if (Launches)
    callAfterLaunch(B, Api, *Result);
  B.CreateRet(Result);
}

static bool isCalledApi(const Function *F) {
  return F && F->isDeclaration() && !F->use_empty() &&
         F->getReturnType()->isIntegerTy(32);
}

/// Redirects uses of \p Called to the runtime's replacement, and returns true
/// if any changed. Unless \p Stubs is null, direct calls for kernels that are
/// not in the table are left alone, so that they cost nothing.
static bool replace(Function *Called, const HostApi &Api,
                    const KernelStubs *Stubs) {
  auto NeedsHook = [&](const Use &Used) {
    const auto *Call = dyn_cast<CallBase>(Used.getUser());
    return !Call || !Stubs || none_of(Call->args(), [&](const Value *Argument) {
      return Stubs->isUnlisted(Argument);
    });
  };
  if (!isCalledApi(Called) || none_of(Called->uses(), NeedsHook))
    return false;
  Called->replaceUsesWithIf(
      Called->getParent()
          ->getOrInsertFunction(Api.hook(Called->getName()),
                                Called->getFunctionType(),
                                Called->getAttributes())
          .getCallee(),
      NeedsHook);
  return true;
}

static void registerAtStartUp(Module &M, const HostApi &Api,
                              GlobalVariable *Symbol, GlobalVariable *Table,
                              StringRef DefaultPattern) {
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
      M.getOrInsertFunction(Api.hook(RegisterHook), B.getVoidTy(), B.getPtrTy(),
                            B.getPtrTy(), B.getInt32Ty(), B.getPtrTy()),
      {HostModule, Table ? Table : Null,
       B.getInt32(Table ? Table->getValueType()->getArrayNumElements() : 0),
       Pattern});
  B.CreateRetVoid();
  appendToGlobalCtors(M, Constructor, EarliestPriority);
}

/// The note is built in IR because C++ cannot express the distance between two
/// symbols as a constant.
GlobalVariable &addNote(Module &M, abi::RuntimeKind Kind, const Twine &Name,
                        GlobalVariable &Target) {
  IRBuilder<> B(M.getContext());
  const abi::RuntimeNote Blank = {.Kind = Kind};
  constexpr size_t Fixed = offsetof(abi::RuntimeNote, Offset);
  Constant *Start = ConstantDataArray::get(
      M.getContext(),
      ArrayRef(reinterpret_cast<const uint8_t *>(&Blank), Fixed));
  auto *Note = new GlobalVariable(
      M, StructType::get(Start->getType(), B.getInt32Ty()), /*isConstant=*/true,
      GlobalValue::WeakAnyLinkage, nullptr, Name);
  Value *Distance =
      B.CreateSub(B.CreatePtrToInt(&Target, B.getInt64Ty()),
                  B.CreatePtrToInt(B.CreatePtrAdd(Note, B.getInt64(Fixed)),
                                   B.getInt64Ty()));
  Note->setInitializer(ConstantStruct::getAnon(
      {Start, cast<Constant>(B.CreateTrunc(Distance, B.getInt32Ty()))}));
  Note->setVisibility(GlobalValue::HiddenVisibility);
  Note->setSection(".note.warpheat");
  Note->setAlignment(Align(4));
  Note->setComdat(Target.getComdat());
  appendToUsed(M, Note);
  return *Note;
}

static Error addRuntime(Module &M, const HostApi &Api) {
  const Triple &Host = M.getTargetTriple();
  if (&Api == &Hip && Host.isOSWindows() && Host.getArch() == Triple::x86_64)
    return linkRuntimeOnWindows(M, windowsRuntimeBitcode(), Api.Prefix);
  if (Error Failure =
          linkRuntime(M, Api.RuntimeBitcode(), Api.Prefix, RegisterHook))
    return Failure;
  addNote(M, Api.Kind, Api.hook("note"),
          *M.getNamedGlobal(Api.hook("process")));
  return Error::success();
}

Error catchSignals(Module &M) {
  constexpr StringLiteral Prefix = "__warpheat_signals_";
  constexpr StringLiteral Hook = "catch_v1";
  if (Error Failure = linkRuntime(M, signalsBitcode(), Prefix, Hook))
    return Failure;
  addNote(M, abi::RuntimeKind::Signals, Prefix + "note",
          *M.getNamedGlobal((Prefix + "part").str()));
  appendToGlobalCtors(M, M.getFunction((Prefix + Hook).str()),
                      EarliestPriority);
  return Error::success();
}

/// Redirects the function of LLVM 23's runtime with which a program saves its
/// device counts. Returns true if \p M calls it.
static bool replaceCollectCall(Module &M) {
  Function *Called = M.getFunction("__llvm_profile_hip_collect_device_data");
  if (!isCalledApi(Called))
    return false;
  Called->replaceAllUsesWith(
      M.getOrInsertFunction(Hip.hook("collect_device_data"),
                            Called->getFunctionType())
          .getCallee());
  return true;
}

static Error addHooksOf(const HostApi &Api, Module &M, bool Trains,
                        StringRef DefaultPattern, const BuiltKernels &Kernels) {
  SmallVector<Function *> Hooked;
  for (Function &F : M)
    if (isCalledApi(&F) &&
        (is_contained(Api.Resets, F.getName()) ||
         (Api.findLaunch(F.getName()) && !F.arg_empty() && Trains)))
      Hooked.push_back(&F);
  for (Function *Called : Hooked)
    wrap(*Called, Api);

  KernelStubs Stubs(M);
  const bool IsKernelApi = &apiOf(M) == &Api;
  GlobalVariable *Table = IsKernelApi ? Stubs.emitTable(Kernels) : nullptr;
  GlobalVariable *Symbol = IsKernelApi ? findModuleSymbol(M) : nullptr;
  bool NeedsRuntime = Table || Symbol || !Hooked.empty();
  // If the API's launches have no hooks around them, the replacement does that
  // work too, so it must see every kernel.
  const bool HooksAllKernels = Trains && Api.Launches.empty();
  for (const StringRef Name : Api.KernelCalls)
    NeedsRuntime |=
        replace(M.getFunction(Name), Api, HooksAllKernels ? nullptr : &Stubs);
  for (const StringRef Name : Api.ModuleCalls)
    NeedsRuntime |= Trains && replace(M.getFunction(Name), Api, &Stubs);
  NeedsRuntime |= Trains && &Api == &Hip && replaceCollectCall(M);
  if (!NeedsRuntime)
    return Error::success();
  registerAtStartUp(M, Api, Symbol, Table, DefaultPattern);
  return addRuntime(M, Api);
}

Error addHostHooks(Module &M, bool Trains, StringRef DefaultPattern,
                   const BuiltKernels &Kernels) {
  // Under `cover`, a file without device code has counts to save too.
  bool HasCounts = DefaultPattern.ends_with(abi::FixedPatternEnd) &&
                   M.getNamedGlobal(getCoverageMappingVarName());
  for (const HostApi *Api : {&Cuda, &Hip, &OpenMp}) {
    if (Error Failure = addHooksOf(*Api, M, Trains, DefaultPattern, Kernels))
      return Failure;
    HasCounts |= Trains && M.getFunction(Api->hook(RegisterHook));
  }
  return HasCounts && canLinkRuntime(M) ? catchSignals(M) : Error::success();
}

} // namespace warpheat
