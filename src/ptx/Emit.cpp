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

/// Such as "@!%p1 ", for when \p Jump is taken, or for when it is not.
static std::string guardOf(const Statement &Jump, bool Taken) {
  if (Jump.Guard.empty())
    return "";
  return ((Jump.GuardNegated == Taken ? "@!" : "@") + Jump.Guard + " ").str();
}

namespace {

class RegisterEmitter {
public:
  RegisterEmitter(const CountedFunction &Function, const Plan &Planned,
                  uint64_t FirstSlot, CounterCode Code, Edits &Changes);
  void emit();

private:
  const PackedField &fieldOf(size_t Slot) const {
    return Planned.Layout.Fields[Slot];
  }
  ArrayRef<size_t> slotsOf(const Loop *Around, bool Tight) const;
  void start();
  void check(ArrayRef<size_t> Slots);
  void fold(unsigned From, unsigned To);
  std::string guardFor(const Increment &Step);
  void count(unsigned Index);
  void jump(unsigned Index);

  const CountedFunction &Function;
  const Blocks &All;
  const Plan &Planned;
  const uint64_t FirstSlot;
  CounterCode Code;
  Edits &Changes;
  /// By block, each with its slot.
  std::vector<SmallVector<std::pair<Increment, size_t>, 1>> Increments;
  DenseMap<const Loop *, SmallVector<size_t>> LoopSlots;
};

} // namespace

RegisterEmitter::RegisterEmitter(const CountedFunction &Function,
                                 const Plan &Planned, uint64_t FirstSlot,
                                 CounterCode Code, Edits &Changes)
    : Function(Function), All(Function.Code), Planned(Planned),
      FirstSlot(FirstSlot), Code(std::move(Code)), Changes(Changes),
      Increments(All.size()) {
  for (const auto [Index, Own] : enumerate(Planned.Slots)) {
    for (const Increment &Step : Own.Increments)
      Increments[Step.Block].emplace_back(Step, Index);
    if (Own.Loop)
      LoopSlots[Own.Loop].push_back(Index);
  }
}

ArrayRef<size_t> RegisterEmitter::slotsOf(const Loop *Around,
                                          bool Tight) const {
  const auto Found = LoopSlots.find(Around);
  if (Found == LoopSlots.end() ||
      Planned.Slots[Found->second.front()].IsTight != Tight)
    return {};
  return Found->second;
}

void RegisterEmitter::start() {
  Code.declare();
  for (unsigned Word = 0; Word < Planned.Layout.NumWords; ++Word) {
    Code(".reg .b32 %wh_w{0}", Word);
    Code("mov.u32 %wh_w{0}, 0", Word);
  }
  for (const auto [Index, Own] : enumerate(Planned.Slots))
    if (Own.IsTight)
      Code(".reg .b64 %wh_t{0}", Index);
}

void RegisterEmitter::check(ArrayRef<size_t> Slots) {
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
  const std::string Done = Code.newLabel();
  Code("setp.eq.u32 %wh_p, %wh_a, 0");
  Code("@%wh_p bra {0}", Done);
  for (const size_t Slot : Slots) {
    const PackedField &Own = fieldOf(Slot);
    Code("and.b32 %wh_a, %wh_w{0}, {1:x}", Own.Word, Plan::Full << Own.Shift);
    Code("xor.b32 %wh_w{0}, %wh_w{0}, %wh_a", Own.Word);
    Code("setp.ne.u32 %wh_p, %wh_a, 0");
    Code.add("@%wh_p ", FirstSlot + Own.TableSlot, utostr(Plan::Full));
  }
  Code("{0}:", Done);
}

/// If the edge leaves a tight loop: what a field has no room for goes to the
/// table.
void RegisterEmitter::fold(unsigned From, unsigned To) {
  if (All.loopOf(From) == All.loopOf(To))
    return;
  for (const size_t Slot : slotsOf(All.loopOf(From), /*Tight=*/true)) {
    const PackedField &Own = fieldOf(Slot);
    const unsigned Bits = Log2_32(Plan::Full);
    const std::string Done = Code.newLabel();
    Code("bfe.u32 %wh_a, %wh_w{0}, {1}, {2}", Own.Word, Own.Shift, Bits);
    Code("cvt.u64.u32 %wh_x, %wh_a");
    Code("add.u64 %wh_x, %wh_x, %wh_t{0}", Slot);
    Code("cvt.u32.u64 %wh_a, %wh_x");
    Code("bfi.b32 %wh_w{0}, %wh_a, %wh_w{0}, {1}, {2}", Own.Word, Own.Shift,
         Bits);
    Code("setp.lt.u64 %wh_p, %wh_x, {0}", Plan::Full);
    Code("@%wh_p bra {0}", Done);
    Code("and.b64 %wh_x, %wh_x, -{0}", Plan::Full);
    Code.add("", FirstSlot + Own.TableSlot, "%wh_x");
    Code("{0}:", Done);
  }
}

