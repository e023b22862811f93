// `optimize` repeats some launches, and puts memory back after each. This finds
// what would keep that from being harmless: output, the device heap, memory
// that cannot be saved, and above all waiting. A kernel that waits for what the
// host does next would never end if the host waited for it first.
//
// To wait, a thread must read memory afresh in a loop:
//
//   while (*(volatile int *)flag == 0) {}        waits
//   while (atomicCAS(lock, 0, 1) != 0) {}        waits
//   while (atomicAdd(arrived, 0) < blocks) {}    waits
//   while (*flag == 0) __syncthreads();          waits
//   while (atomicAdd(next, 1) < items) {...}     takes tickets, and goes on
//   do old = atomicCAS(sum, old, old + x); ...   tries again with a new value

#include "passes/variants/SideEffects.h"

#include "passes/variants/Cooperation.h"
#include "passes/variants/Fields.h"
#include "ptx/Operation.h"
#include "support/LiftedMarks.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CycleAnalysis.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace warpheat {

/// NVPTX and AMDGPU both use this address space for a thread's local memory.
static constexpr unsigned LocalAddressSpace = 5;

static bool allocates(StringRef Name) {
  return is_contained({"malloc", "free", "calloc", "realloc", "aligned_alloc",
                       "omp_alloc", "omp_free", "__kmpc_alloc", "__kmpc_free"},
                      Name) ||
         startsWithAny(Name, {"_Znw", "_Zna", "_Zdl", "_Zda", "__ockl_dm_",
                              "__nv_aligned_device_malloc"});
}

static bool prints(StringRef Name) {
  return is_contained({"vprintf", "printf", "puts", "putchar",
                       "__llvm_omp_vprintf", "__printf_alloc"},
                      Name) ||
         startsWithAny(Name, {"__ockl_printf", "__ockl_fprintf"});
}

/// Returns true for the functions of the language runtimes, and for those that
/// abort the whole kernel.
static bool isHarmless(const Function &Callee) {
  return startsWithAny(Callee.getName(),
                       {"__kmpc_", "omp_", "ompx_", "__nv_", "__ocml_",
                        "__assert", "__ockl_get_", "__ockl_hostcall"});
}

/// Returns true for an update that only counts up, and so hands out tickets.
static bool takesTicket(const AtomicRMWInst &Update) {
  const auto *Amount = dyn_cast<ConstantInt>(Update.getValOperand());
  return Update.getOperation() == AtomicRMWInst::UIncWrap ||
         (Update.getOperation() == AtomicRMWInst::Add && Amount &&
          Amount->getValue().isStrictlyPositive());
}

/// Returns the instructions of \p Loop that decide when it ends.
static SetVector<const Instruction *> findDeciders(const Cycle &Loop) {
  SmallVector<BasicBlock *> Exiting;
  Loop.getExitingBlocks(Exiting);
  SetVector<const Instruction *> Deciders;
  for (const BasicBlock *Block : Exiting)
    Deciders.insert(Block->getTerminator());
  for (size_t I = 0; I < Deciders.size(); ++I)
    for (const Value *Operand : Deciders[I]->operands())
      if (const auto *Computed = dyn_cast<Instruction>(Operand);
          Computed && Loop.contains(Computed->getParent()))
        Deciders.insert(Computed);
  return Deciders;
}

/// Returns true if the loaded value is only stored, or added to another sum.
static bool isOnlyPassedOn(const LoadInst &Load) {
  SetVector<const Value *> Copies;
  Copies.insert(&Load);
  for (size_t I = 0; I < Copies.size(); ++I)
    for (const User *TheUser : Copies[I]->users())
      if (isa<BitCastInst, FreezeInst, PHINode, ExtractElementInst,
              InsertElementInst>(TheUser))
        Copies.insert(TheUser);
      else if (!isa<StoreInst, AtomicRMWInst>(TheUser))
        return false;
  return true;
}

/// Returns true for the read in `Counter[0] += 1`, whose value nothing else
/// uses.
static bool isOnlyUpdated(const LoadInst &Load) {
  const auto *Sum =
      Load.hasOneUse() ? dyn_cast<BinaryOperator>(Load.user_back()) : nullptr;
  const auto *Store =
      Sum && Sum->hasOneUse() ? dyn_cast<StoreInst>(Sum->user_back()) : nullptr;
  return Store && Store->getPointerOperand()->stripPointerCasts() ==
                      Load.getPointerOperand()->stripPointerCasts();
}

