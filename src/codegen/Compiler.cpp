#include "codegen/Compiler.h"

#include "codegen/ShortSigns.h"
#include "codegen/Unrounded.h"
#include "passes/target/GenericAddresses.h"
#include "passes/target/LoopAlignment.h"
#include "passes/target/PackedLoads.h"
#include "passes/target/PtxDivisions.h"
#include "passes/variants/Pins.h"
#include "passes/variants/SizeLimit.h"
#include "support/LiftedMarks.h"
#include "support/Messages.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Transforms/IPO/FunctionAttrs.h"
#include "llvm/Transforms/Scalar/InstSimplifyPass.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Vectorize/VectorCombine.h"

using namespace llvm;

namespace warpheat::codegen {

static const Target &nvptx() {
  static const Target *Nvptx = [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    std::string Unused;
    return TargetRegistry::lookupTarget(Triple(LiftedTriple), Unused);
  }();
  return *Nvptx;
}

/// Returns the newest feature that LLVM knows, such as "sm_90" or "ptx87",
/// whose number is at most \p Number. A newer toolkit's ptxas accepts code for
/// older versions.
static std::string newestKnown(StringRef Prefix, unsigned Number,
                               unsigned Oldest) {
  static const MCSubtargetInfo *Subtarget =
      nvptx().createMCSubtargetInfo(Triple(LiftedTriple), "", "");
  unsigned Newest = Oldest;
  for (const SubtargetFeatureKV &Feature :
       Subtarget->getAllProcessorFeatures()) {
    StringRef Name = Feature.Key;
    if (unsigned Version = 0; Name.consume_front(Prefix) &&
                              to_integer(Name, Version) && Version <= Number)
      Newest = std::max(Newest, Version);
  }
  return (Prefix + Twine(Newest)).str();
}

static std::unique_ptr<TargetMachine> machineFor(const ptx::Module &Original) {
  TargetOptions Options;
  Options.AllowFPOpFusion = FPOpFusion::Strict;
  // The suffix of a target such as sm_90a is dropped, since only inline PTX
  // uses the instructions that it adds.
  return std::unique_ptr<TargetMachine>(nvptx().createTargetMachine(
      Triple(LiftedTriple), newestKnown("sm_", Original.Target, 30),
      "+" + newestKnown("ptx", Original.Version, 32), Options, std::nullopt,
      std::nullopt, CodeGenOptLevel::Aggressive));
}

/// Returns options without the vectorizers, since a warp's lanes already do the
/// work of vectors.
static PipelineTuningOptions withoutVectorizers() {
  PipelineTuningOptions Tuning;
  Tuning.LoopInterleaving = false;
  Tuning.LoopVectorization = false;
  Tuning.SLPVectorization = false;
  return Tuning;
}

Compiler::Compiler(const ptx::Module &Original)
    : Machine(machineFor(Original)),
      Builder(Machine.get(), withoutVectorizers(), std::nullopt, &Callbacks),
      Managers(Builder) {
  // VectorCombine would split nvcc's wide loads, and forget which are
  // read-only.
  Callbacks.registerShouldRunOptionalPassCallback(
      [](StringRef Pass, const Any &) {
        return Pass != VectorCombinePass::name();
      });
  SizeLimit::enforce(Callbacks);
  Builder.registerPeepholeEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) {
        Passes.addPass(ExpandPtxDivisions());
        Passes.addPass(JoinPackedLoads());
        Passes.addPass(ReleasePins());
      });
  Builder.registerOptimizerLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel, ThinOrFullLTOPhase) {
        Passes.addPass(createModuleToFunctionPassAdaptor(AlignLoopAccesses()));
      });
  Simplify = Builder.buildFunctionSimplificationPipeline(
      OptimizationLevel::O3, ThinOrFullLTOPhase::None);
}

void Compiler::prepare(Module &M) {
  for (Function &F : M) {
    if (F.hasFnAttribute("target-cpu"))
      F.addFnAttr("target-cpu", Machine->getTargetCPU());
    if (F.isDeclaration())
      continue;
    InstSimplifyPass().run(F, Managers.Functions);
    pinFloatOperations(F, nvptxTarget());
    if (!F.hasKernelCallingConv())
      Simplify.run(F, Managers.Functions);
  }
  // What a callee writes decides which loads the kernel can move past it.
  createModuleToPostOrderCGSCCPassAdaptor(PostOrderFunctionAttrsPass())
      .run(M, Managers.Modules);
  Managers.Modules.invalidate(M, PreservedAnalyses::none());
}

/// Makes the back end print `.pragma "nounroll"` in each surviving loop that
/// had it in the original PTX.
static void keepLoopsRolled(Function &F) {
  const LoopInfo Loops{DominatorTree(F)};
  for (Loop *L : Loops.getLoopsInPreorder())
    if (getBooleanLoopAttribute(L, KeepRolledProperty))
      L->setLoopAlreadyUnrolled();
}

static void keepFirstError(const DiagnosticInfo *Info, void *Context) {
  auto &First = *static_cast<std::string *>(Context);
  if (Info->getSeverity() != DS_Error || !First.empty())
    return;
  raw_string_ostream Out(First);
  DiagnosticPrinterRawOStream Printer(Out);
  Info->print(Printer);
}

Expected<std::string> Compiler::finish(Module &M, StringRef Suffix) {
  std::string Problem;
  if (raw_string_ostream Out(Problem); verifyModule(M, &Out))
    return failure("its code is malformed: {0}",
                   StringRef(Problem).split('\n').first);
  M.getContext().setDiagnosticHandlerCallBack(keepFirstError, &Problem);
  Managers.Modules.invalidate(M, PreservedAnalyses::none());
  Builder
      .buildModuleOptimizationPipeline(OptimizationLevel::O3,
                                       ThinOrFullLTOPhase::None)
      .run(M, Managers.Modules);

  lowerPins(M, nvptxTarget());
  for (GlobalObject &Object : M.global_objects())
    if (Object.hasLocalLinkage())
      Object.setName(Object.getName() + Suffix);
  for (Function &F : M) {
    // With this attribute, the back end would not join loads into wide ones.
    F.removeFnAttr(Attribute::NoImplicitFloat);
    if (!F.isDeclaration()) {
      KeepAddressesGeneric::run(F, Managers.Functions);
      hideUndefinedDivisors(F);
      leaveFusingToPtxas(F);
      keepLoopsRolled(F);
    }
  }

  SmallString<0> Ptx;
  raw_svector_ostream Out(Ptx);
  legacy::PassManager Backend;
  Backend.add(new TargetLibraryInfoWrapperPass(M.getTargetTriple()));
  Machine->addPassesToEmitFile(Backend, Out, nullptr,
                               CodeGenFileType::AssemblyFile);
  Backend.run(M);
  M.getContext().setDiagnosticHandlerCallBack(nullptr);
  if (!Problem.empty())
    return failure("LLVM cannot compile it: {0}", Problem);
  return changeSignsIn32Bits(Ptx);
}

} // namespace warpheat::codegen
