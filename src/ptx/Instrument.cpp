// Counters for PTX:
//
//   Module, Blocks, SourceMap   statements, basic blocks, source positions
//   Coverage, Sites             the counters, each a sum of blocks' counts
//   PythonMarkers               the same for Python's statements
//   Plan                        a few slots, from which the host derives them
//   Emit, CounterCode           the increments, checks and flushes

#include "ptx/Instrument.h"

#include "profile/Sources.h"
#include "ptx/Effects.h"
#include "ptx/Emit.h"
#include "support/Files.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat::ptx {

/// PTX 6.2 introduced activemask.
static constexpr unsigned OldestVersion = 62;

/// Adds to \p Functions all their direct and indirect callers.
static void addCallers(DenseSet<StringRef> &Functions,
                       const StringMap<SmallVector<StringRef>> &Callers) {
  for (SmallVector<StringRef> Pending(Functions.begin(), Functions.end());
       !Pending.empty();)
    for (const StringRef Caller : Callers.lookup(Pending.pop_back_val()))
      if (Functions.insert(Caller).second)
        Pending.push_back(Caller);
}

/// Adds to \p Hazards the device functions that may reach a recursion. They are
/// what is left after repeatedly removing the functions that call nothing.
static void addRecursive(const Module &M,
                         const StringMap<SmallVector<StringRef>> &Callers,
                         StringMap<unsigned> &NumCalls,
                         DenseSet<StringRef> &Hazards) {
  SmallVector<StringRef> Leaves;
  for (const Symbol &Function : M.symbols())
    if (NumCalls[Function.Name] == 0)
      Leaves.push_back(Function.Name);
  while (!Leaves.empty())
    for (const StringRef Caller : Callers.lookup(Leaves.pop_back_val()))
      if (--NumCalls[Caller] == 0)
        Leaves.push_back(Caller);
  for (const Symbol &Function : M.symbols())
    if (NumCalls[Function.Name] != 0 && !Function.isKernel())
      Hazards.insert(Function.Name);
}