namespace {

class EffectFinder {
public:
  EffectFinder(Function &Kernel, const GpuTarget &Target)
      : Kernel(Kernel), Target(Target),
        Library(Kernel.getParent()->getTargetTriple()) {}

  KernelEffects run();

private:
  /// Describes whether an instruction may run repeatedly, and in which loop.
  struct LoopContext {
    /// The innermost loop around the instruction in its own function, or null.
    const Cycle *Loop;
    bool MayRepeat;

    bool changes(const Value *Operand) const {
      const auto *Computed = dyn_cast<Instruction>(Operand);
      return Loop && Computed && Loop->contains(Computed->getParent());
    }
  };

  void visit(Function &F, bool MayRepeat);
  void visit(Instruction &Inst, LoopContext Context);
  void visitCall(CallBase &Call, LoopContext Context);
  void visitCallee(Function &Callee, LoopContext Context);
  void visitIndirectCall(LoopContext Context);
  void visitInlinePtx(const CallBase &Call, LoopContext Context);
  void visitIntrinsic(const CallBase &Call, LoopContext Context);
  void visitUpdate(const AtomicRMWInst &Update, LoopContext Context);
  void noteWrite(const Value *Address);
  void noteWrites(const CallBase &Call);
  void noteFreshRead(LoopContext Context) {
    Effects.MayWait |= Context.MayRepeat;
  }
  void markUnrepeatable(StringRef Reason) {
    Effects.add({.Unrepeatable = Reason.str()});
  }
  void noteUnknownCode(StringRef Reason) {
    Effects.add(
        {.Unrepeatable = Reason.str(), .MayWait = true, .UsesHeap = true});
  }
  bool isBlockLocal(const Value *Address) const;
  bool decidesNoLoop(const AtomicRMWInst &Update, const Cycle &Innermost) const;
  bool mayOverlap(const Value *First, const Value *Second) const;
  bool computesWithSums() const;
  bool endsOnlyByMemory(const Cycle &Loop) const;

  Function &Kernel;
  const GpuTarget &Target;
  const TargetLibraryInfoImpl Library;
  KernelEffects Effects;
  /// Maps each read of a field to the first read of that field.
  DenseMap<const Value *, const Value *> FieldReads;
  /// Each function, and whether it may be called in a loop.
  SetVector<std::pair<Function *, unsigned>> Reached;
  SmallVector<const LoadInst *> Loads;
  /// The addresses of floats that are added to atomically.
  SmallVector<const Value *> Sums;
};

} // namespace

/// Returns true if no other block can access \p Address.
bool EffectFinder::isBlockLocal(const Value *Address) const {
  const Value *Object = getUnderlyingObject(Address, /*MaxLookup=*/0);
  return isa<AllocaInst>(Object) ||
         (!Kernel.getParent()->getTargetTriple().isGPU()
              ? false
              : any_of(ArrayRef({Address, Object}), [&](const Value *Pointer) {
                  return is_contained(
                      {Target.sharedAddressSpace(), LocalAddressSpace},
                      Pointer->getType()->getPointerAddressSpace());
                }));
}

/// A callee's own arguments are accounted for at the call.
void EffectFinder::noteWrite(const Value *Address) {
  if (isBlockLocal(Address))
    return;
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Address, Objects, nullptr, /*MaxLookup=*/0);
  for (const Value *Object : Objects) {
    if (isBlockLocal(Object) || isa<Argument, ConstantData, Function>(Object))
      continue;
    if (const auto *Variable = dyn_cast<GlobalVariable>(Object))
      Effects.WritesVariables |= !Variable->isConstant();
    else if (!FieldReads.contains(Object))
      Effects.WritesIndirectly = true;
  }
}

void EffectFinder::noteWrites(const CallBase &Call) {
  for (const auto [Index, Operand] : enumerate(Call.args()))
    if (Operand->getType()->isPointerTy() && !Call.onlyReadsMemory(Index))
      noteWrite(Operand);
}

