#include "ptx/Effects.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat::ptx {
namespace {

struct Row {
  /// Opcodes, separated by spaces. An opcode has a modifier if the row applies
  /// only to that form.
  StringLiteral Instructions;
  Effects Effect;
};

} // namespace

using enum Reach;
using enum RegisterUse;

/// The first row that matches an instruction applies.
static constexpr Row Table[] = {
    {"abs add addc and bfe bfi bfind bmsk brev clz cnot copysign cos "
     "createpolicy cvt cvta div dp2a dp4a ex2 fma fns isspacep lg2 lop3 mad "
     "mad24 madc max min mov mul mul24 neg not or popc prmt rcp rem rsqrt sad "
     "selp set setp shf shl shr sin slct sqrt sub subc szext tanh testp xor "
     "vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax "
     "vmax2 vmax4 vmin vmin2 vmin4 vset vset2 vset4 vshl vshr vsub vsub2 vsub4",
     {Thread, MemoryUse::None, WritesFirst}},

    // Threads use these to synchronize, or to reach another block's memory.
    {"ld.volatile ld.relaxed ld.acquire ld.cg ld.cv ld.shared::cluster atom",
     {Anything, MemoryUse::Any, WritesFirst}},
    {"st.volatile st.relaxed st.release st.cg st.wt st.shared::cluster "
     "st.async st.bulk red",
     {Anything, MemoryUse::Any, OnlyReads}},
    {"ld ldu", {Thread, MemoryUse::ReadsAddress, WritesFirst}},
    {"st", {Thread, MemoryUse::WritesAddress, OnlyReads}},
    {"tex tld4 txq suq", {Thread, MemoryUse::ReadsTexture, WritesFirst}},

    {"activemask elect match mma movmatrix redux shfl vote wmma.mma",
     {Warp, MemoryUse::None, WritesFirst}},
    {"ldmatrix wmma.load", {Warp, MemoryUse::ReadsAddress, WritesFirst}},
    {"stmatrix wmma.store", {Warp, MemoryUse::WritesAddress, OnlyReads}},
    {"bar.warp", {Warp, MemoryUse::Any, OnlyReads}},

    {"barrier.cluster", {Anything, MemoryUse::Any, OnlyReads}},
    {"bar.red barrier.red", {Block, MemoryUse::Any, WritesFirst}},
    {"bar barrier", {Block, MemoryUse::Any, OnlyReads}},

    {"wgmma.mma_async tcgen05.ld", {.KeepsRegistersBusy = true}},
    {"wgmma.wait_group tcgen05.wait::ld", {.WaitsForRegisters = true}},
    {"setmaxnreg", {.MovesRegisters = true}},
    {"clusterlaunchcontrol.try_cancel", {.CancelsBlocks = true}},
    // In inline PTX, a return from a kernel ends the thread too.
    {"exit ret", {.EndsThread = true}},

    {"getctarank mapa mbarrier suld", {Anything, MemoryUse::Any, WritesFirst}},
    {"applypriority cp discard fence griddepcontrol membar nanosleep prefetch "
     "prefetchu sured sust",
     {Anything, MemoryUse::Any, OnlyReads}},
};

/// The forms of one opcode. Each is the modifier that it needs, and its
/// effects.
using Forms = SmallVector<std::pair<StringRef, const Effects *>, 1>;

static StringMap<Forms> indexTable() {
  StringMap<Forms> ByOpcode;
  for (const Row &Entry : Table)
    for (const StringRef Instruction : split(Entry.Instructions, ' ')) {
      const auto [Opcode, Modifier] = Instruction.split('.');
      ByOpcode[Opcode].emplace_back(Modifier, &Entry.Effect);
    }
  return ByOpcode;
}

static Effects lookUp(const Operation &Instruction) {
  static const StringMap<Forms> &ByOpcode = *new auto(indexTable());
  if (const auto Match = ByOpcode.find(Instruction.Opcode);
      Match != ByOpcode.end())
    for (const auto &[Modifier, Effect] : Match->second)
      if (Modifier.empty() || Instruction.has(Modifier))
        return *Effect;
  return {};
}

Effects effectsOf(const Operation &Instruction) {
  Effects Result = lookUp(Instruction);
  // Some forms of mbarrier have no result.
  if (Result.Registers == WritesFirst &&
      (Instruction.Operands.empty() || Instruction.Operands[0].contains('[')))
    Result.Registers = OnlyReads;
  Result.UsesCarry = Instruction.has("cc") ||
                     is_contained({"addc", "subc", "madc"}, Instruction.Opcode);
  Result.IsApproximate = Instruction.hasAny({"approx", "full"});
  return Result;
}

/// Shortens ${0:r} and ${:uid} to $0, whose braces would read as a scope.
static std::string withPlainOperands(StringRef Text) {
  std::string Plain;
  while (Text.contains("${")) {
    const auto [Before, After] = Text.split("${");
    (Plain += Before) += "$0";
    Text = After.split('}').second;
  }
  return Plain += Text;
}

static void add(InlineEffects &Total, const Effects &Added) {
  Total.Concerns = std::max(Total.Concerns, Added.Concerns);
  if (Total.Memory == MemoryUse::None)
    Total.Memory = Added.Memory;
  else if (Added.Memory != MemoryUse::None && Added.Memory != Total.Memory)
    Total.Memory = MemoryUse::Any;
  Total.KeepsRegistersBusy |= Added.KeepsRegistersBusy;
  Total.MovesRegisters |= Added.MovesRegisters;
  Total.UsesCarry |= Added.UsesCarry;
  Total.IsApproximate |= Added.IsApproximate;
  Total.EndsThread |= Added.EndsThread;
  Total.CancelsBlocks |= Added.CancelsBlocks;
}

InlineEffects effectsOfInlinePtx(StringRef Text) {
  const Fragment Code(withPlainOperands(Text));
  InlineEffects Total = {{Thread, MemoryUse::None}};
  int Depth = 0;
  bool Balanced = true;
  for (const Statement &Statement : Code.statements()) {
    const bool Declares = Statement.Kind == Statement::Directive ||
                          Statement.Kind == Statement::Label;
    Depth += Statement.Kind == Statement::Open ? 1 : 0;
    Depth -= Statement.Kind == Statement::Close ? 1 : 0;
    Balanced &= Depth >= 0;
    Total.DeclaresNames |= Declares && Depth == 0;
    if (Statement.Kind == Statement::Instruction)
      add(Total, effectsOf(Operation::of(Statement)));
    else if (Declares && !Statement.Name.starts_with(".reg"))
      add(Total, {});
  }
  Total.DeclaresNames |= !Balanced || Depth != 0;
  Total.ScopesOpened = Depth;
  // Empty assembly is a compiler barrier. In the other cases the assembly
  // shares state with code outside the call; a '%' may name a special register.
  if (Code.statements().empty() || Text.contains('%') || Total.UsesCarry ||
      Total.DeclaresNames)
    add(Total, {});
  return Total;
}

} // namespace warpheat::ptx