/// Returns the functions that cannot keep counts in registers until they
/// return: a thread may exit in them or in a callee, or the registers would
/// make each frame of a recursion larger.
static DenseSet<StringRef> findHazards(const Module &M) {
  // Stands for whichever function an indirect call reaches.
  constexpr StringRef AnyCallee = "*";
  StringMap<SmallVector<StringRef>> Callers;
  StringMap<unsigned> NumCalls;
  DenseSet<StringRef> Hazards;
  for (const Symbol &Function : M.symbols()) {
    for (const Statement &Statement : Function.Body) {
      if (Statement.is("exit") && !Function.isKernel())
        Hazards.insert_range(ArrayRef<StringRef>{Function.Name, AnyCallee});
      if (!Statement.is("call"))
        continue;
      Callers[M.find(Statement.callee()) ? Statement.callee() : AnyCallee]
          .push_back(Function.Name);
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
  DenseSet<StringRef> Cancelling;
  if (M.Target < FirstTargetThatCancels)
    return Cancelling;
  for (const Symbol &Function : M.symbols())
    for (const Statement &Statement : Function.Body) {
      if (Statement.Kind != Statement::Instruction)
        continue;
      const Symbol *Callee =
          Statement.is("call") ? M.find(Statement.callee()) : nullptr;
      // A function that is not defined here may cancel blocks too.
      if (Callee && !Callee->Body.empty())
        Callers[Callee->Name].push_back(Function.Name);
      else if (Statement.is("call") ||
               effectsOf(Operation::of(Statement)).CancelsBlocks)
        Cancelling.insert(Function.Name);
    }
  addCallers(Cancelling, Callers);
  return Cancelling;
}

namespace {

/// How one function counts: in registers, or directly in the table, with a slot
/// for each distinct set of counter weights.
struct CountingMethod {
  std::optional<Plan> RegisterPlan;
  uint64_t FirstSlot = 0;
  std::map<Weights, unsigned> Slots;
};

} // namespace

static void addSlots(const Plan &RegisterPlan, SlotTable &Table) {
  for (const auto [Slot, Packed] :
       zip_equal(RegisterPlan.Slots, RegisterPlan.Layout.Fields))
    Table.addTerms(Table.NumSlots + Packed.TableSlot, Slot.Worth);
  Table.NumSlots += RegisterPlan.Layout.NumTableSlots;
  if (!RegisterPlan.PerThread.empty())
    Table.addTerms(Table.NumSlots++, RegisterPlan.PerThread);
}

static std::vector<Weights> worthsOf(const InstrumentedFunction &Function) {
  std::vector<Weights> Worths;
  copy_if(Function.Worth, std::back_inserter(Worths),
          [](const Weights &Worth) { return !Worth.empty(); });
  for (const unsigned First : make_second_range(Function.Votes))
    for (const unsigned Offset : {Divergence::VisitsAt, Divergence::SplitsAt})
      Worths.push_back({{First + Offset, 1}});
  return Worths;
}

static void emitCounters(const Module &M, const ModuleCounters &Counters,
                         const DenseSet<StringRef> &Hazards,
                         CounterUpdate Update, CfgContext &Cfgs,
                         SlotTable &Table, Edits &Changes) {
  const DenseSet<StringRef> Cancelling = findCancelling(M);
  const bool IsPlain = Update != CounterUpdate::Registers;
  std::vector<std::pair<const InstrumentedFunction *, CountingMethod>> Methods;
  for (const InstrumentedFunction &Function : Counters.Functions) {
    const std::vector<Weights> Worths = worthsOf(Function);
    if (Worths.empty())
      continue;
    CountingMethod Method = {.FirstSlot = Table.NumSlots};
    const StringRef Name = Function.Code.function().Name;
    if (!IsPlain && !Hazards.contains(Name))
      Method.RegisterPlan =
          Plan::inRegisters(Function, !Cancelling.contains(Name), Cfgs);
    if (Method.RegisterPlan)
      addSlots(*Method.RegisterPlan, Table);
    else if (!IsPlain)
      for (const Weights &Worth : Worths)
        if (Method.Slots.try_emplace(Worth, Table.NumSlots).second)
          Table.addTerms(Table.NumSlots++, Worth);
    Methods.emplace_back(&Function, std::move(Method));
  }

  Table.finish(Update, Counters.Layout);
  const CounterCode Code(M, Table.Shape);
  for (const auto &[Function, Method] : Methods) {
    auto SlotsOf = [&](const Weights &Worth) {
      return IsPlain ? Worth : Weights{{Method.Slots.at(Worth), 1}};
    };
    if (Method.RegisterPlan)
      emitInRegisters(*Function, *Method.RegisterPlan, Method.FirstSlot, Code,
                      Changes);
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
    return failure("the PTX is already instrumented");

  CfgContext Cfgs;
  ModuleCounters Counters = {.NameOf = Options.NameOf,
                             .WholeProgram = Options.WholeProgram,
                             .IsAlwaysInlined = Options.IsAlwaysInlined};
  if (!Options.LikeFrontEnd)
    Counters.Layout.Version |= VARIANT_MASK_IR_PROF;
  for (const auto &[Number, Path] : M.Files)
    if (std::string Normal = normalPath(Path); !Options.IsSystemFile(Normal))
      Counters.Files[Number] = std::move(Normal);
  const DenseSet<StringRef> Hazards = findHazards(M);
  for (const Symbol &Function : M.symbols()) {
    if (Function.Body.empty())
      continue;
    Expected<Blocks> Code = Blocks::of(
        Function, Cfgs, Options.Coverage && Hazards.contains(Function.Name));
    if (!Code)
      return Code.takeError();
    Counters.Functions.emplace_back(M, std::move(*Code),
                                    !Options.Coverage ||
                                        Options.Code == CodeForm::Optimized);
  }

  Instrumented Result;
  if (Options.Code == CodeForm::Marked)
    countMarkers(Counters);
  else if (Options.Coverage)
    if (Error Failure =
            countCoverage(M, Counters, Options.Code).moveInto(Result.Mapping))
      return Failure;
  countSites(M, Counters, /*Lines=*/!Options.Coverage, Options.Divergence);
  if (Counters.Layout.NumCounters == 0)
    return Instrumented{.Ptx = withoutManifest(M, Options.ModuleSymbol)};

  SlotTable Table;
  Edits Changes(M);
  emitCounters(M, Counters, Hazards, Options.Update, Cfgs, Table, Changes);
  Expected<std::vector<uint64_t>> Manifest =
      Table.manifest(Options.Target, Counters.Layout);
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
