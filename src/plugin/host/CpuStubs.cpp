// A build system may show the launcher only its CUDA compiles, and neither the
// C++ files nor the link. So each CUDA object defines the whole CUDA runtime,
// weakly, as stubs that jump into the CPU device's library:
//
//   cudaMalloc(...) { goto *__warpheat_cpu_find(Library, "cudaMalloc"); }
//
// They win over a shared cudart. A static one is a single object, which one
// missing name would pull in, and it would then win over every stub. Hence a
// stub for each of its exports, supported or not, and a check at start-up.
// HIP's library is always shared, so it needs stubs only for what is supported
// or called.
//
// The CPU device also makes the handles of cuBLAS and its like. The real
// library must never see one, so each function that takes one has a stub too.

#include "plugin/host/CpuStubs.h"

#include "abi/CpuHipCalls.h"
#include "abi/CpuImage.h"
#include "plugin/host/CarriedCode.h"
#include "plugin/host/HostHooks.h"
#include "plugin/host/Runtimes.h"
#include "support/DeviceSymbols.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/Regex.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

// ccache does not notice when a file that is embedded here changes, unless it
// has to preprocess this one. A mention of __TIME__ makes it do that.

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral FindName = "__warpheat_cpu_find";
static constexpr StringLiteral RegisterName = "__cudaRegisterFatBinary";

/// A name on each line, among others.
static constexpr char CudartSymbols[] = {
#embed "cudart-symbols.txt" suffix(, 0)
};

/// A name on each line. See cmake/LibraryCalls.cmake.
static constexpr char LibraryCalls[] = {
#embed "library-calls.txt" suffix(, 0)
};

/// These functions of cuBLAS use the device without a handle.
static constexpr StringLiteral CublasTransfers[] = {
    "cublasGetMatrix", "cublasGetVector", "cublasSetMatrix", "cublasSetVector"};

/// The ways into the driver and NVIDIA's libraries, which would look for a GPU.
static constexpr StringLiteral LibraryEntries[] = {
    "cuInit",           "cublasInit",       "cublasCreate_v2",
    "cublasLtCreate",   "cublasXtCreate",   "cudnnCreate",
    "cufftCreate",      "cufftPlan1d",      "cufftPlan2d",
    "cufftPlan3d",      "cufftPlanMany",    "curandCreateGenerator",
    "cusolverDnCreate", "cusolverSpCreate", "cusparseCreate",
    "cutensorCreate",   "ncclCommInitAll",  "ncclCommInitRank"};

static constexpr StringLiteral HipLibraryEntries[] = {
    "hipblasCreate",         "hipfftCreate",           "hiprandCreateGenerator",
    "hipsolverCreate",       "hipsparseCreate",        "hiprtcCreateProgram",
    "rocblas_create_handle", "rocsparse_create_handle"};

/// Most functions of the libraries compute, and so only stop the program.
static bool onlyStops(StringRef Name) {
  return (Name.starts_with("cublas") || Name.starts_with("cusolver") ||
          Name.starts_with("cusparse")) &&
         none_of(std::array{"Create", "Destroy", "Get", "Set"},
                 [&](StringRef Verb) { return Name.contains(Verb); });
}

/// A variadic thunk passes on whatever arguments it was given. That takes much
/// code, so a stub that has no use for them is not variadic.
static Function *defineStub(Module &M, StringRef Name, Constant *Library,
                            StringRef Group = FindName) {
  GlobalValue *Existing = M.getNamedValue(Name);
  if (Existing && !Existing->isDeclaration())
    return nullptr;
  IRBuilder<> B(M.getContext());
  Function *Stub = createInternal(
      M, FunctionType::get(B.getVoidTy(), !onlyStops(Name)), Name);
  if (Existing) {
    Existing->replaceAllUsesWith(Stub);
    Stub->takeName(Existing);
    Existing->eraseFromParent();
  }
  Stub->setLinkage(GlobalValue::WeakAnyLinkage);
  // Seen from other libraries, yet never displaced by a shared cudart.
  Stub->setVisibility(GlobalValue::ProtectedVisibility);
  Stub->setComdat(M.getOrInsertComdat(Group));
  Stub->addFnAttr("thunk");
  // These make its code quick to generate.
  Stub->setSection(".text.warpheat");
  Stub->addFnAttr(Attribute::NoInline);
  Stub->addFnAttr(Attribute::OptimizeNone);

  B.SetInsertPoint(&Stub->getEntryBlock());
  Value *Found = B.CreateCall(
      M.getOrInsertFunction(FindName, B.getPtrTy(), B.getPtrTy(), B.getPtrTy()),
      {Library, B.CreateGlobalString(Name)});
  B.CreateCall(Stub->getFunctionType(), Found)
      ->setTailCallKind(CallInst::TCK_MustTail);
  B.CreateRetVoid();
  return Stub;
}

