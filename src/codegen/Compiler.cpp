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
  static const Target *Found = [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    std::string Unused;
    return TargetRegistry::lookupTarget(Triple(LiftedTriple), Unused);
  }();
  return *Found;
}

/// Finds the last of the features such as "sm_90" or "ptx87", up to \p Number.
/// A newer toolkit's ptxas takes code for older ones.
static std::string newestKnown(StringRef Prefix, unsigned Number,
                               unsigned Oldest) {
  static const MCSubtargetInfo *Known =
      nvptx().createMCSubtargetInfo(Triple(LiftedTriple), "", "");
  unsigned Newest = Oldest;
  for (const SubtargetFeatureKV &Feature : Known->getAllProcessorFeatures()) {
    StringRef Name = Feature.Key;
    if (unsigned Offered = 0; Name.consume_front(Prefix) &&
                              to_integer(Name, Offered) && Offered <= Number)
      Newest = std::max(Newest, Offered);
  }
  return (Prefix + Twine(Newest)).str();
}

static std::unique_ptr<TargetMachine> machineFor(const ptx::Module &Original) {
  TargetOptions Options;
  Options.AllowFPOpFusion = FPOpFusion::Strict;
  // Only inline PTX uses what the targets with a letter add.
  return std::unique_ptr<TargetMachine>(nvptx().createTargetMachine(
      Triple(LiftedTriple), newestKnown("sm_", Original.Target, 30),
      "+" + newestKnown("ptx", Original.Version, 32), Options, std::nullopt,
      std::nullopt, CodeGenOptLevel::Aggressive));
}

/// A GPU's lanes are its vectors.
static PipelineTuningOptions withoutVectorizers() {
  PipelineTuningOptions Tuning;
  Tuning.LoopInterleaving = false;
  Tuning.LoopVectorization = false;
  Tuning.SLPVectorization = false;
  return Tuning;
}

Compiler::Compiler(const ptx::Module &Original)
    : Machine(machineFor(Original)),
      Builder(Machine.get(), withoutVectorizers(), std::nullopt, &Hooks),
      Results(Builder) {
  // That pass would split nvcc's wide loads, and forget which are read-only.
  Hooks.registerShouldRunOptionalPassCallback([](StringRef Pass, const Any &) {
    return Pass != VectorCombinePass::name();
  });
  SizeLimit::enforce(Hooks);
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
    InstSimplifyPass().run(F, Results.Functions);
    pinFloatOperations(F, nvptxTarget());
    if (!F.hasKernelCallingConv())
      Simplify.run(F, Results.Functions);
  }
  // What a callee writes decides which loads the kernel can move past it.
  createModuleToPostOrderCGSCCPassAdaptor(PostOrderFunctionAttrsPass())
      .run(M, Results.Modules);
  Results.Modules.invalidate(M, PreservedAnalyses::none());
}

/// Prints `.pragma "nounroll"` again, in the loops that are left of those that
/// had it.
static void keepLoopsRolled(Function &F) {
  const LoopInfo Loops{DominatorTree(F)};
  for (Loop *Next : Loops.getLoopsInPreorder())
    if (getBooleanLoopAttribute(Next, KeepRolledProperty))
      Next->setLoopAlreadyUnrolled();
}

static void keepFirstError(const DiagnosticInfo *Info, void *Into) {
  auto &First = *static_cast<std::string *>(Into);
  if (Info->getSeverity() != DS_Error || !First.empty())
    return;
  raw_string_ostream Out(First);
  DiagnosticPrinterRawOStream Printer(Out);
  Info->print(Printer);
}

Expected<std::string> Compiler::finish(Module &M, StringRef Suffix) {
  std::string Flaw;
  if (raw_string_ostream Out(Flaw); verifyModule(M, &Out))
    return failure("its code is malformed: {0}",
                   StringRef(Flaw).split('\n').first);
  M.getContext().setDiagnosticHandlerCallBack(keepFirstError, &Flaw);
  Results.Modules.invalidate(M, PreservedAnalyses::none());
  Builder
      .buildModuleOptimizationPipeline(OptimizationLevel::O3,
                                       ThinOrFullLTOPhase::None)
      .run(M, Results.Modules);

  lowerPins(M, nvptxTarget());
  for (GlobalObject &Object : M.global_objects())
    if (Object.hasLocalLinkage())
      Object.setName(Object.getName() + Suffix);
  for (Function &F : M) {
    // With it, the back end would not join loads into wide ones.
    F.removeFnAttr(Attribute::NoImplicitFloat);
    if (!F.isDeclaration()) {
      KeepAddressesGeneric::run(F, Results.Functions);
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
  if (!Flaw.empty())
    return failure("LLVM cannot compile it: {0}", Flaw);
  return changeSignsIn32Bits(Ptx);
}

} // namespace warpheat::codegen
