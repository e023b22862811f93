// The program's module is never compiled again, so its kernels keep their
// machine code. Each kernel's candidates are compiled a few at a time, into
// side modules of their own. So all cores have work even for a single kernel,
// and the time does not grow with the rest of the module.

#include "codegen/ModuleTables.h"

#include "codegen/Kernels.h"
#include "profile/NvccNames.h"
#include "ptx/Detach.h"
#include "ptx/Fingerprint.h"
#include "ptx/Images.h"
#include "support/Messages.h"
#include "support/Process.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/Parallel.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace warpheat::codegen {

static constexpr size_t CandidatesPerModule = 4;

static Expected<std::string> findPtxas() {
  if (ErrorOr<std::string> InPath = sys::findProgramByName("ptxas"))
    return *InPath;
  const char *Home = std::getenv("CUDA_HOME");
  const std::string Path =
      joinPath(Home ? Home : "/usr/local/cuda", "bin/ptxas");
  if (sys::fs::can_execute(Path))
    return Path;
  return failure("variants are compiled with ptxas, which is neither in PATH "
                 "nor at {0}; put the CUDA toolkit's bin folder in PATH",
                 Path);
}

namespace {

/// Some candidates of one kernel, on their way to a side module.
struct Batch {
  VariantOrder Order;
  /// Indices of the table, and of the kernel in that.
  size_t Table;
  size_t Entry;
  CompiledVariants Compiled = {};
  abi::SideModule Side = {};
};

class TableCompiler {
public:
  TableCompiler(size_t Count, unsigned Architecture, const TableOrder &Order)
      : Architecture(Architecture), Order(Order), Modules(Count),
        Results(Count) {}

  void read(size_t Table, StringRef Image);
  Expected<std::vector<CompiledTable>> finish() &&;

private:
  void addKernel(size_t Table, const ptx::Module &Ptx,
                 const ptx::Symbol &Kernel);
  void addBatches(size_t Table, const ptx::Module &Ptx,
                  const ptx::Symbol &Kernel, ArrayRef<Candidate> Wanted);
  Error assemble(Batch &Own, const std::string &Ptxas) const;
  void enter(Batch &Own);

  const unsigned Architecture;
  const TableOrder &Order;
  std::vector<std::optional<ptx::Module>> Modules;
  std::vector<CompiledTable> Results;
  std::vector<Batch> Batches;
};

} // namespace

void TableCompiler::read(size_t Table, StringRef Image) {
  Expected<std::string> Text = ptx::findPtx(Image, Architecture);
  if (Error Failure = Text ? ptx::Module::parse(*Text).moveInto(Modules[Table])
                           : Text.takeError())
    Results[Table].Table.Obstacle = toString(std::move(Failure));
}

static std::vector<abi::Parameter> parametersOf(const ptx::Symbol &Kernel) {
  std::vector<abi::Parameter> All;
  uint64_t End = 0;
  for (const ptx::Declaration &Next : Kernel.Parameters) {
    End = alignTo(End, std::max<uint64_t>(Next.Alignment, 1));
    All.push_back(
        {static_cast<uint32_t>(End), static_cast<uint32_t>(Next.Bytes)});
    End += Next.Bytes;
  }
  return All;
}

void TableCompiler::addBatches(size_t Table, const ptx::Module &Ptx,
                               const ptx::Symbol &Kernel,
                               ArrayRef<Candidate> Wanted) {
  auto &[Made, Kernels] = Results[Table];
  const std::string &Name = Made.Kernels.back().StableName;
  const bool IsDebug = Ptx.Preamble.contains("debug");
  std::vector<Candidate> Tried;
  for (const Candidate &Next : Wanted)
    if (const StringRef Reason = whyNotFromPtx(Next, IsDebug); Reason.empty())
      Tried.push_back(Next);
    else
      Kernels[Name].Variants.push_back(
          {.Name = Next.Name, .Chosen = Next.Chosen, .Declined = Reason.str()});
  // Twins are made together with the reference that comes first.
  const size_t Size =
      !Tried.empty() && Tried.front().Twin ? Tried.size() : CandidatesPerModule;
  for (size_t I = 0; I < Tried.size(); I += Size)
    Batches.push_back(
        {{&Ptx, &Kernel, Name, ArrayRef(Tried).drop_front(I).take_front(Size)},
         Table,
         Made.Kernels.size() - 1});
}

void TableCompiler::addKernel(size_t Table, const ptx::Module &Ptx,
                              const ptx::Symbol &Kernel) {
  const std::string Name = stableName(Kernel.Name);
  const bool IsRecorded = is_contained(Order.Recorded, Name);
  if (!IsRecorded && !Order.Wanted.contains(Name))
    return;
  BuiltKernel &Built = Results[Table].Kernels[Name] =
      IsRecorded ? listFields(Ptx, &Kernel).begin()->second
                 : withoutVariants(Kernel);
  Built.Fingerprints = {ptx::fingerprint(Ptx, Kernel)};
  abi::KernelEntry &Entry = Results[Table].Table.Kernels.emplace_back();
  Entry = {.Symbol = Kernel.Name.str(),
           .StableName = Name,
           .ReadableName = readableName(Name),
           .MayWait = Built.Effects.MayWait,
           .Parameters = parametersOf(Kernel),
           .Fields = {Built.Fields.begin(), Built.Fields.end()}};
  if (IsRecorded)
    return;
  if (const auto Tuned = Order.Fingerprints.find(Name);
      Tuned != Order.Fingerprints.end() &&
      !is_contained(Tuned->second, Built.Fingerprints.front()))
    Entry.Warning = Entry.ReadableName +
                    " has changed since it was tuned, and runs without "
                    "variants; run `warpheat optimize` again";
  else
    addBatches(Table, Ptx, Kernel, Order.Wanted.at(Name));
}