static void checkAtStartUp(Function &Stub) {
  Module &M = *Stub.getParent();
  IRBuilder<> B(M.getContext());
  Function *Check = createInternal(M, FunctionType::get(B.getVoidTy(), false),
                                   "warpheat.check");
  // The group that the linker keeps brings its own alias.
  auto *Own = GlobalAlias::create(GlobalValue::WeakAnyLinkage,
                                  "__warpheat_cpu_stub", &Stub);
  Own->setVisibility(GlobalValue::HiddenVisibility);
  B.SetInsertPoint(&Check->getEntryBlock());
  B.SetInsertPoint(B.CreateRetVoid());
  B.SetInsertPoint(SplitBlockAndInsertIfThen(
      B.Insert(new ICmpInst(CmpInst::ICMP_NE, &Stub, Own)), B.GetInsertPoint(),
      /*Unreachable=*/false));
  B.CreateCall(
      M.getOrInsertFunction("__warpheat_cpu_displaced", B.getVoidTy()));
  appendToGlobalCtors(M, Check, EarliestPriority);
}

/// All relocatable files must be known before any constructor launches a
/// kernel.
static void runEarliest(Function &Constructor) {
  Module &M = *Constructor.getParent();
  transformGlobalCtors(M, [&](Constant *Entry) {
    return Entry->getOperand(1) == &Constructor ? nullptr : Entry;
  });
  appendToGlobalCtors(M, &Constructor, EarliestPriority);
}

/// Relocatable code leaves this function to the device link:
///   (registerGlobals, wrapper, ...) { registerGlobals(register(wrapper)); }
static void defineLinkedRegistration(Function &Linked) {
  Module &M = *Linked.getParent();
  Linked.setLinkage(GlobalValue::InternalLinkage);
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", &Linked));
  Value *Handle = B.CreateCall(
      M.getOrInsertFunction(RegisterName, B.getPtrTy(), B.getPtrTy()),
      Linked.getArg(1));
  B.CreateCall(FunctionType::get(B.getVoidTy(), B.getPtrTy(), false),
               Linked.getArg(0), Handle);
  B.CreateRetVoid();
  runEarliest(*cast<CallBase>(Linked.user_back())->getFunction());
}

static Error addLinkerSymbols(Module &Host, StringRef Bitcode) {
  // Both vendors give shared memory this number.
  constexpr unsigned SharedAddressSpace = 3;
  LLVMContext Context;
  Expected<std::unique_ptr<Module>> Device =
      getLazyBitcodeModule({Bitcode, "device code"}, Context);
  if (!Device)
    return Device.takeError();
  std::string Directives;
  for (const GlobalValue &Symbol : (*Device)->global_values())
    if (!Symbol.hasLocalLinkage() && !Symbol.hasExternalWeakLinkage() &&
        !Symbol.getName().starts_with("llvm.") &&
        Symbol.getAddressSpace() != SharedAddressSpace)
      Directives += hostSymbolFor(Symbol.getName(), !Symbol.isDeclaration());
  Host.appendModuleInlineAsm(".pushsection .rodata\n" + Directives +
                             ".popsection");
  return Error::success();
}

static Error addImageHeader(GlobalVariable &Wrapper, StringRef Target,
                            bool Relocatable) {
  auto &Image = cast<GlobalVariable>(*Wrapper.getInitializer()->getOperand(2));
  const StringRef Bitcode =
      cast<ConstantDataArray>(Image.getInitializer())->getRawDataValues();
  // Clang ends it with a zero byte.
  abi::CpuImage Header = {.Magic = abi::CpuImageMagic,
                          .CodeSize = alignDown(Bitcode.size(), 4),
                          .Relocatable = Relocatable};
  if (Relocatable)
    if (Error Failure = addLinkerSymbols(*Wrapper.getParent(),
                                         Bitcode.take_front(Header.CodeSize)))
      return Failure;
  if (Target.consume_front("sm_"))
    Target.consumeInteger(10, Header.ComputeCapability);
  const StringRef Bytes(reinterpret_cast<const char *>(&Header),
                        sizeof(Header));
  Image.replaceInitializer(ConstantDataArray::getString(
      Image.getContext(), (Bytes + Bitcode).str(), /*AddNull=*/false));
  // The vendors' tools read these sections.
  Image.setSection("");
  Wrapper.setSection("");
  // Its name for the device link, which two builds of one file would share.
  for (User *Alias : Wrapper.users())
    if (isa<GlobalAlias>(Alias))
      cast<GlobalAlias>(Alias)->setLinkage(GlobalValue::PrivateLinkage);
  return Error::success();
}