/// Returns true if the old sum is stored nowhere and ends no loop, as when it
/// only shows that a float is about to lose precision.
bool EffectFinder::decidesNoLoop(const AtomicRMWInst &Update,
                                 const Cycle &Innermost) const {
  SetVector<const Instruction *> Results;
  Results.insert(&Update);
  for (size_t I = 0; I < Results.size(); ++I)
    for (const User *TheUser : Results[I]->users()) {
      const auto *Inst = cast<Instruction>(TheUser);
      if (isa<ReturnInst>(Inst) ||
          (Inst->mayWriteToMemory() && !isa<AtomicRMWInst>(Inst)))
        return false;
      Results.insert(Inst);
    }
  for (const Cycle *Loop = &Innermost; Loop; Loop = Loop->getParentCycle()) {
    if (findDeciders(*Loop).contains(&Update))
      return false;
    // With a barrier, one thread's branch could end the loop for all.
    for (const BasicBlock *Block : Loop->blocks())
      if (any_of(*Block, [&](const Instruction &Inst) {
            return reachOf(Inst, Target) == Reach::Block;
          }))
        return false;
  }
  return true;
}

void EffectFinder::visitUpdate(const AtomicRMWInst &Update,
                               LoopContext Context) {
  using enum AtomicRMWInst::BinOp;
  const bool IsBlockLocal = isBlockLocal(Update.getPointerOperand());
  noteWrite(Update.getPointerOperand());
  const bool Adds = is_contained({FAdd, FSub}, Update.getOperation());
  // A sum that is only used as a position in a queue decides no loop.
  const bool IsOnlyPosition =
      Context.Loop && !isa<Constant>(Update.getValOperand()) &&
      (Adds ? decidesNoLoop(Update, *Context.Loop)
            : Update.getOperation() == Add &&
                  !findDeciders(*Context.Loop).contains(&Update));
  if (!Update.use_empty() && !IsBlockLocal && !takesTicket(Update) &&
      !IsOnlyPosition)
    noteFreshRead(Context);
  if (Adds && Update.use_empty() &&
      (Update.getType()->isFloatTy() || Update.getType()->isDoubleTy()))
    Sums.push_back(Update.getPointerOperand());
  else if (Adds || !Update.use_empty() || Update.getOperation() == Xchg)
    Effects.OrderMatters = true;
}

void EffectFinder::visitInlinePtx(const CallBase &Call, LoopContext Context) {
  const ptx::Fragment Code(
      cast<InlineAsm>(Call.getCalledOperand())->getAsmString());
  // A loop may lie within the one statement.
  Context.MayRepeat |=
      any_of(Code.statements(), [](const ptx::Statement &Statement) {
        return Statement.is("bra");
      });
  for (const ptx::Statement &Statement : Code.statements()) {
    if (Statement.Kind != ptx::Statement::Instruction)
      continue;
    const ptx::Operation Operation = ptx::Operation::of(Statement);
    const auto IsAny = [&](std::initializer_list<StringRef> Opcodes) {
      return is_contained(Opcodes, Operation.Opcode);
    };
    const bool IsBlockLocal =
        Operation.hasAny({"shared", "shared::cta", "local"});
    if (IsAny({"sust", "sured"}))
      markUnrepeatable("it writes to a surface");
    if (IsAny({"call", "multimem"}))
      markUnrepeatable("its inline assembly may do anything");
    const bool IsFloat = Operation.hasAny(
        {"f16", "f16x2", "bf16", "bf16x2", "f32", "f32x2", "f64"});
    Effects.UsesFloats |= IsFloat;
    Effects.OrderMatters |= IsAny({"atom"}) || (IsAny({"red"}) && IsFloat);
    if (IsBlockLocal && !IsAny({"cp"}))
      continue;
    if ((IsAny({"ld"}) && Operation.hasAny({"volatile", "relaxed", "acquire",
                                            "cv", "mmio", "cg"})) ||
        (IsAny({"atom"}) && !Call.use_empty()) ||
        IsAny({"fence", "membar", "nanosleep"}))
      noteFreshRead(Context);
    const bool CopiesToBlock = IsAny({"cp"}) && !Operation.has("bulk_group");
    if (!IsAny({"st", "atom", "red", "cp"}) || CopiesToBlock)
      continue;
    noteWrites(Call);
    Effects.WritesIndirectly |= none_of(Call.args(), [](const Value *Operand) {
      return Operand->getType()->isPointerTy();
    });
  }
}

