#include "cpu/Image.h"

#include "cpu/Submodule.h"
#include "cpu/lower/Emit.h"
#include "cpu/lower/Passes.h"
#include "cpu/run/Stop.h"
#include "lift/Lift.h"
#include "support/LiftedMarks.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/ExecutionEngine/Orc/CompileUtils.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace warpheat::cpu {

static void stopOnErrors(const DiagnosticInfo *Info, void * /*Context*/) {
  if (Info->getSeverity() != DS_Error)
    return;
  std::string Text;
  raw_string_ostream Out(Text);
  DiagnosticPrinterRawOStream Printer(Out);
  Info->print(Printer);
  stopOnError(createStringError(Text));
}

static void prepareVariable(GlobalVariable &Variable) {
  if (!Variable.isDeclaration() || isShared(Variable))
    return;
  // Unoptimized code takes the address of built-in variables such as threadIdx,
  // but never reads them.
  if (Variable.hasExternalWeakLinkage() || Variable.use_empty())
    return Variable.setInitializer(
        Constant::getNullValue(Variable.getValueType()));
  stop("no device code of the program defines the variable " +
       demangle(Variable.getName()));
}

static unsigned maxThreads(const Function &Kernel) {
  StringRef Bounds = Kernel.getFnAttribute("nvvm.maxntid").getValueAsString();
  if (Bounds.empty())
    Bounds = Kernel.getFnAttribute("amdgpu-flat-work-group-size")
                 .getValueAsString()
                 .split(',')
                 .second;
  uint64_t Threads = Bounds.empty() ? MaxThreadsPerBlock : 1;
  for (const StringRef Bound : split(Bounds, ','))
    if (unsigned Count = 0; to_integer(Bound, Count))
      Threads *= Count;
  return std::min<uint64_t>(Threads, MaxThreadsPerBlock);
}

/// Returns the layout of the packed arguments, and the largest block size.
static KernelShape shapeOf(const Function &Kernel) {
  const DataLayout &Layout = Kernel.getDataLayout();
  KernelShape Shape;
  Shape.MaxThreads = maxThreads(Kernel);
  for (const Argument &Formal : Kernel.args()) {
    const bool InMemory = Formal.hasPointeeInMemoryValueAttr();
    Type *Stored =
        InMemory ? Formal.getPointeeInMemoryValueType() : Formal.getType();
    const Align Alignment =
        std::max(Layout.getABITypeAlign(Stored),
                 InMemory ? Formal.getParamAlign().valueOrOne() : Align());
    const uint64_t Offset = alignTo(Shape.ArgumentBytes, Alignment);
    const uint64_t Size = Layout.getTypeAllocSize(Stored);
    Shape.Parameters.push_back({Offset, Size});
    Shape.ArgumentBytes = Offset + Size;
    Shape.ArgumentAlignment = std::max(Shape.ArgumentAlignment, Alignment);
  }
  return Shape;
}

/// Replaces each kernel's address with that of a LaunchableKernel, since device
/// code uses the address only to launch the kernel.
static void describeLaunchableKernels(Module &M) {
  Type *Word = Type::getInt32Ty(M.getContext());
  for (Function &Kernel : M) {
    Kernel.removeDeadConstantUsers();
    if (!Kernel.hasKernelCallingConv() || Kernel.empty() || Kernel.use_empty())
      continue;
    const KernelShape Shape = shapeOf(Kernel);
    Constant *Record = ConstantStruct::getAnon(
        {ConstantInt::get(Word, Shape.ArgumentBytes),
         ConstantInt::get(Word, Shape.MaxThreads),
         ConstantDataArray::getString(M.getContext(), Kernel.getName())});
    auto *Launchable =
        new GlobalVariable(M, Record->getType(), /*isConstant=*/false,
                           GlobalValue::InternalLinkage, Record, "launchable");
    Kernel.replaceUsesWithIf(Launchable, [](const Use &Used) {
      const auto *Call = dyn_cast<CallBase>(Used.getUser());
      return !Call || !Call->isCallee(&Used);
    });
  }
}

/// Gives external linkage to what submodules must share: variables and
/// address-taken functions. Each submodule gets its own copy of the other
/// functions.
static void prepareSymbols(Module &M) {
  for (GlobalAlias &Alias : make_early_inc_range(M.aliases())) {
    Alias.replaceAllUsesWith(Alias.getAliasee());
    Alias.eraseFromParent();
  }
  for (GlobalVariable &Variable : make_early_inc_range(M.globals())) {
    if (Variable.getName().starts_with("llvm.")) {
      Variable.eraseFromParent();
      continue;
    }
    prepareVariable(Variable);
    // The host writes to constant memory, and a reset writes to every variable.
    Variable.setConstant(false);
  }
  describeLaunchableKernels(M);
  for (GlobalObject &Object : M.global_objects()) {
    if (Object.isDeclaration())
      continue;
    Object.removeDeadConstantUsers();
    const auto *F = dyn_cast<Function>(&Object);
    Object.setName(DefinedPrefix + Object.getName().str());
    Object.setComdat(nullptr);
    Object.setSection("");
    Object.setVisibility(GlobalValue::DefaultVisibility);
    Object.setLinkage(F && !F->hasAddressTaken()
                          ? GlobalValue::InternalLinkage
                          : GlobalValue::ExternalLinkage);
    Object.setDSOLocal(Object.hasLocalLinkage());
  }
}