/// Relocatable HIP leaves the variable for its handle to the device link.
static bool defineHipHandle(Module &M) {
  for (GlobalVariable &Handle : M.globals()) {
    if (!Handle.getName().starts_with("__hip_gpubin_handle") ||
        !Handle.isDeclaration())
      continue;
    Handle.setInitializer(Constant::getNullValue(Handle.getValueType()));
    Handle.setLinkage(GlobalValue::InternalLinkage);
    runEarliest(*M.getFunction("__hip_module_ctor"));
    return true;
  }
  return false;
}

static Error addHipStubs(Module &M, StringRef Library, StringRef Target) {
  const bool Relocatable = defineHipHandle(M);
  if (GlobalVariable *Wrapper = M.getNamedGlobal("__hip_fatbin_wrapper"))
    if (Error Failure = addImageHeader(*Wrapper, Target, Relocatable))
      return Failure;
  if (Error Failure = carry(M, cpuLoaderBitcode(), "__warpheat_", "cpu_find"))
    return Failure;

  Constant *Path =
      IRBuilder<>(M.getContext()).CreateGlobalString(Library, "", 0, &M);
  constexpr StringLiteral Group = "__hipRegisterFatBinary";
  for (const StringRef Name : HipLibraryEntries)
    defineStub(M, Name, Path, Group);
  for (const StringRef Name : split(abi::CpuHipCalls, ' '))
    defineStub(M, Name, Path, Group);
  static const Regex RuntimeCall(
      "^(__)?hip(Ext|Drv)?(Device|Event|Func|Get|"
      "Graph|Host|Launch|Malloc|Mem|Module|Occupancy|"
      "Pointer|Register|Stream|Ctx|Ipc|Bind|Create|"
      "Runtime|Driver)[A-Za-z0-9_]*$");
  // Outside the group, since another file has others.
  for (Function &Called : make_early_inc_range(M))
    if (Called.isDeclaration() && RuntimeCall.match(Called.getName()))
      defineStub(M, Called.getName().str(), Path)->setComdat(nullptr);
  return Error::success();
}

static Error addCudaStubs(Module &M, GlobalVariable *Path) {
  // First, so that the stubs can join its group.
  if (Error Failure = carry(M, cpuLoaderBitcode(), "__warpheat_", "cpu_find"))
    return Failure;
  addNote(M, abi::RuntimeKind::CpuDevice, "__warpheat_cpu_note", *Path)
      .setComdat(M.getOrInsertComdat(FindName));
  defineStub(M, "__warpheat_cpu_driver", Path);
  for (const StringRef Name : LibraryEntries)
    defineStub(M, Name, Path);
  for (const StringRef Name : split(StringRef(LibraryCalls).trim(), '\n'))
    defineStub(M, Name, Path);
  for (const StringRef Name : CublasTransfers) {
    defineStub(M, Name, Path);
    defineStub(M, (Name + "Async").str(), Path);
  }
  for (const StringRef Name : split(CudartSymbols, '\n'))
    if (Name.ltrim('_').starts_with("cuda"))
      if (Function *Stub = defineStub(M, Name, Path);
          Stub && Name == RegisterName)
        checkAtStartUp(*Stub);
  return Error::success();
}

Error addNvccStubs(Module &M) {
  GlobalVariable *Path = M.getOrInsertGlobal(abi::CpuLibrarySymbol,
                                             Type::getInt8Ty(M.getContext()));
  Path->setVisibility(GlobalValue::HiddenVisibility);
  return addCudaStubs(M, Path);
}

Error addCpuStubs(Module &M, StringRef Library, StringRef Target) {
  if (Target.starts_with("gfx"))
    return addHipStubs(M, Library, Target);
  const auto Linked = find_if(M, [](const Function &F) {
    return F.getName().starts_with("__cudaRegisterLinkedBinary");
  });
  const bool Relocatable = Linked != M.end();
  if (GlobalVariable *Wrapper = M.getNamedGlobal("__cuda_fatbin_wrapper"))
    if (Error Failure = addImageHeader(*Wrapper, Target, Relocatable))
      return Failure;
  if (Relocatable)
    defineLinkedRegistration(*Linked);
  return addCudaStubs(
      M, IRBuilder<>(M.getContext()).CreateGlobalString(Library, "", 0, &M));
}

} // namespace warpheat
