// Many kernels read their settings from a variable, or through a pointer. The
// host cannot guard those: a copy in the stream, a graph or another kernel may
// write them after the launch has been made. So the variant checks them itself:
//
//   if (Config.Mode == 2) a(); else b();
//
// becomes
//
//   if (Config.Mode == 2) a(); else { if (Config.Mode == 2) a(); else b(); }
//
// with one test for all settings at the top, and the whole kernel as it was in
// the second arm. The test asks for no more than the first arm needs. At the
// first level that is only how each condition came out, so `Count > 0` holds
// for any problem size. Each further level adds values, and falls back on the
// level before it.
//
// This is right if the settings do not change while the kernel runs, and can be
// read early. Constant memory is both. For global memory, Buffers.cpp must have
// proved that nothing writes it, and the host's guard checks that the buffer is
// long enough. All threads then take the same arm.

#include "passes/variants/Steps.h"

#include "passes/variants/MemoryFields.h"
#include "passes/variants/Pins.h"
#include "passes/variants/Steering.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace warpheat {

/// Each assumption can make more values depend on the settings alone.
static constexpr unsigned MaxPassesPerLevel = 3;
/// A loop with more iterations is not unrolled whole, and its bound is likely a
/// size.
static constexpr int64_t MaxTripCount = 64;

namespace {

/// Constant-folds values, given one end of the range that training saw for each
/// setting.
class Evaluator {
public:
  Evaluator(const Draft &Variant, const MemoryReads &Reads,
            int64_t Range::*End);

  /// Returns null if \p Computed cannot be folded.
  Constant *valueOf(Value *Computed);

private:
  const DataLayout &Layout;
  DenseMap<Value *, Constant *> Known;
};

/// Adds one test to the start of the kernel.
class TestEmitter {
public:
  TestEmitter(Draft &Variant, const MemoryReads &Reads)
      : Variant(Variant), Reads(Reads),
        B(&*Variant.Body.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()) {}

  /// Returns the call of \p Marker that stands for the test until the arms are
  /// joined.
  CallInst *require(const FixedValues &Assumed, Function &Marker);

private:
  Value *copy(Value *Computed);
  Value *readAgain(LoadInst &Load, const MemoryRead &Read);

  Draft &Variant;
  const MemoryReads &Reads;
  IRBuilder<> B;
  DenseMap<Value *, Value *> Copies;
};

} // namespace

Evaluator::Evaluator(const Draft &Variant, const MemoryReads &Reads,
                     int64_t Range::*End)
    : Layout(Variant.Body.getDataLayout()) {
  for (const auto &[Load, Read] : Reads) {
    SmallVector<Constant *> Elements;
    for (const MemoryField &Element : Read.Elements)
      Elements.push_back(
          constantOf(Load->getType()->getScalarType(),
                     Variant.Request.Values.at(Element.name()).*End));
    Known[Load] = Load->getType()->isVectorTy() ? ConstantVector::get(Elements)
                                                : Elements.front();
  }
}

Constant *Evaluator::valueOf(Value *Computed) {
  Computed = unpinned(Computed);
  if (auto *Literal = dyn_cast<Constant>(Computed))
    return Literal;
  if (Known.contains(Computed))
    return Known.at(Computed);
  auto *Operation = cast<Instruction>(Computed);
  SmallVector<Constant *> Operands;
  for (Value *Operand : Operation->operands())
    Operands.push_back(valueOf(Operand));
  Constant *Result =
      is_contained(Operands, nullptr)
          ? nullptr
          : ConstantFoldInstOperands(Operation, Operands, Layout);
  return Known[Computed] = Result;
}