void EffectFinder::visitIntrinsic(const CallBase &Call, LoopContext Context) {
  const StringRef Name = Call.getCalledFunction()->getName();
  if (startsWithAny(Name, {"llvm.nvvm.sust", "llvm.amdgcn.image.store",
                           "llvm.amdgcn.image.atomic"}))
    markUnrepeatable("it writes to a surface");
  const bool IsAtomic = Name.contains(".atomic.");
  Effects.OrderMatters |= IsAtomic;
  if ((IsAtomic && !Call.use_empty()) ||
      startsWithAny(Name, {"llvm.nvvm.membar", "llvm.nvvm.fence",
                           "llvm.nvvm.nanosleep", "llvm.amdgcn.s.sleep"}))
    noteFreshRead(Context);
  if (!Call.onlyReadsMemory() && !Call.isLifetimeStartOrEnd())
    noteWrites(Call);
}

void EffectFinder::visitCallee(Function &Callee, LoopContext Context) {
  if (allocates(Callee.getName())) {
    Effects.UsesHeap = true;
    return markUnrepeatable("it uses the device heap");
  }
  if (prints(Callee.getName())) {
    Effects.Prints = true;
    return;
  }
  LibFunc Known = {};
  if (isHarmless(Callee))
    return;
  if (!Callee.isDeclaration()) {
    Reached.insert({&Callee, Context.MayRepeat});
  } else if (!Callee.onlyAccessesArgMemory() &&
             !(TargetLibraryInfo(Library).getLibFunc(Callee, Known) &&
               Callee.getReturnType()->isFloatingPointTy())) {
    noteUnknownCode("it calls a function that is defined elsewhere");
  }
}

void EffectFinder::visitIndirectCall(LoopContext Context) {
  Effects.WritesIndirectly = true;
  auto IsCopy = [](const Function &F) {
    return F.hasFnAttribute(CopyOfAttribute);
  };
  const bool IsLifted = Kernel.hasFnAttribute(LiftedAttribute);
  if (IsLifted && none_of(*Kernel.getParent(), IsCopy))
    return noteUnknownCode("it calls through a pointer");
  for (Function &Callee : *Kernel.getParent())
    if (IsLifted ? IsCopy(Callee)
                 : !Callee.hasKernelCallingConv() && Callee.hasAddressTaken() &&
                       !Callee.getName().starts_with("__cxa_"))
      visitCallee(Callee, Context);
}

void EffectFinder::visitCall(CallBase &Call, LoopContext Context) {
  Function *Callee = Call.getCalledFunction();
  if (Call.isInlineAsm()) {
    if (Kernel.getParent()->getTargetTriple().isNVPTX())
      visitInlinePtx(Call, Context);
    else if (reachOf(Call, Target) == Reach::Anything)
      noteFreshRead(Context);
    return;
  }
  if (!Callee)
    return visitIndirectCall(Context);
  if (Callee->isIntrinsic())
    return visitIntrinsic(Call, Context);
  visitCallee(*Callee, Context);
  if (!isHarmless(*Callee) && !prints(Callee->getName()))
    return noteWrites(Call);
  // OpenMP's runtime is handed the functions that hold a region's code.
  for (Value *Operand : Call.args())
    if (auto *Outlined = dyn_cast<Function>(Operand))
      visitCallee(*Outlined, Context);
}

void EffectFinder::visit(Instruction &Inst, LoopContext Context) {
  Effects.UsesFloats |= isa<BinaryOperator, CallBase, AtomicRMWInst>(Inst) &&
                        Inst.getType()->isFPOrFPVectorTy();
  if (auto *Call = dyn_cast<CallBase>(&Inst)) {
    visitCall(*Call, Context);
  } else if (const auto *Load = dyn_cast<LoadInst>(&Inst)) {
    // AMD's kernels load their launch's shape, from an intrinsic's address.
    if (!isa<IntrinsicInst>(getUnderlyingObject(Load->getPointerOperand())))
      Loads.push_back(Load);
    if (!Load->isSimple() && !isBlockLocal(Load->getPointerOperand()) &&
        !isOnlyUpdated(*Load))
      noteFreshRead(Context);
  } else if (const auto *Store = dyn_cast<StoreInst>(&Inst)) {
    noteWrite(Store->getPointerOperand());
  } else if (const auto *Update = dyn_cast<AtomicRMWInst>(&Inst)) {
    visitUpdate(*Update, Context);
  } else if (const auto *Swap = dyn_cast<AtomicCmpXchgInst>(&Inst)) {
    const Value *Address = Swap->getPointerOperand();
    noteWrite(Address);
    Effects.OrderMatters = true;
    const bool Retries = Context.changes(Swap->getCompareOperand()) &&
                         Swap->getCompareOperand() != Swap->getNewValOperand();
    if (!isBlockLocal(Address) && !Retries &&
        !Context.changes(Address->stripPointerCasts()))
      noteFreshRead(Context);
  } else if (isa<FenceInst>(Inst)) {
    if (reachOf(Inst, Target) == Reach::Anything)
      noteFreshRead(Context);
  }
}

