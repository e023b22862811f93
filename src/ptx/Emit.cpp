// Puts a plan's code into a function. An increment on an edge needs no block of
// its own, since it can have the jump's guard:
//
//   @%p1 add.u32 %wh_w0, %wh_w0, 16;
//   @%p1 bra DONE;

#include "ptx/Emit.h"

#include "profile/Sources.h"

#include "llvm/IR/CFG.h"

using namespace llvm;

namespace warpheat::ptx {

static constexpr char FlushLabel[] = "$wh_flush";

/// Returns the guard, such as "@!%p1 ", that holds when \p Jump is taken, or
/// with \p Taken false, when it is not.
static std::string guardOf(const Statement &Jump, bool Taken) {
  if (Jump.Guard.empty())
    return "";
  return ((Jump.GuardNegated == Taken ? "@!" : "@") + Jump.Guard + " ").str();
}

namespace {

class RegisterEmitter {
public:
  RegisterEmitter(const InstrumentedFunction &Function,
                  const Plan &FunctionPlan, uint64_t FirstSlot,
                  CounterCode Code, Edits &Changes);
  void emit();

private:
  const PackedField &fieldOf(size_t Slot) const {
    return FunctionPlan.Layout.Fields[Slot];
  }
  ArrayRef<size_t> slotsOf(const Loop *Loop, bool Tight) const;
  void emitPrologue();
  void spillFullFields(ArrayRef<size_t> Slots);
  void foldOnExit(unsigned From, unsigned To);
  std::string guardFor(const Increment &Inc);
  void emitIncrements(unsigned Index);
  void redirectJump(unsigned Index);

