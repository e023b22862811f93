// Counters for PTX:
//
//   Module, Blocks, Places   statements, basic blocks, source positions
//   Coverage, Sites          the counters, each a sum of blocks' counts
//   Plan                     a few slots, from which the host derives them all
//   Emit, CounterCode        the increments, checks and flushes

#include "ptx/Instrument.h"

#include "profile/Sources.h"
#include "ptx/Effects.h"
#include "ptx/Emit.h"
#include "support/Files.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat::ptx {

/// It brought activemask.
static constexpr unsigned OldestVersion = 62;

/// Adds their callers, and so on.
static void addCallers(DenseSet<StringRef> &Found,
                       const StringMap<SmallVector<StringRef>> &Callers) {
  for (SmallVector<StringRef> Pending(Found.begin(), Found.end());
       !Pending.empty();)
    for (const StringRef Caller : Callers.lookup(Pending.pop_back_val()))
      if (Found.insert(Caller).second)
        Pending.push_back(Caller);
}

/// What is left when those that call nothing are taken away, again and again.
static void addRecursive(const Module &M,
                         const StringMap<SmallVector<StringRef>> &Callers,
                         StringMap<unsigned> &NumCalls,
                         DenseSet<StringRef> &Hazards) {
  SmallVector<StringRef> Ending;
  for (const Symbol &Function : M.symbols())
    if (NumCalls[Function.Name] == 0)
      Ending.push_back(Function.Name);
  while (!Ending.empty())
    for (const StringRef Caller : Callers.lookup(Ending.pop_back_val()))
      if (--NumCalls[Caller] == 0)
        Ending.push_back(Caller);
  for (const Symbol &Function : M.symbols())
    if (NumCalls[Function.Name] != 0 && !Function.isKernel())
      Hazards.insert(Function.Name);
}

/// Those that cannot wait for their return: a thread may exit in a callee, or
/// the registers would make each frame of a recursion larger.
static DenseSet<StringRef> findHazards(const Module &M) {
  // Stands for whichever function an indirect call reaches.
  constexpr StringRef Any = "*";
  StringMap<SmallVector<StringRef>> Callers;
  StringMap<unsigned> NumCalls;
  DenseSet<StringRef> Hazards;
  for (const Symbol &Function : M.symbols()) {
    for (const Statement &Step : Function.Body) {
      if (Step.is("exit") && !Function.isKernel())
        Hazards.insert_range(ArrayRef<StringRef>{Function.Name, Any});
      if (!Step.is("call"))
        continue;
      Callers[M.find(Step.callee()) ? Step.callee() : Any].push_back(
          Function.Name);
      ++NumCalls[Function.Name];
    }
  }
  addCallers(Hazards, Callers);

  addRecursive(M, Callers, NumCalls, Hazards);
  return Hazards;
}

/// Returns the functions that may keep blocks of the launch from starting.
static DenseSet<StringRef> findCancelling(const Module &M) {
  StringMap<SmallVector<StringRef>> Callers;
  DenseSet<StringRef> Found;
  if (M.Target < FirstTargetThatCancels)
    return Found;
  for (const Symbol &Function : M.symbols())
    for (const Statement &Next : Function.Body) {
      if (Next.What != Statement::Instruction)
        continue;
      const Symbol *Callee = Next.is("call") ? M.find(Next.callee()) : nullptr;
      // A function that is not seen here may have the instruction.
      if (Callee && !Callee->Body.empty())
        Callers[Callee->Name].push_back(Function.Name);
      else if (Next.is("call") || effectsOf(Operation::of(Next)).CancelsBlocks)
        Found.insert(Function.Name);
    }
  addCallers(Found, Callers);
  return Found;
}

namespace {

/// How one function counts: in registers, or with a slot for each worth.
struct Method {
  std::optional<Plan> Planned;
  uint64_t FirstSlot = 0;
  std::map<Weights, unsigned> Slots;
};

} // namespace

static void addSlots(const Plan &Planned, SlotTable &Table) {
  for (const auto [Own, Packed] :
       zip_equal(Planned.Slots, Planned.Layout.Fields))
    Table.addTerms(Table.NumSlots + Packed.TableSlot, Own.Worth);
  Table.NumSlots += Planned.Layout.NumTableSlots;
  if (!Planned.PerThread.empty())
    Table.addTerms(Table.NumSlots++, Planned.PerThread);
}

static std::vector<Weights> worthsOf(const CountedFunction &Function) {
  std::vector<Weights> Worths;
  copy_if(Function.Worth, std::back_inserter(Worths),
          [](const Weights &Worth) { return !Worth.empty(); });
  for (const unsigned First : make_second_range(Function.Votes))
    for (const unsigned Own : {Divergence::VisitsAt, Divergence::SplitsAt})
      Worths.push_back({{First + Own, 1}});
  return Worths;
}