/// Declines the batch if its code is at fault.
Error TableCompiler::assemble(Batch &Own, const std::string &Ptxas) const {
  if (!Own.Compiled.Ptx)
    return Error::success();
  Expected<ptx::Detached> Alone =
      ptx::detach(*Own.Order.Ptx, *Own.Compiled.Ptx);
  if (!Alone) {
    Own.Compiled.decline(toString(Alone.takeError()));
    return Error::success();
  }
  Own.Side = {Alone->Text, Alone->Globals, Alone->Constants};
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  const std::string Source = Scratch->file("variants.ptx");
  const std::string Cubin = Scratch->file("variants.cubin");
  if (Error Failure = writeFile(Source, Alone->Text))
    return Failure;
  // PTX for sm_90a is assembled only under that name.
  const std::string Target = Own.Order.Ptx->Target == Architecture
                                 ? Own.Order.Ptx->TargetName.str()
                                 : "sm_" + utostr(Architecture);
  Expected<Logged> Ran =
      runLogged({Ptxas, "-arch=" + Target, Source, "-o", Cubin},
                {.Errors = Scratch->file("ptxas.log")});
  if (!Ran)
    return Ran.takeError();
  // It compiled when it was tuned, so the cache must not keep this refusal.
  if (Ran->Status != 0 && Own.Order.Wanted.front().Chosen)
    return failure("{0} refuses a variant: {1}", Ptxas,
                   StringRef(Ran->Printed).split('\n').first);
  if (Ran->Status != 0)
    Own.Compiled.decline(
        "ptxas refuses it: " +
        StringRef(Ran->Printed).split('\n').first.rsplit(": ").second.str());
  // The CPU device runs PTX.
  else if (!std::getenv(abi::TuneOnCpuVariable))
    return readFile(Cubin).moveInto(Own.Side.Code);
  return Error::success();
}

void TableCompiler::enter(Batch &Own) {
  abi::KernelEntry &Entry = Results[Own.Table].Table.Kernels[Own.Entry];
  BuiltKernel &Built = Results[Own.Table].Kernels[Entry.StableName];
  Built.Effects.add(Own.Compiled.Built.Effects);
  Entry.MayWait = Built.Effects.MayWait;
  for (BuiltVariant &Next : Own.Compiled.Built.Variants) {
    if (Next.Declined.empty()) {
      Next.Number = Entry.Variants.size() + 1;
      Next.NumCopies = count_if(Own.Side.Constants, [&](StringRef Name) {
        return is_contained(Order.Exposed, Name);
      });
      const VariantRecord Guard(Next);
      Entry.Variants.push_back(
          {Next.Name, variantId(Entry.StableName, Next.Name), Next.Symbol,
           Guard.Conditions, Guard.Buffers, Guard.Record,
           static_cast<uint32_t>(Entry.Modules.size())});
    }
    Built.Variants.push_back(Next);
  }
  if (Own.Compiled.Ptx)
    Entry.Modules.push_back(std::move(Own.Side));
}

static void warnOfLostVariants(CompiledTable &Made) {
  for (abi::KernelEntry &Entry : Made.Table.Kernels)
    for (const BuiltVariant &Next : Made.Kernels[Entry.StableName].Variants)
      if (Next.Chosen && !Next.Declined.empty())
        Entry.Warning = formatv("{0} runs without its variant {1}: {2}",
                                Entry.ReadableName, Next.Name, Next.Declined);
}

Expected<std::vector<CompiledTable>> TableCompiler::finish() && {
  for (const auto &[Table, Ptx] : enumerate(Modules))
    if (Ptx)
      for (const ptx::Symbol *Kernel : Ptx->kernels())
        addKernel(Table, *Ptx, *Kernel);
  std::string Ptxas;
  if (!Batches.empty())
    if (Error Failure = findPtxas().moveInto(Ptxas))
      return Failure;

  const auto Orders = map_to_vector<0>(Batches, std::mem_fn(&Batch::Order));
  std::vector<CompiledVariants> Compiled = compileVariants(
      Orders, "sm_" + utostr(Architecture), /*Relocatable=*/false);
  for (auto [Own, Result] : zip_equal(Batches, Compiled))
    Own.Compiled = std::move(Result);
  std::vector<std::string> Failures(Batches.size());
  parallelFor(0, Batches.size(), [&](size_t Index) {
    Failures[Index] = toString(assemble(Batches[Index], Ptxas));
  });
  for (const std::string &Failure : Failures)
    if (!Failure.empty())
      return failure("{0}", Failure);
  for (Batch &Own : Batches)
    enter(Own);
  for_each(Results, warnOfLostVariants);
  return std::move(Results);
}

Expected<std::vector<CompiledTable>> compileTables(ArrayRef<std::string> Images,
                                                   unsigned Architecture,
                                                   const TableOrder &Order) {
  TableCompiler Compiler(Images.size(), Architecture, Order);
  parallelFor(0, Images.size(),
              [&](size_t Table) { Compiler.read(Table, Images[Table]); });
  return std::move(Compiler).finish();
}

} // namespace warpheat::codegen