static std::unique_ptr<Module> parse(StringRef Code, LLVMContext &Context) {
  if (isBitcode(Code.bytes_begin(), Code.bytes_end()))
    return stopOnError(parseBitcodeFile({Code, "device code"}, Context));
  return stopOnError(lift::liftModule(
      stopOnError(warpheat::ptx::Module::parse(Code)), Context));
}

/// The link would drop a static variable that only a duplicate of a template
/// kernel uses, though the host can still name it.
static void keepStaticVariables(Module &M) {
  SmallVector<GlobalValue *> Variables;
  for (GlobalVariable &Variable : M.globals())
    if (Variable.hasLocalLinkage() && !isShared(Variable))
      Variables.push_back(&Variable);
  appendToCompilerUsed(M, Variables);
}

static std::unique_ptr<Module> load(ArrayRef<StringRef> Codes,
                                    LLVMContext &Context) {
  Context.setDiagnosticHandlerCallBack(stopOnErrors);
  std::unique_ptr<Module> FullModule = parse(Codes.front(), Context);
  Linker ModuleLinker(*FullModule);
  for (const StringRef Code : Codes.drop_front()) {
    std::unique_ptr<Module> Part = parse(Code, Context);
    keepStaticVariables(*Part);
    ModuleLinker.linkInModule(std::move(Part));
  }
  stripNonLineTableDebugInfo(*FullModule);
  prepareSymbols(*FullModule);
  return FullModule;
}

Image::Image(ArrayRef<StringRef> Codes, TargetMachine &Host)
    : Host(Host), FullModule(load(Codes, Context)),
      Gpu(Vendor::of(*FullModule)), Shared(*FullModule), Tables(*FullModule) {}

std::vector<const GlobalVariable *> Image::variables() const {
  std::vector<const GlobalVariable *> Variables;
  for (const GlobalVariable &Variable : FullModule->globals())
    if (!isShared(Variable))
      Variables.push_back(&Variable);
  return Variables;
}

void Image::noteLoaded(const GlobalVariable &Variable, void *Address) {
  if (Variable.hasAttribute(ManagedAttribute))
    Managed[Variable.getName()] = Address;
}

StringRef Image::architecture() const {
  for (const Function &F : *FullModule)
    if (F.hasFnAttribute("target-cpu"))
      return F.getFnAttribute("target-cpu").getValueAsString();
  return "";
}

bool Image::hasKernel(StringRef Name) const {
  return FullModule->getFunction((DefinedPrefix + Name).str());
}

std::unique_ptr<MemoryBuffer> Image::compile(Module &Submodule) {
  Submodule.setTargetTriple(Host.getTargetTriple());
  Submodule.setDataLayout(Host.createDataLayout());
  lowerForHost(Submodule, Gpu, Shared, Tables, NextOrdinal, Host);
  std::string Problems;
  if (raw_string_ostream Out(Problems); verifyModule(Submodule, &Out))
    stopOnError(createStringError(Problems));
  return stopOnError(orc::SimpleCompiler(Host)(Submodule));
}

std::unique_ptr<MemoryBuffer> Image::compileData() {
  SmallVector<GlobalObject *> Roots;
  for (GlobalObject &Object : FullModule->global_objects())
    if (!Object.isDeclaration() && !Object.hasLocalLinkage() &&
        !isShared(Object) && !Managed.contains(Object.getName()))
      Roots.push_back(&Object);
  return compile(*copySubmodule(*FullModule, Roots));
}

/// Adds a function that calls \p Kernel with arguments from a packed buffer.
static void addEntry(Function &Kernel, StringRef Name,
                     const KernelShape &Shape) {
  Module &M = *Kernel.getParent();
  IRBuilder<> B(M.getContext());
  Function *Entry = Function::Create(
      FunctionType::get(B.getVoidTy(), {B.getPtrTy(), B.getPtrTy()}, false),
      GlobalValue::ExternalLinkage, entryName(Name), M);
  Entry->addFnAttr(EntryAttribute);
  Entry->setDoesNotThrow();
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Entry));

  SmallVector<Value *> Arguments;
  for (const auto [Formal, Parameter] : zip(Kernel.args(), Shape.Parameters)) {
    Value *Address =
        B.CreateInBoundsPtrAdd(Entry->getArg(1), B.getInt64(Parameter.Offset));
    Arguments.push_back(Formal.hasPointeeInMemoryValueAttr()
                            ? B.CreateAddrSpaceCast(Address, Formal.getType())
                            : B.CreateLoad(Formal.getType(), Address));
  }
  B.CreateCall(&Kernel, Arguments)
      ->setAttributes(
          Kernel.getAttributes().removeFnAttributes(M.getContext()));
  callHost(B, calls::exitThread, Entry->getArg(0));
  B.CreateUnreachable();
}

std::unique_ptr<MemoryBuffer> Image::compileKernel(StringRef Name,
                                                   KernelShape &Shape) {
  Function *Original = FullModule->getFunction((DefinedPrefix + Name).str());
  const std::unique_ptr<Module> Submodule =
      copySubmodule(*FullModule, {Original});
  Function &Kernel = *Submodule->getFunction(Original->getName());
  Kernel.setLinkage(GlobalValue::InternalLinkage);
  Shape = shapeOf(Kernel);
  addEntry(Kernel, Name, Shape);
  Shape.IsAmd = Gpu.IsAmd;
  for (const GlobalVariable &Variable : Submodule->globals())
    if (const SharedRange *Range = Shared.find(Variable.getName()))
      Shape.StaticSharedBytes += Range->Size;
  return compile(*Submodule);
}

} // namespace warpheat::cpu