static void emitCounters(const Module &M, const Counters &Counted,
                         const DenseSet<StringRef> &Hazards,
                         CounterUpdate Update, Twins &Shared, SlotTable &Table,
                         Edits &Changes) {
  const DenseSet<StringRef> Cancelling = findCancelling(M);
  const bool IsPlain = Update != CounterUpdate::Registers;
  std::vector<std::pair<const CountedFunction *, Method>> Methods;
  for (const CountedFunction &Function : Counted.Functions) {
    const std::vector<Weights> Worths = worthsOf(Function);
    if (Worths.empty())
      continue;
    Method Own = {.FirstSlot = Table.NumSlots};
    const StringRef Name = Function.Code.function().Name;
    if (!IsPlain && !Hazards.contains(Name))
      Own.Planned =
          Plan::inRegisters(Function, !Cancelling.contains(Name), Shared);
    if (Own.Planned)
      addSlots(*Own.Planned, Table);
    else if (!IsPlain)
      for (const Weights &Worth : Worths)
        if (Own.Slots.try_emplace(Worth, Table.NumSlots).second)
          Table.addTerms(Table.NumSlots++, Worth);
    Methods.emplace_back(&Function, std::move(Own));
  }

  Table.finish(Update, Counted.Layout);
  const CounterCode Code(M, Table.Shape);
  for (const auto &[Function, Own] : Methods) {
    auto SlotsOf = [&](const Weights &Worth) {
      return IsPlain ? Worth : Weights{{Own.Slots.at(Worth), 1}};
    };
    if (Own.Planned)
      emitInRegisters(*Function, *Own.Planned, Own.FirstSlot, Code, Changes);
    else
      emitInPlace(*Function, Update, SlotsOf, Code, Changes);
  }
}

static std::string defineSymbol(StringRef Name, StringRef Value) {
  return formatv("\n.visible .global .align 8 .u64 {0} = {1};\n", Name, Value);
}

static std::string defineTable(const TableShape &Shape,
                               ArrayRef<uint64_t> Manifest) {
  std::string Text;
  raw_string_ostream Out(Text);
  Out << "\n.global .align 128 .u64 " << TableName << '['
      << Shape.SlotsPerShard * Shape.NumShards << "];\n"
      << ".global .align 8 .u64 __warpheat_manifest[" << Manifest.size() + 1
      << "] = {generic(" << TableName << ')';
  for (const uint64_t Word : Manifest)
    Out << ',' << static_cast<int64_t>(Word);
  Out << "};";
  return Text;
}

std::string withoutManifest(const Module &M, StringRef ModuleSymbol) {
  Edits Changes(M);
  Changes.insert(M.Preamble.end(), defineSymbol(ModuleSymbol, "0"));
  return std::move(Changes).apply();
}

Expected<Instrumented> instrument(const Module &M,
                                  const InstrumentOptions &Options) {
  if (M.Version < OldestVersion)
    return failure("PTX {0}.{1} is too old for counters, which need 6.2",
                   M.Version / 10, M.Version % 10);
  if (M.find(TableName))
    return failure("the PTX has counters already");

  Twins Shared;
  Counters Counted = {.NameOf = Options.NameOf,
                      .WholeProgram = Options.WholeProgram,
                      .IsAlwaysInlined = Options.IsAlwaysInlined};
  if (!Options.LikeFrontEnd)
    Counted.Layout.Version |= VARIANT_MASK_IR_PROF;
  for (const auto &[Number, Path] : M.Files)
    if (std::string Normal = normalPath(Path); !Options.IsSystemFile(Normal))
      Counted.Files[Number] = std::move(Normal);
  const DenseSet<StringRef> Hazards = findHazards(M);
  for (const Symbol &Function : M.symbols()) {
    if (Function.Body.empty())
      continue;
    Expected<Blocks> Code = Blocks::of(
        Function, Shared, Options.Coverage && Hazards.contains(Function.Name));
    if (!Code)
      return Code.takeError();
    Counted.Functions.emplace_back(M, std::move(*Code), !Options.Coverage);
  }

  Instrumented Result;
  if (Options.Coverage)
    if (Error Failure = countCoverage(M, Counted, Options.IsFromClang)
                            .moveInto(Result.Mapping))
      return Failure;
  countSites(M, Counted, /*Lines=*/!Options.Coverage, Options.Divergence);
  if (Counted.Layout.NumCounters == 0)
    return Instrumented{.Ptx = withoutManifest(M, Options.ModuleSymbol)};

  SlotTable Table;
  Edits Changes(M);
  emitCounters(M, Counted, Hazards, Options.Update, Shared, Table, Changes);
  Expected<std::vector<uint64_t>> Manifest =
      Table.manifest(Options.Target, Counted.Layout);
  if (!Manifest)
    return Manifest.takeError();
  Changes.insert(
      M.Preamble.end(),
      defineTable(Table.Shape, *Manifest) +
          defineSymbol(Options.ModuleSymbol, "generic(__warpheat_manifest)"));
  Result.Ptx = std::move(Changes).apply();
  return Result;
}

} // namespace warpheat::ptx