/// Returns true if the loop has no counter, and ends only when other memory
/// changes. A barrier in it is enough to make a plain load fresh.
bool EffectFinder::endsOnlyByMemory(const Cycle &Loop) const {
  const SetVector<const Instruction *> Deciders = findDeciders(Loop);
  return none_of(Deciders,
                 IsaPred<PHINode, AtomicRMWInst, AtomicCmpXchgInst>) &&
         any_of(Deciders, [&](const Instruction *Decider) {
           const auto *Load = dyn_cast<LoadInst>(Decider);
           return Load && !isBlockLocal(Load->getPointerOperand());
         });
}

void EffectFinder::visit(Function &F, bool MayRepeat) {
  CycleInfo Loops;
  Loops.compute(F);
  for (BasicBlock &Block : F) {
    const Cycle *Loop = Loops.getCycle(&Block);
    if (Loop && Loop->getHeader() == &Block)
      Effects.MayWait |= endsOnlyByMemory(*Loop);
    for (Instruction &Inst : Block)
      visit(Inst, {Loop, MayRepeat || Loop});
  }
}

/// Two arguments are assumed not to overlap. A kernel that read a sum through a
/// second argument would race with the other blocks.
bool EffectFinder::mayOverlap(const Value *First, const Value *Second) const {
  auto Origin = [&](const Value *Address) -> const Value * {
    const Value *Object = getUnderlyingObject(Address, /*MaxLookup=*/0);
    const auto *Arg = dyn_cast<Argument>(Object);
    if (FieldReads.contains(Object))
      return FieldReads.at(Object);
    return isa<GlobalVariable, AllocaInst>(Object) ||
                   (Arg && Arg->getParent() == &Kernel)
               ? Object
               : nullptr;
  };
  if (Origin(First) && Origin(Second))
    return Origin(First) == Origin(Second);
  return isBlockLocal(First) == isBlockLocal(Second);
}

/// Returns true if the kernel may compute with its atomic sums. A twin's sums
/// are only hashes: arithmetic could hide a difference in them, and a branch
/// could skip the code that differs.
bool EffectFinder::computesWithSums() const {
  return any_of(Sums, [&](const Value *Sum) {
    return any_of(Loads, [&](const LoadInst *Load) {
      return mayOverlap(Load->getPointerOperand(), Sum) &&
             !isOnlyPassedOn(*Load);
    });
  });
}

KernelEffects EffectFinder::run() {
  for (const auto &[Name, Entry] :
       findFields(Kernel, Kernel.arg_size(), Target))
    for (const Value *Read : Entry.Reads)
      FieldReads[Read] = Entry.Reads.front();
  Reached.insert({&Kernel, false});
  // NOLINTNEXTLINE(modernize-loop-convert): each visit may add more.
  for (size_t I = 0; I < Reached.size(); ++I)
    visit(*Reached[I].first, Reached[I].second != 0);
  if (!Sums.empty())
    (computesWithSums() ? Effects.OrderMatters : Effects.SumsFloats) = true;
  if (Effects.MayWait)
    markUnrepeatable("it may wait for the host or for another kernel");
  return Effects;
}

bool isOnlyWrittenThrough(const Value &Pointer) {
  SetVector<const Value *> Addresses;
  Addresses.insert(&Pointer);
  for (size_t I = 0; I < Addresses.size(); ++I)
    for (const Use &Used : Addresses[I]->uses()) {
      const User *TheUser = Used.getUser();
      if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(
              TheUser))
        Addresses.insert(TheUser);
      else if (!isa<ICmpInst>(TheUser) &&
               (!isa<StoreInst>(TheUser) ||
                Used.getOperandNo() != StoreInst::getPointerOperandIndex()) &&
               (!isa<MemIntrinsic>(TheUser) || Used.getOperandNo() != 0))
        return false;
    }
  return true;
}

KernelEffects findEffects(Function &Kernel, const GpuTarget &Target) {
  return EffectFinder(Kernel, Target).run();
}

} // namespace warpheat
