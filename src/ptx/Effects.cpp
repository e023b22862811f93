#include "ptx/Effects.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace warpheat::ptx {
namespace {

struct Row {
  /// Each is an opcode, with a modifier if the row is only for that form.
  StringLiteral Instructions;
  Effects Does;
};

} // namespace

using enum Reach;
using enum RegisterUse;

/// An instruction takes the first row that fits it.
static constexpr Row Table[] = {
    {"abs add addc and bfe bfi bfind bmsk brev clz cnot copysign cos "
     "createpolicy cvt cvta div dp2a dp4a ex2 fma fns isspacep lg2 lop3 mad "
     "mad24 madc max min mov mul mul24 neg not or popc prmt rcp rem rsqrt sad "
     "selp set setp shf shl shr sin slct sqrt sub subc szext tanh testp xor "
     "vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax "
     "vmax2 vmax4 vmin vmin2 vmin4 vset vset2 vset4 vshl vshr vsub vsub2 vsub4",
     {Thread, MemoryUse::None, WritesFirst}},

    // Threads wait for each other with these, or reach another block's memory.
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

/// Each opcode's forms, as the modifier that is needed and what they do.
using Forms = SmallVector<std::pair<StringRef, const Effects *>, 1>;

static StringMap<Forms> indexTable() {
  StringMap<Forms> ByOpcode;
  for (const Row &Entry : Table)
    for (const StringRef Instruction : split(Entry.Instructions, ' ')) {
      const auto [Opcode, Modifier] = Instruction.split('.');
      ByOpcode[Opcode].emplace_back(Modifier, &Entry.Does);
    }
  return ByOpcode;
}

static Effects lookUp(const Operation &Instruction) {
  static const StringMap<Forms> &ByOpcode = *new auto(indexTable());
  if (const auto Known = ByOpcode.find(Instruction.Opcode);
      Known != ByOpcode.end())
    for (const auto &[Modifier, Does] : Known->second)
      if (Modifier.empty() || Instruction.has(Modifier))
        return *Does;
  return {};
}

Effects effectsOf(const Operation &Instruction) {
  Effects Does = lookUp(Instruction);
  // Some forms of mbarrier have no result.
  if (Does.Registers == WritesFirst &&
      (Instruction.Operands.empty() || Instruction.Operands[0].contains('[')))
    Does.Registers = OnlyReads;
  Does.UsesCarry = Instruction.has("cc") ||
                   is_contained({"addc", "subc", "madc"}, Instruction.Opcode);
  Does.IsApproximate = Instruction.hasAny({"approx", "full"});
  return Does;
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

static void add(InlineEffects &All, const Effects &Next) {
  All.Concerns = std::max(All.Concerns, Next.Concerns);
  if (All.Memory == MemoryUse::None)
    All.Memory = Next.Memory;
  else if (Next.Memory != MemoryUse::None && Next.Memory != All.Memory)
    All.Memory = MemoryUse::Any;
  All.KeepsRegistersBusy |= Next.KeepsRegistersBusy;
  All.MovesRegisters |= Next.MovesRegisters;
  All.UsesCarry |= Next.UsesCarry;
  All.IsApproximate |= Next.IsApproximate;
  All.EndsThread |= Next.EndsThread;
  All.CancelsBlocks |= Next.CancelsBlocks;
}

InlineEffects effectsOfInlinePtx(StringRef Text) {
  const Fragment Code(withPlainOperands(Text));
  InlineEffects All = {{Thread, MemoryUse::None}};
  int Depth = 0;
  bool Balanced = true;
  for (const Statement &Next : Code.statements()) {
    const bool Declares =
        Next.What == Statement::Directive || Next.What == Statement::Label;
    Depth += Next.What == Statement::Open ? 1 : 0;
    Depth -= Next.What == Statement::Close ? 1 : 0;
    Balanced &= Depth >= 0;
    All.DeclaresNames |= Declares && Depth == 0;
    if (Next.What == Statement::Instruction)
      add(All, effectsOf(Operation::of(Next)));
    else if (Declares && !Next.Name.starts_with(".reg"))
      add(All, {});
  }
  All.DeclaresNames |= !Balanced || Depth != 0;
  All.ScopesOpened = Depth;
  // Empty assembly is there to hold the compiler back. The rest of these share
  // state with code outside the call; a '%' may name a special register.
  if (Code.statements().empty() || Text.contains('%') || All.UsesCarry ||
      All.DeclaresNames)
    add(All, {});
  return All;
}

} // namespace warpheat::ptx
