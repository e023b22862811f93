#include "ptx/CounterCode.h"

using namespace llvm;

namespace warpheat::ptx {

static constexpr unsigned FirstTargetWithRedux = 80;

std::string CounterCode::take() {
  return Text.empty() ? "" : "\n\t" + std::exchange(Text, {});
}

void CounterCode::declare() {
  CounterCode &Code = *this;
  Code(".reg .pred %wh_p, %wh_q, %wh_first, %wh_split");
  Code(".reg .b32 %wh_a, %wh_b, %wh_c, %wh_lanes, %wh_lower, %wh_slot, "
       "%wh_s<{0}>",
       WarpSize / 2);
  Code(".reg .b64 %wh_shard, %wh_x, %wh_y");
}

/// Sets %wh_shard. Reading %smid is slow, so it is read only on the rare paths
/// that need it.
void CounterCode::findShard() {
  CounterCode &Code = *this;
  Code("mov.u64 %wh_shard, {0}", TableName);
  if (Shape.NumShards == 1)
    return;
  Code("mov.u32 %wh_c, %smid");
  Code("and.b32 %wh_c, %wh_c, {0}", Shape.NumShards - 1);
  Code("mad.wide.u32 %wh_shard, %wh_c, {0}, %wh_shard",
       Shape.SlotsPerShard * sizeof(uint64_t));
}

void CounterCode::findLanes() {
  CounterCode &Code = *this;
  Code("activemask.b32 %wh_lanes");
  Code("mov.u32 %wh_lower, %lanemask_lt");
  Code("and.b32 %wh_a, %wh_lanes, %wh_lower");
  Code("setp.eq.u32 %wh_first, %wh_a, 0");
}

void CounterCode::vote(const Block &Block) {
  CounterCode &Code = *this;
  findLanes();
  if (Block.branches()) {
    Code("vote.sync.uni.pred %wh_p, {0}, %wh_lanes", Block.Jump->Guard);
  } else {
    Code("bfind.u32 %wh_a, %wh_lanes");
    Code("shfl.sync.idx.b32 %wh_a, {0}, %wh_a, 31, %wh_lanes",
         Block.Jump->operand(0));
    Code("setp.eq.u32 %wh_p, %wh_a, {0}", Block.Jump->operand(0));
    Code("vote.sync.all.pred %wh_p, %wh_p, %wh_lanes");
  }
  Code("not.pred %wh_p, %wh_p");
  Code("and.pred %wh_split, %wh_p, %wh_first");
}

void CounterCode::add(StringRef Guard, uint64_t Slot, StringRef Amount) {
  findShard();
  (*this)("{0}red.global.add.u64 [%wh_shard+{1}], {2}", Guard,
          Slot * sizeof(uint64_t), Amount);
}

/// The highest bit of %wh_lower is a zero that depends on the lane; see
/// __warpheat_add_for_warp for why it is needed.
void CounterCode::addLanes(const Weights &Slots) {
  CounterCode &Code = *this;
  findLanes();
  Code("popc.b32 %wh_a, %wh_lanes");
  Code("shr.u32 %wh_b, %wh_lower, 31");
  Code("or.b32 %wh_a, %wh_a, %wh_b");
  for (const auto [Slot, Weight] : Slots) {
    Code("mul.wide.s32 %wh_x, %wh_a, {0}", Weight);
    add("@%wh_first ", Slot, "%wh_x");
  }
}

/// Every thread of a launch enters the kernel, so the first can count them all.
void CounterCode::addGrid(uint64_t Slot) {
  CounterCode &Code = *this;
  const std::string DoneLabel = newLabel();
  auto SkipUnlessZero = [&](ArrayRef<const char *> Indices) {
    Code("mov.u32 %wh_a, 0");
    for (const char *Index : Indices) {
      Code("mov.u32 %wh_b, %{0}", Index);
      Code("or.b32 %wh_a, %wh_a, %wh_b");
    }
    Code("setp.ne.u32 %wh_p, %wh_a, 0");
    Code("@%wh_p bra {0}", DoneLabel);
  };
  SkipUnlessZero({"ctaid.x"});
  SkipUnlessZero({"ctaid.y", "ctaid.z", "tid.x", "tid.y", "tid.z"});
  Code("mov.u64 %wh_x, 1");
  for (const char *Size :
       {"nctaid.x", "nctaid.y", "nctaid.z", "ntid.x", "ntid.y", "ntid.z"}) {
    Code("mov.u32 %wh_a, %{0}", Size);
    Code("cvt.u64.u32 %wh_y, %wh_a");
    Code("mul.lo.u64 %wh_x, %wh_x, %wh_y");
  }
  add("", Slot, "%wh_x");
  Code("{0}:", DoneLabel);
}

/// Sets the register \p Sum to the sum of %wh_a over the active lanes.
void CounterCode::sumAcrossLanes(const std::string &Sum) {
  CounterCode &Code = *this;
  if (M.Target >= FirstTargetWithRedux)
    return Code("redux.sync.add.u32 {0}, %wh_a, %wh_lanes", Sum);
  const std::string LoopLabel = newLabel();
  const std::string FullWarp = newLabel();
  const std::string DoneLabel = newLabel();
  Code("setp.eq.u32 %wh_p, %wh_lanes, 0xffffffff");
  Code("@%wh_p bra {0}", FullWarp);
  Code("mov.u32 {0}, 0", Sum);
  Code("mov.u32 %wh_b, %wh_lanes");
  Code("{0}:", LoopLabel);
  Code("bfind.u32 %wh_slot, %wh_b");
  Code("shfl.sync.idx.b32 %wh_c, %wh_a, %wh_slot, 31, %wh_lanes");
  Code("add.u32 {0}, {0}, %wh_c", Sum);
  Code("bfi.b32 %wh_b, 0, %wh_b, %wh_slot, 1");
  Code("setp.ne.u32 %wh_p, %wh_b, 0");
  Code("@%wh_p bra {0}", LoopLabel);
  Code("bra {0}", DoneLabel);
  Code("{0}:", FullWarp);
  Code("mov.u32 {0}, %wh_a", Sum);
  for (unsigned Distance = 1; Distance < WarpSize; Distance *= 2) {
    Code("shfl.sync.bfly.b32 %wh_c, {0}, {1}, 31, %wh_lanes", Sum, Distance);
    Code("add.u32 {0}, {0}, %wh_c", Sum);
  }
  Code("{0}:", DoneLabel);
}

/// Sets %wh_a to the sum for %wh_slot, which counts from the first of \p Parts.
void CounterCode::pickSum(ArrayRef<WordPart> Parts) {
  CounterCode &Code = *this;
  auto TestFor = [&](const WordPart &Part) {
    Code("setp.ge.u32 %wh_p, %wh_slot, {0}",
         Part.FirstSlot - Parts.front().FirstSlot);
  };
  Code("mov.u32 %wh_b, %wh_s0");
  for (const auto [Index, Part] : drop_begin(enumerate(Parts))) {
    TestFor(Part);
    Code("selp.b32 %wh_b, %wh_s{0}, %wh_b, %wh_p", Index);
  }
  unsigned SumBits = 0;
  for (const WordPart &Part : Parts) {
    if (std::exchange(SumBits, Part.SumBits) == Part.SumBits)
      continue;
    TestFor(Part);
    Code("sub.u32 %wh_c, %wh_slot, {0}",
         Part.FirstSlot - Parts.front().FirstSlot);
    Code("mul.lo.u32 %wh_c, %wh_c, {0}", SumBits);
    Code("shf.r.wrap.b32 %wh_c, %wh_b, 0, %wh_c");
    Code("{0}and.b32 %wh_a, %wh_c, {1}",
         &Part == Parts.begin() ? "" : "@%wh_p ", (1U << SumBits) - 1);
  }
}

void CounterCode::flushParts(ArrayRef<WordPart> Parts, uint64_t FirstSlot) {
  CounterCode &Code = *this;
  const std::string LoopLabel = newLabel();
  const std::string DoneLabel = newLabel();
  Code("mov.u32 %wh_a, 0");
  for (unsigned Word = Parts.front().Word; Word <= Parts.back().Word; ++Word)
    Code("or.b32 %wh_a, %wh_a, %wh_w{0}", Word);
  Code("setp.ne.u32 %wh_p, %wh_a, 0");
  Code("activemask.b32 %wh_lanes");
  Code("vote.sync.any.pred %wh_p, %wh_p, %wh_lanes");
  Code("@!%wh_p bra {0}", DoneLabel);

  for (const auto [Index, Part] : enumerate(Parts)) {
    Code("shr.u32 %wh_a, %wh_w{0}, {1}", Part.Word, Part.Shift);
    Code("and.b32 %wh_a, %wh_a, {0:x}", Part.Mask);
    sumAcrossLanes("%wh_s" + std::to_string(Index));
  }
  const unsigned NumSlots =
      Parts.back().FirstSlot + Parts.back().NumSlots - Parts.front().FirstSlot;
  Code("mov.u32 %wh_lower, %lanemask_lt");
  Code("and.b32 %wh_slot, %wh_lanes, %wh_lower");
  Code("popc.b32 %wh_slot, %wh_slot");
  Code("setp.ge.u32 %wh_p, %wh_slot, {0}", NumSlots);
  Code("@%wh_p bra {0}", DoneLabel);
  findShard();

  Code("{0}:", LoopLabel);
  Code(".pragma \"nounroll\"");
  pickSum(Parts);
  Code("setp.ne.u32 %wh_p, %wh_a, 0");
  Code("cvt.u64.u32 %wh_x, %wh_a");
  Code("mad.wide.u32 %wh_y, %wh_slot, 8, %wh_shard");
  Code("@%wh_p red.global.add.u64 [%wh_y+{0}], %wh_x",
       (FirstSlot + Parts.front().FirstSlot) * sizeof(uint64_t));
  Code("popc.b32 %wh_a, %wh_lanes");
  Code("add.u32 %wh_slot, %wh_slot, %wh_a");
  Code("setp.lt.u32 %wh_p, %wh_slot, {0}", NumSlots);
  Code("@%wh_p bra {0}", LoopLabel);
  Code("{0}:", DoneLabel);
}

void CounterCode::flush(const FieldLayout &Layout, uint64_t FirstSlot) {
  for (ArrayRef<WordPart> Rest = Layout.Parts; !Rest.empty();) {
    const ArrayRef<WordPart> Parts = partsForOneWarp(Rest, WarpSize);
    flushParts(Parts, FirstSlot);
    Rest = Rest.drop_front(Parts.size());
  }
}

} // namespace warpheat::ptx