  const InstrumentedFunction &Function;
  const Blocks &Cfg;
  const Plan &FunctionPlan;
  const uint64_t FirstSlot;
  CounterCode Code;
  Edits &Changes;
  /// Each block's increments, with the indices of their slots.
  std::vector<SmallVector<std::pair<Increment, size_t>, 1>> Increments;
  DenseMap<const Loop *, SmallVector<size_t>> LoopSlots;
};

} // namespace

RegisterEmitter::RegisterEmitter(const InstrumentedFunction &Function,
                                 const Plan &FunctionPlan, uint64_t FirstSlot,
                                 CounterCode Code, Edits &Changes)
    : Function(Function), Cfg(Function.Code), FunctionPlan(FunctionPlan),
      FirstSlot(FirstSlot), Code(std::move(Code)), Changes(Changes),
      Increments(Cfg.size()) {
  for (const auto [Index, Slot] : enumerate(FunctionPlan.Slots)) {
    for (const Increment &Inc : Slot.Increments)
      Increments[Inc.Block].emplace_back(Inc, Index);
    if (Slot.Loop)
      LoopSlots[Slot.Loop].push_back(Index);
  }
}

ArrayRef<size_t> RegisterEmitter::slotsOf(const Loop *Loop, bool Tight) const {
  const auto Entry = LoopSlots.find(Loop);
  if (Entry == LoopSlots.end() ||
      FunctionPlan.Slots[Entry->second.front()].IsTight != Tight)
    return {};
  return Entry->second;
}

void RegisterEmitter::emitPrologue() {
  Code.declare();
  for (unsigned Word = 0; Word < FunctionPlan.Layout.NumWords; ++Word) {
    Code(".reg .b32 %wh_w{0}", Word);
    Code("mov.u32 %wh_w{0}, 0", Word);
  }
  for (const auto [Index, Slot] : enumerate(FunctionPlan.Slots))
    if (Slot.IsTight)
      Code(".reg .b64 %wh_t{0}", Index);
}

void RegisterEmitter::spillFullFields(ArrayRef<size_t> Slots) {
  if (Slots.empty())
    return;
  std::map<unsigned, uint32_t> Masks;
  for (const size_t Slot : Slots)
    Masks[fieldOf(Slot).Word] |= Plan::Full << fieldOf(Slot).Shift;
  Code("mov.u32 %wh_a, 0");
  for (const auto [Word, Mask] : Masks) {
    Code("and.b32 %wh_b, %wh_w{0}, {1:x}", Word, Mask);
    Code("or.b32 %wh_a, %wh_a, %wh_b");
  }
  const std::string DoneLabel = Code.newLabel();
  Code("setp.eq.u32 %wh_p, %wh_a, 0");
  Code("@%wh_p bra {0}", DoneLabel);
  for (const size_t Slot : Slots) {
    const PackedField &Field = fieldOf(Slot);
    Code("and.b32 %wh_a, %wh_w{0}, {1:x}", Field.Word,
         Plan::Full << Field.Shift);
    Code("xor.b32 %wh_w{0}, %wh_w{0}, %wh_a", Field.Word);
    Code("setp.ne.u32 %wh_p, %wh_a, 0");
    Code.add("@%wh_p ", FirstSlot + Field.TableSlot, utostr(Plan::Full));
  }
  Code("{0}:", DoneLabel);
}

/// If the edge leaves a tight loop, adds the loop's 64-bit counts to their
/// fields. What does not fit in a field goes to the table.
void RegisterEmitter::foldOnExit(unsigned From, unsigned To) {
  if (Cfg.loopOf(From) == Cfg.loopOf(To))
    return;
  for (const size_t Slot : slotsOf(Cfg.loopOf(From), /*Tight=*/true)) {
    const PackedField &Field = fieldOf(Slot);
    const unsigned Bits = Log2_32(Plan::Full);
    const std::string DoneLabel = Code.newLabel();
    Code("bfe.u32 %wh_a, %wh_w{0}, {1}, {2}", Field.Word, Field.Shift, Bits);
    Code("cvt.u64.u32 %wh_x, %wh_a");
    Code("add.u64 %wh_x, %wh_x, %wh_t{0}", Slot);
    Code("cvt.u32.u64 %wh_a, %wh_x");
    Code("bfi.b32 %wh_w{0}, %wh_a, %wh_w{0}, {1}, {2}", Field.Word, Field.Shift,
         Bits);
    Code("setp.lt.u64 %wh_p, %wh_x, {0}", Plan::Full);
    Code("@%wh_p bra {0}", DoneLabel);
    Code("and.b64 %wh_x, %wh_x, -{0}", Plan::Full);
    Code.add("", FirstSlot + Field.TableSlot, "%wh_x");
    Code("{0}:", DoneLabel);
  }
}

std::string RegisterEmitter::guardFor(const Increment &Inc) {
  const Block &Block = Cfg[Inc.Block];
  if (Inc.When == Increment::Always)
    return "";
  if (Inc.When != Increment::GoesTo)
    return Inc.When == Increment::Visits ? "@%wh_first " : "@%wh_split ";
  const bool Taken = !Block.FallsThrough || Inc.Target != Inc.Block + 1;
  if (!Taken || !Block.Jump->is("brx"))
    return guardOf(*Block.Jump, Taken);
  Code("mov.pred %wh_p, 0");
  for (const auto [Index, Target] : enumerate(Block.Targets))
    if (Target == Inc.Target)
      Code("{0}setp.eq.or.u32 %wh_p, {1}, {2}, %wh_p",
           guardOf(*Block.Jump, true), Block.Jump->operand(0), Index);
  return "@%wh_p ";
}

void RegisterEmitter::emitIncrements(unsigned Index) {
  if (Function.Votes.contains(Index))
    Code.vote(Cfg[Index]);
  for (const auto &[Inc, Slot] : Increments[Index]) {
    const std::string Guard = guardFor(Inc);
    if (FunctionPlan.Slots[Slot].IsTight)
      Code("{0}add.u64 %wh_t{1}, %wh_t{1}, 1", Guard, Slot);
    else
      Code("{0}add.u32 %wh_w{1}, %wh_w{1}, {2:x}", Guard, fieldOf(Slot).Word,
           1U << fieldOf(Slot).Shift);
  }
  for (const BasicBlock *IrBlock : successors(Cfg[Index].IrBlock))
    if (const Loop *Entered = Cfg.loops().getLoopFor(IrBlock);
        Entered != Cfg.loopOf(Index))
      for (const size_t Slot : slotsOf(Entered, /*Tight=*/true))
        Code("mov.u64 %wh_t{0}, 0", Slot);
}

/// Redirects a return to the flush, and a jump out of a tight loop through the
/// code of foldOnExit.
void RegisterEmitter::redirectJump(unsigned Index) {
  const Block &Block = Cfg[Index];
  if (Block.Targets.size() != 1)
    return;
  const unsigned Target = Block.Targets.front();
  const StringRef Label =
      Target == FunctionExit ? FlushLabel : Block.Jump->Operands;
  foldOnExit(Index, Target);
  std::string Text = Code.take();
  if (!Text.empty()) {
    const std::string NotTaken = Code.newLabel();
    Text = formatv("{0}bra {1};{2}bra {3};\n{1}:", guardOf(*Block.Jump, false),
                   NotTaken, Text, Label);
  } else if (Target == FunctionExit) {
    Text = formatv("{0}bra {1};", guardOf(*Block.Jump, true), Label);
  } else {
    return;
  }
  Changes.replace(Block.Jump->Text, std::move(Text));
}

void RegisterEmitter::emit() {
  emitPrologue();
  for (unsigned Index = 0; Index < Cfg.size(); ++Index) {
    if (Index > 0 && Cfg[Index - 1].branches())
      foldOnExit(Index - 1, Index);
    if (Cfg.startsLoop(Index))
      spillFullFields(slotsOf(Cfg.loopOf(Index), /*Tight=*/false));
    Changes.insert(Cfg[Index].Head, Code.take());
    emitIncrements(Index);
    Changes.insert(Cfg[Index].Tail, Code.take());
    redirectJump(Index);
  }
  Code("{0}:", FlushLabel);
  Code.flush(FunctionPlan.Layout, FirstSlot);
  if (!FunctionPlan.PerThread.empty())
    Code.addGrid(FirstSlot + FunctionPlan.Layout.NumTableSlots);
  Code("ret");
  Changes.insert(Cfg.function().Body.back().Text.begin(), Code.take());
}

void emitInRegisters(const InstrumentedFunction &Function,
                     const Plan &FunctionPlan, uint64_t FirstSlot,
                     CounterCode Code, Edits &Changes) {
  RegisterEmitter(Function, FunctionPlan, FirstSlot, std::move(Code), Changes)
      .emit();
}

void emitInPlace(const InstrumentedFunction &Function, CounterUpdate Update,
                 function_ref<Weights(const Weights &)> SlotsOf,
                 CounterCode Code, Edits &Changes) {
  Code.declare();
  for (const auto [Index, Worth] : enumerate(Function.Worth)) {
    const Block &Block = Function.Code[Index];
    if (Update == CounterUpdate::ThreadAtomics)
      for (const auto [Slot, Weight] : SlotsOf(Worth))
        Code.add("", Slot, itostr(Weight));
    else if (!Worth.empty())
      Code.addLanes(SlotsOf(Worth));
    Changes.insert(Block.Head, Code.take());

    const auto Vote = Function.Votes.find(Index);
    if (Vote == Function.Votes.end())
      continue;
    Code.vote(Block);
    Code("shr.u32 %wh_a, %wh_lower, 31");
    Code("add.u32 %wh_a, %wh_a, 1");
    Code("cvt.u64.u32 %wh_x, %wh_a");
    auto SlotOf = [&](unsigned Counter) {
      return SlotsOf({{Vote->second + Counter, 1}}).begin()->first;
    };
    Code.add("@%wh_first ", SlotOf(Divergence::VisitsAt), "%wh_x");
    Code.add("@%wh_split ", SlotOf(Divergence::SplitsAt), "%wh_x");
    Changes.insert(Block.Tail, Code.take());
  }
}

} // namespace warpheat::ptx
