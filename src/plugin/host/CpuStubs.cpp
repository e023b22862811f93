// A build system may show the launcher only its CUDA compiles, and neither the
// C++ files nor the link. So each CUDA object defines the whole CUDA runtime,
// weakly, as stubs that jump into the CPU device's library:
//
//   cudaMalloc(...) { goto *__warpheat_cpu_find(Library, "cudaMalloc"); }
//
// The stubs override a shared cudart. A static cudart is a single object, which
// one missing name would pull in, and it would then override every stub. So
// there is a stub for each of its exports, supported or not, and a check at
// start-up. HIP's library is always shared, so it needs stubs only for what is
// supported or called.
//
// The CPU device also creates the handles of cuBLAS and similar libraries. The
// real library must never see such a handle, so each function that takes one
// has a stub too.

#include "plugin/host/CpuStubs.h"

#include "abi/CpuHipCalls.h"
#include "abi/CpuImage.h"
#include "plugin/host/HostHooks.h"
#include "plugin/host/LinkRuntime.h"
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

/// The symbols that cudart defines, one to a line, as llvm-nm prints them.
static constexpr char CudartSymbols[] = {
#embed "cudart-symbols.txt" suffix(, 0)
};

/// The library functions that need stubs, one to a line. See
/// cmake/LibraryCalls.cmake.
static constexpr char LibraryCalls[] = {
#embed "library-calls.txt" suffix(, 0)
};

/// These functions of cuBLAS use the device without a handle.
static constexpr StringLiteral CublasTransfers[] = {
    "cublasGetMatrix", "cublasGetVector", "cublasSetMatrix", "cublasSetVector"};

/// The entry points of the driver and NVIDIA's libraries, which would look for
/// a GPU.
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

/// Returns true if the function's stub only stops the program. That holds for
/// the library functions that compute, which are most of them.
static bool stopsProgram(StringRef Name) {
  return (Name.starts_with("cublas") || Name.starts_with("cusolver") ||
          Name.starts_with("cusparse")) &&
         none_of(std::array{"Create", "Destroy", "Get", "Set"},
                 [&](StringRef Verb) { return Name.contains(Verb); });
}

/// Defines and returns a stub, or returns null if \p M already defines \p Name.
/// A variadic thunk forwards any arguments but needs much code, so a stub that
/// has no use for its arguments is not variadic.
static Function *defineStub(Module &M, StringRef Name, Constant *Library,
                            StringRef Group = FindName) {
  GlobalValue *Existing = M.getNamedValue(Name);
  if (Existing && !Existing->isDeclaration())
    return nullptr;
  IRBuilder<> B(M.getContext());
  Function *Stub = createInternal(
      M, FunctionType::get(B.getVoidTy(), !stopsProgram(Name)), Name);
  if (Existing) {
    Existing->replaceAllUsesWith(Stub);
    Stub->takeName(Existing);
    Existing->eraseFromParent();
  }
  Stub->setLinkage(GlobalValue::WeakAnyLinkage);
  // A protected stub is visible to other libraries, but a shared cudart cannot
  // interpose it.
  Stub->setVisibility(GlobalValue::ProtectedVisibility);
  Stub->setComdat(M.getOrInsertComdat(Group));
  Stub->addFnAttr("thunk");
  // These settings make the stub quick to compile.
  Stub->setSection(".text.warpheat");
  Stub->addFnAttr(Attribute::NoInline);
  Stub->addFnAttr(Attribute::OptimizeNone);

  B.SetInsertPoint(&Stub->getEntryBlock());
  Value *Callee = B.CreateCall(
      M.getOrInsertFunction(FindName, B.getPtrTy(), B.getPtrTy(), B.getPtrTy()),
      {Library, B.CreateGlobalString(Name)});
  B.CreateCall(Stub->getFunctionType(), Callee)
      ->setTailCallKind(CallInst::TCK_MustTail);
  B.CreateRetVoid();
  return Stub;
}

static void checkAtStartUp(Function &Stub) {
  Module &M = *Stub.getParent();
  IRBuilder<> B(M.getContext());
  Function *Check = createInternal(M, FunctionType::get(B.getVoidTy(), false),
                                   "warpheat.check");
  // The linker keeps the alias from the same group as the stub, so the two
  // differ only if the real cudart overrode the stub.
  auto *Alias = GlobalAlias::create(GlobalValue::WeakAnyLinkage,
                                    "__warpheat_cpu_stub", &Stub);
  Alias->setVisibility(GlobalValue::HiddenVisibility);
  B.SetInsertPoint(&Check->getEntryBlock());
  B.SetInsertPoint(B.CreateRetVoid());
  B.SetInsertPoint(SplitBlockAndInsertIfThen(
      B.Insert(new ICmpInst(CmpInst::ICMP_NE, &Stub, Alias)),
      B.GetInsertPoint(),
      /*Unreachable=*/false));
  B.CreateCall(
      M.getOrInsertFunction("__warpheat_cpu_displaced", B.getVoidTy()));
  appendToGlobalCtors(M, Check, EarliestPriority);
}

/// Gives \p Constructor the earliest priority. All relocatable files must be
/// registered before any constructor launches a kernel.
static void runEarliest(Function &Constructor) {
  Module &M = *Constructor.getParent();
  transformGlobalCtors(M, [&](Constant *Entry) {
    return Entry->getOperand(1) == &Constructor ? nullptr : Entry;
  });
  appendToGlobalCtors(M, &Constructor, EarliestPriority);
}

/// Defines the function that relocatable code leaves to the device link:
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
  // Clang appends a zero byte to the bitcode, which CodeSize leaves out.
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
  // The vendors' tools would expect a fat binary in the original sections.
  Image.setSection("");
  Wrapper.setSection("");
  // The alias names the wrapper for the device link. It is made private, since
  // two builds of one file would have the same name.
  for (User *Alias : Wrapper.users())
    if (isa<GlobalAlias>(Alias))
      cast<GlobalAlias>(Alias)->setLinkage(GlobalValue::PrivateLinkage);
  return Error::success();
}

/// Defines the variable for the fat binary's handle, which relocatable HIP
/// leaves to the device link. Returns true if the module is relocatable.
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
  if (Error Failure =
          linkRuntime(M, cpuLoaderBitcode(), "__warpheat_", "cpu_find"))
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
  // These stubs stay out of the group, since each file calls different
  // functions.
  for (Function &Called : make_early_inc_range(M))
    if (Called.isDeclaration() && RuntimeCall.match(Called.getName()))
      defineStub(M, Called.getName().str(), Path)->setComdat(nullptr);
  return Error::success();
}

static Error addCudaStubs(Module &M, GlobalVariable *Path) {
  // The loader is linked first, so that the stubs can join its group.
  if (Error Failure =
          linkRuntime(M, cpuLoaderBitcode(), "__warpheat_", "cpu_find"))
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