std::string RegisterEmitter::guardFor(const Increment &Step) {
  const Block &Own = All[Step.Block];
  if (Step.When == Increment::Always)
    return "";
  if (Step.When != Increment::GoesTo)
    return Step.When == Increment::Visits ? "@%wh_first " : "@%wh_split ";
  const bool Taken = !Own.RunsOn || Step.Target != Step.Block + 1;
  if (!Taken || !Own.Jump->is("brx"))
    return guardOf(*Own.Jump, Taken);
  Code("mov.pred %wh_p, 0");
  for (const auto [Index, Target] : enumerate(Own.Targets))
    if (Target == Step.Target)
      Code("{0}setp.eq.or.u32 %wh_p, {1}, {2}, %wh_p", guardOf(*Own.Jump, true),
           Own.Jump->operand(0), Index);
  return "@%wh_p ";
}

void RegisterEmitter::count(unsigned Index) {
  if (Function.Votes.contains(Index))
    Code.vote(All[Index]);
  for (const auto &[Step, Slot] : Increments[Index]) {
    const std::string Guard = guardFor(Step);
    if (Planned.Slots[Slot].IsTight)
      Code("{0}add.u64 %wh_t{1}, %wh_t{1}, 1", Guard, Slot);
    else
      Code("{0}add.u32 %wh_w{1}, %wh_w{1}, {2:x}", Guard, fieldOf(Slot).Word,
           1U << fieldOf(Slot).Shift);
  }
  for (const BasicBlock *Twin : successors(All[Index].Twin))
    if (const Loop *Entered = All.loops().getLoopFor(Twin);
        Entered != All.loopOf(Index))
      for (const size_t Slot : slotsOf(Entered, /*Tight=*/true))
        Code("mov.u64 %wh_t{0}, 0", Slot);
}

/// Sends a return to the flush, and a jump out of a tight loop through its
/// fold.
void RegisterEmitter::jump(unsigned Index) {
  const Block &Own = All[Index];
  if (Own.Targets.size() != 1)
    return;
  const unsigned Target = Own.Targets.front();
  const StringRef Label = Target == Leaves ? FlushLabel : Own.Jump->Operands;
  fold(Index, Target);
  std::string Text = Code.take();
  if (!Text.empty()) {
    const std::string Stays = Code.newLabel();
    Text = formatv("{0}bra {1};{2}bra {3};\n{1}:", guardOf(*Own.Jump, false),
                   Stays, Text, Label);
  } else if (Target == Leaves) {
    Text = formatv("{0}bra {1};", guardOf(*Own.Jump, true), Label);
  } else {
    return;
  }
  Changes.replace(Own.Jump->Text, std::move(Text));
}

void RegisterEmitter::emit() {
  start();
  for (unsigned Index = 0; Index < All.size(); ++Index) {
    if (Index > 0 && All[Index - 1].branches())
      fold(Index - 1, Index);
    if (All.startsLoop(Index))
      check(slotsOf(All.loopOf(Index), /*Tight=*/false));
    Changes.insert(All[Index].Head, Code.take());
    count(Index);
    Changes.insert(All[Index].Tail, Code.take());
    jump(Index);
  }
  Code("{0}:", FlushLabel);
  Code.flush(Planned.Layout, FirstSlot);
  if (!Planned.PerThread.empty())
    Code.addGrid(FirstSlot + Planned.Layout.NumTableSlots);
  Code("ret");
  Changes.insert(All.function().Body.back().Text.begin(), Code.take());
}

void emitInRegisters(const CountedFunction &Function, const Plan &Planned,
                     uint64_t FirstSlot, CounterCode Code, Edits &Changes) {
  RegisterEmitter(Function, Planned, FirstSlot, std::move(Code), Changes)
      .emit();
}

void emitInPlace(const CountedFunction &Function, CounterUpdate Update,
                 function_ref<Weights(const Weights &)> SlotsOf,
                 CounterCode Code, Edits &Changes) {
  Code.declare();
  for (const auto [Index, Worth] : enumerate(Function.Worth)) {
    const Block &Own = Function.Code[Index];
    if (Update == CounterUpdate::ThreadAtomics)
      for (const auto [Slot, Weight] : SlotsOf(Worth))
        Code.add("", Slot, itostr(Weight));
    else if (!Worth.empty())
      Code.addLanes(SlotsOf(Worth));
    Changes.insert(Own.Head, Code.take());

    const auto Vote = Function.Votes.find(Index);
    if (Vote == Function.Votes.end())
      continue;
    Code.vote(Own);
    Code("shr.u32 %wh_a, %wh_lower, 31");
    Code("add.u32 %wh_a, %wh_a, 1");
    Code("cvt.u64.u32 %wh_x, %wh_a");
    auto SlotOf = [&](unsigned Counter) {
      return SlotsOf({{Vote->second + Counter, 1}}).begin()->first;
    };
    Code.add("@%wh_first ", SlotOf(Divergence::VisitsAt), "%wh_x");
    Code.add("@%wh_split ", SlotOf(Divergence::SplitsAt), "%wh_x");
    Changes.insert(Own.Tail, Code.take());
  }
}

} // namespace warpheat::ptx
