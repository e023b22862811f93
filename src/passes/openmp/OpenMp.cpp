// Counts are in OpenMP threads, so a team's sequential code counts once. But in
// SPMD mode all of a block's threads run that code, and whether a kernel is in
// that mode can depend on the optimizer. So the code queries the device
// runtime, with calls that LLVM's runtime also has.
//
// LLVM inlines parallel regions only as it links. Until then, a call of a
// function is sequential or parallel as a whole, and one query is enough for
// it.

#include "passes/openmp/OpenMp.h"

#include "passes/target/GpuTarget.h"
#include "support/RegionName.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Frontend/Offloading/Utility.h"
#include "llvm/IR/Assumptions.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace warpheat {

void addOpenMpSymbol(Module &M, StringRef Name) {
  const GpuTarget *Device = gpuTargetOf(M);
  PointerType *Pointer = PointerType::getUnqual(M.getContext());
  auto *Symbol = new GlobalVariable(
      M, Pointer, /*isConstant=*/false,
      Device ? GlobalValue::ExternalLinkage : GlobalValue::InternalLinkage,
      ConstantPointerNull::get(Pointer), Name, nullptr,
      GlobalValue::NotThreadLocal, Device ? Device->globalAddressSpace() : 0);
  if (Device) {
    Symbol->setVisibility(GlobalValue::ProtectedVisibility);
    return appendToUsed(M, Symbol);
  }
  // With unified memory, libomptarget overwrites every variable that is not
  // marked indirect.
  constexpr uint32_t Indirect = 8;
  appendToUsed(M, offloading::emitOffloadingEntry(
                      M, object::OFK_OpenMP, Symbol, Name,
                      M.getDataLayout().getPointerSize(), Indirect, 0));
}

bool isRegionKernel(const Function &F) {
  return isRegion(F.getName()) && !F.isDeclaration() && !F.hasLocalLinkage();
}

GlobalVariable *environmentOf(const Function &Kernel) {
  return const_cast<GlobalVariable *>(Kernel.getParent()->getNamedGlobal(
      (Kernel.getName() + EnvironmentSuffix).str()));
}

std::optional<ParallelCall> ParallelCall::of(Instruction &Inst) {
  const ParallelCall Fork = {dyn_cast<CallBase>(&Inst)};
  if (Fork.Call &&
      Fork.Call->getCalledOperand()->getName() == "__kmpc_parallel_60" &&
      Fork.region() && !Fork.region()->isDeclaration())
    return Fork;
  return std::nullopt;
}

void separateNestedCalls(Module &M) {
  SetVector<Function *> InRegion;
  auto AddCallee = [&](Value *Callee) {
    if (auto *F = dyn_cast<Function>(Callee))
      InRegion.insert(F);
  };
  for (Function &F : M)
    for (Instruction &Inst : instructions(F))
      if (const auto Fork = ParallelCall::of(Inst)) {
        AddCallee(Fork->region());
        AddCallee(Fork->get(ParallelCall::Wrapper));
      }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (size_t I = 0; I < InRegion.size(); ++I)
    for (Instruction &Inst : instructions(InRegion[I])) {
      if (const auto Fork = ParallelCall::of(Inst))
        Fork->Call->setCalledFunction(M.getOrInsertFunction(
            "__warpheat_nested_parallel", Fork->Call->getFunctionType()));
      else if (auto *Call = dyn_cast<CallBase>(&Inst))
        AddCallee(Call->getCalledOperand());
    }
}

static bool isOnGpu(const Function &F) {
  return isOpenMpDevice(*F.getParent()) &&
         F.getParent()->getTargetTriple().isGPU();
}

bool isReductionHelper(const Function &F) {
  return isOnGpu(F) && (F.getName().starts_with("_omp_reduction_") ||
                        F.getName().contains("$reduction_func"));
}

static CallBase *findTargetInit(Function &Kernel) {
  if (Function *Init = Kernel.getParent()->getFunction("__kmpc_target_init"))
    for (Instruction &Inst : instructions(Kernel))
      if (auto *Call = dyn_cast<CallBase>(&Inst);
          Call && Call->getCalledFunction() == Init)
        return Call;
  return nullptr;
}

void countEntryAfterInit(Function &Kernel) {
  CallBase *Init = findTargetInit(Kernel);
  if (!Init)
    return;
  BasicBlock &Entry = *Init->getParent();
  for (Instruction &Inst : make_early_inc_range(Entry))
    if (isa<InstrProfIncrementInst>(Inst))
      Inst.moveBefore(
          Entry.getTerminator()->getSuccessor(0)->getFirstInsertionPt());
}

bool mayBeMirrored(const Function &F) {
  if (!isOnGpu(F) || F.hasFnAttribute(CountsOwnThreads))
    return false;
  return !F.hasKernelCallingConv() || environmentOf(F);
}

Value *emitIsOwnThread(IRBuilderBase &B) {
  Module &M = *B.GetInsertBlock()->getModule();
  auto Query = [&](StringRef Name, Type *ResultType) {
    return B.CreateIsNotNull(
        B.CreateCall(M.getOrInsertFunction(Name, ResultType)));
  };
  // The link must not convert this code's kernel to SPMD mode, since it would
  // put barriers around the atomics. Inline assembly prevents the conversion.
  CallInst *Assembly =
      B.CreateCall(InlineAsm::get(FunctionType::get(B.getVoidTy(), false), "",
                                  "", /*hasSideEffects=*/true));
  Assembly->setOnlyAccessesInaccessibleMemory();
  addAssumptions(*Assembly, {"omp_no_openmp"});
  Value *IsSpmd = Query("__kmpc_is_spmd_exec_mode", B.getInt8Ty());
  Value *IsParallel = Query("omp_get_level", B.getInt32Ty());
  Value *IsLater =
      Query("__kmpc_get_hardware_thread_id_in_block", B.getInt32Ty());
  return B.CreateOr(IsParallel, B.CreateNot(B.CreateAnd(IsSpmd, IsLater)));
}

} // namespace warpheat