Value *TestEmitter::readAgain(LoadInst &Load, const MemoryRead &Read) {
  const MemoryField &First = Read.Elements.front();
  Value *Base = Read.Base;
  // The pointer is a member of an argument.
  if (auto *Member = dyn_cast<LoadInst>(Base))
    Base = B.CreateAlignedLoad(
        Member->getType(),
        B.CreatePtrAdd(Variant.Body.getArg(First.Pointer.Argument),
                       B.getInt64(First.Pointer.Offset)),
        commonAlignment(
            Variant.Body.getParamAlign(First.Pointer.Argument).valueOrOne(),
            First.Pointer.Offset));
  // An allocation starts at a multiple of this.
  Align Start(16);
  if (const auto *Variable = dyn_cast<GlobalVariable>(Base))
    Start = Variable->getAlign().valueOrOne();

  Guard &Assumed = Variant.Built.Assumed;
  for (Buffer &Checked : Assumed.Buffers)
    if (MemoryField{.Pointer = Checked.Of}.source() == First.source())
      Checked.LeastBytes = std::max(Checked.LeastBytes,
                                    Read.Elements.back().Offset + First.Size);
  for (const MemoryField &Element : Read.Elements)
    if (!is_contained(Assumed.OnDevice, Element.name()))
      Assumed.OnDevice.push_back(Element.name());

  LoadInst *Early = B.CreateAlignedLoad(
      Load.getType(),
      B.CreatePtrAdd(B.CreateAddrSpaceCast(Base, Load.getPointerOperandType()),
                     B.getInt64(First.Offset)),
      commonAlignment(Start, First.Offset));
  Early->copyMetadata(Load,
                      {LLVMContext::MD_invariant_load,
                       LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
  return Early;
}

Value *TestEmitter::copy(Value *Computed) {
  if (isa<Constant>(Computed))
    return Computed;
  if (Copies.contains(Computed))
    return Copies.at(Computed);
  if (auto *Load = dyn_cast<LoadInst>(Computed))
    return Copies[Load] = readAgain(*Load, Reads.find(Load)->second);
  Instruction *Early = cast<Instruction>(Computed)->clone();
  for (Use &Operand : Early->operands())
    Operand.set(copy(Operand));
  // The flags and attributes may hold only where the kernel computes the value.
  Early->dropPoisonGeneratingAnnotations();
  Early->dropUBImplyingAttrsAndMetadata();
  return Copies[Computed] = B.Insert(Early);
}

CallInst *TestEmitter::require(const FixedValues &Assumed, Function &Marker) {
  Value *Holds = B.getTrue();
  for (const auto &[Computed, Expected] : Assumed) {
    Type *Bits = B.getIntNTy(Computed->getType()->getPrimitiveSizeInBits());
    Holds = B.CreateAnd(
        B.CreateFreeze(B.CreateICmpEQ(B.CreateBitCast(copy(Computed), Bits),
                                      B.CreateBitCast(Expected, Bits))),
        Holds);
  }
  return B.CreateCall(&Marker, Holds);
}

/// Returns the reads whose values training recorded, and whose memory does not
/// change while the kernel runs.
static MemoryReads findSettings(const Draft &Variant) {
  MemoryReads Reads =
      findMemoryReads(Variant.Body, Variant.fields(), Variant.Target);
  Reads.remove_if([&](const auto &Entry) {
    const MemoryRead &Read = Entry.second;
    return !(isInConstantMemory(*Read.Base) ||
             Variant.Unchanged.contains(Read.Elements.front().source())) ||
           !all_of(Read.Elements, [&](const MemoryField &Element) {
             return Variant.Request.Values.contains(Element.name());
           });
  });
  return Reads;
}

/// Returns true if the value matters to more than the tests that have been
/// added.
static bool isUsedByKernel(Value *Computed, const Function &Marker) {
  SetVector<Value *> Results;
  Results.insert(Computed);
  for (size_t I = 0; I < Results.size(); ++I)
    for (User *TheUser : Results[I]->users()) {
      const auto *Inst = cast<Instruction>(TheUser);
      if (const auto *Call = dyn_cast<CallInst>(Inst);
          Call && Call->getCalledFunction() == &Marker)
        continue;
      if (Inst->isTerminator() || Inst->mayHaveSideEffects() ||
          !Inst->getParent()->isEntryBlock())
        return true;
      Results.insert(TheUser);
    }
  return false;
}

/// Returns the values that \p Level would assume, beyond those already assumed.
static FixedValues findAssumptions(const Draft &Variant,
                                   const MemoryReads &Reads, unsigned Level,
                                   const Function &Marker) {
  const auto Loads = to_vector_of<Value *>(make_first_range(Reads));
  const Steering Steers(Variant.Body, Loads);
  Evaluator Lowest(Variant, Reads, &Range::Min);
  Evaluator Highest(Variant, Reads, &Range::Max);
  FixedValues Assumed;
  auto Assume = [&](ArrayRef<Value *> Values, bool MustBeSmall) {
    for (Value *Computed : Values) {
      Constant *Known = Lowest.valueOf(Computed);
      const auto *Integer = dyn_cast_or_null<ConstantInt>(Known);
      if (Known && Known == Highest.valueOf(Computed) &&
          (Integer || isa<LoadInst>(Computed)) &&
          (!MustBeSmall || Integer->getValue().abs().ule(MaxTripCount)) &&
          isUsedByKernel(Computed, Marker))
        Assumed[Computed] = Known;
    }
  };
  Assume(Steers.Conditions.getArrayRef(), false);
  if (Level >= MemoryCounts) {
    Assume(Steers.Bounds.getArrayRef(), true);
    Assume(Steers.Divisors.getArrayRef(), false);
  }
  if (Level >= MemoryValues)
    Assume(Loads, false);
  return Assumed;
}

/// Returns a copy of the kernel's blocks, in a function of their own that
/// nothing optimizes. They go on using the kernel's debug information.
static Function *copyForFallback(Function &Body) {
  Function *Copy =
      Function::Create(Body.getFunctionType(), GlobalValue::InternalLinkage, "",
                       Body.getParent());
  ValueToValueMapTy Map;
  for (auto [Old, New] : zip_equal(Body.args(), Copy->args()))
    Map[&Old] = &New;
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock &Block : Body)
    Map[&Block] = Blocks.emplace_back(CloneBasicBlock(&Block, Map, "", Copy));
  remapInstructionsInBlocks(Blocks, Map);
  return Copy;
}

static bool hasLifetimeMarkers(const AllocaInst *Local) {
  return any_of(Local->users(), IsaPred<LifetimeIntrinsic>);
}

/// Gathers the local variables of both arms at the start of \p Entry. A thread
/// runs only one arm, so variables of the same type can share their storage.
static void shareLocals(BasicBlock &Entry, BasicBlock &Other) {
  auto LocalsIn = [](BasicBlock &Block) {
    SmallVector<AllocaInst *> Locals;
    for (Instruction &Inst : Block)
      if (auto *Local = dyn_cast<AllocaInst>(&Inst);
          Local && Local->isStaticAlloca())
        Locals.push_back(Local);
    return Locals;
  };
  SmallVector<AllocaInst *> Free = LocalsIn(Entry);
  for (AllocaInst *Local : Free)
    Local->moveBefore(Entry.begin());
  for (AllocaInst *Local : LocalsIn(Other)) {
    // With only one arm's lifetime markers, the variable would count as dead
    // throughout the other arm, and the back end would reuse its stack slot.
    auto *Same = find_if(Free, [&](AllocaInst *Unshared) {
      return Unshared->isIdenticalTo(Local) &&
             hasLifetimeMarkers(Unshared) == hasLifetimeMarkers(Local);
    });
    if (Same == Free.end()) {
      Local->moveBefore(Entry.begin());
      continue;
    }
    Local->replaceAllUsesWith(*Same);
    Local->eraseFromParent();
    Free.erase(Same);
  }
}

/// Moves \p Fallback into the kernel, to run if any of its tests so far fails.
static void join(Function &Body, Function &Fallback, Function &Marker) {
  SmallVector<CallInst *> Tests;
  for (User *TheUser : Marker.users())
    if (cast<CallInst>(TheUser)->getFunction() == &Body)
      Tests.push_back(cast<CallInst>(TheUser));
  BasicBlock &Start = Fallback.getEntryBlock();
  shareLocals(Body.getEntryBlock(), Start);
  Body.splice(Body.end(), &Fallback);
  for (auto [Old, New] : zip_equal(Fallback.args(), Body.args()))
    Old.replaceAllUsesWith(&New);
  Fallback.eraseFromParent();

  for (CallInst *Call : Tests) {
    BasicBlock *Before = Call->getParent();
    BasicBlock *After = Before->splitBasicBlock(Call);
    Before->getTerminator()->eraseFromParent();
    BranchInst::Create(After, &Start, Call->getArgOperand(0), Before);
    Call->eraseFromParent();
  }
}

/// Returns false if the level assumes nothing new.
static bool assumeLevel(Draft &Variant, unsigned Level, Function &Marker,
                        function_ref<void()> Simplify) {
  for (unsigned Pass = 0; Pass < MaxPassesPerLevel; ++Pass) {
    const MemoryReads Reads = findSettings(Variant);
    const FixedValues Assumed = findAssumptions(Variant, Reads, Level, Marker);
    if (Assumed.empty())
      return Pass != 0;
    // The new test comes first, so it may vouch for the earlier ones' values.
    TestEmitter(Variant, Reads).require(Assumed, Marker);
    for (const auto &[Computed, Known] : Assumed)
      Computed->replaceAllUsesWith(Known);
    Simplify();
  }
  return true;
}

Error assumeMemory(Draft &Variant, function_ref<void()> Simplify) {
  Function &Body = Variant.Body;
  if (any_of(instructions(Body), [&](const Instruction &Inst) {
        return Variant.Target.declaresNames(Inst);
      }))
    return decline("its inline assembly cannot be duplicated");

  // The marker may not return, so nothing with an effect is moved before it.
  IRBuilder<> B(Body.getContext());
  Function *Marker = Function::Create(
      FunctionType::get(B.getVoidTy(), B.getInt1Ty(), /*isVarArg=*/false),
      GlobalValue::ExternalLinkage, "warpheat.require", Body.getParent());
  Marker->setOnlyAccessesInaccessibleMemory();
  Marker->setDoesNotThrow();

  SmallVector<Function *> Fallbacks;
  bool LastLevelAdds = false;
  for (unsigned Level = MemoryFlags; Level <= Variant.Request.Memory; ++Level) {
    Fallbacks.push_back(copyForFallback(Body));
    LastLevelAdds = assumeLevel(Variant, Level, *Marker, Simplify);
    if (!LastLevelAdds)
      Fallbacks.pop_back_val()->eraseFromParent();
  }
  for (Function *Fallback : reverse(Fallbacks))
    join(Body, *Fallback, *Marker);
  Marker->eraseFromParent();
  if (!LastLevelAdds)
    return decline("it has no further settings in memory for this choice");
  Simplify();
  return Error::success();
}

} // namespace warpheat
