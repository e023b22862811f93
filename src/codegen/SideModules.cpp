// The program's module is never compiled again, so its kernels keep their
// machine code. Each candidate is compiled into a side module of its own. So
// all cores have work even for a single kernel, and the time does not grow with
// the rest of the module.

#include "codegen/SideModules.h"

#include "codegen/Kernels.h"
#include "profile/Descriptor.h"
#include "profile/NvccNames.h"
#include "ptx/Detach.h"
#include "ptx/Fingerprint.h"
#include "ptx/LambdaLine.h"
#include "support/Messages.h"
#include "support/Toolkits.h"

#include "llvm/Support/Parallel.h"

using namespace llvm;

namespace warpheat::codegen {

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

/// Returns the kernel as yet without variants.
static CompiledKernel describe(LoadedKernel Kernel, const TableOrder &Order) {
  const auto &[Ptx, Symbol] = Kernel;
  const std::string Name = stableName(Symbol->Name);
  CompiledKernel Made = {
      Name,
      {.Symbol = Symbol->Name.str(), .Parameters = parametersOf(*Symbol)},
      withoutVariants(*Symbol)};
  Made.Built.Fingerprints = {ptx::fingerprint(*Ptx, *Symbol)};
  if (const auto Tuned = Order.Fingerprints.find(Name);
      Tuned != Order.Fingerprints.end() &&
      !is_contained(Tuned->second, Made.Built.Fingerprints.front()))
    Made.Entry.Warning = readableName(Name) +
                         " has changed since it was tuned, and runs without "
                         "variants; run `warpheat optimize` again";
  return Made;
}

static void addFields(ArrayRef<LoadedKernel> Kernels, const TableOrder &Order,
                      MutableArrayRef<CompiledKernel> Results) {
  // Even a kernel that takes no time may fill the device heap, or wait.
  std::map<const ptx::Module *, std::vector<const ptx::Symbol *>> ToLift;
  for (const auto &[Ptx, Symbol] : Kernels)
    if (is_contained(Order.Recorded, stableName(Symbol->Name)) ||
        !isSelfContained(*Symbol))
      ToLift[Ptx].push_back(Symbol);
  for (const auto &[Ptx, Symbols] : ToLift) {
    const BuiltKernels Listed = listFields(*Ptx, Symbols);
    for (auto [Kernel, Result] : zip_equal(Kernels, Results)) {
      if (Kernel.Ptx != Ptx || !Listed.contains(Result.Entry.Symbol))
        continue;
      Result.Built = Listed.at(Result.Entry.Symbol);
      Result.Built.Line = ptx::lambdaLine(*Ptx, *Kernel.Symbol);
    }
  }
}

/// Returns an order for each side module, and declines what cannot be tried.
static std::vector<VariantOrder>
plan(LoadedKernel Kernel, const TableOrder &Order, CompiledKernel &Result) {
  const std::string &Name = Result.StableName;
  std::vector<VariantOrder> Orders;
  if (!Order.Wanted.contains(Name) || !Result.Entry.Warning.empty())
    return Orders;
  const bool IsDebug = Kernel.Ptx->Preamble.contains("debug");
  for (const Candidate &Next : Order.Wanted.at(Name)) {
    if (const std::string Reason = whyNotFromPtx(Next, IsDebug);
        !Reason.empty())
      Result.Built.Variants.push_back(
          {.Name = Next.Name, .Chosen = Next.Chosen, .Declined = Reason});
    // A twin is made together with the reference, which comes first.
    else if (Next.Twin && !Orders.empty())
      Orders.back().Wanted.push_back(Next);
    else
      Orders.push_back({Kernel.Ptx, Kernel.Symbol, Name, {Next}});
  }
  return Orders;
}

/// Being chosen does not change a variant's code.
static std::pair<const ptx::Symbol *, std::string> keyOf(VariantOrder Order) {
  for (Candidate &Next : Order.Wanted)
    Next.Chosen = Next.Grafted = false;
  return {Order.Kernel, formatv("{0}", asJson(Order.Wanted))};
}

/// Runs each ptxas of this machine in turn, until one knows the version of the
/// PTX and the GPU. Sets \p Ptxas to the last that ran.
static Expected<Logged> runPtxas(const Command &Arguments,
                                 const std::string &Log, std::string &Ptxas) {
  Logged Last;
  std::string Cause;
  auto Knows = [&](const std::string &Path) {
    Command Words = {Path};
    append_range(Words, Arguments);
    Last = {};
    Cause = toString(runLogged(Words, {.Errors = Log}).moveInto(Last));
    const StringRef Printed = Last.Printed;
    return !Printed.contains("Unsupported .version") &&
           !Printed.contains("is not defined for option 'gpu-name'");
  };
  if (Error Failure = findPtxas(Knows).moveInto(Ptxas))
    return Failure;
  if (!Cause.empty())
    return failure("{0}", Cause);
  return Last;
}

/// Declines the variants if their code is at fault.
static Error assemble(const VariantOrder &Order, CompiledVariants &Compiled,
                      unsigned Architecture, abi::SideModule &Side) {
  if (!Compiled.Ptx)
    return Error::success();
  Expected<ptx::Detached> Alone = ptx::detach(*Order.Ptx, *Compiled.Ptx);
  if (!Alone) {
    Compiled.decline(toString(Alone.takeError()));
    return Error::success();
  }
  Side = {Alone->Text, Alone->Globals, Alone->Constants};
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  const std::string Source = Scratch->file("variants.ptx");
  const std::string Cubin = Scratch->file("variants.cubin");
  if (Error Failure = writeFile(Source, Alone->Text))
    return Failure;
  // PTX for sm_90a is assembled only under that name.
  const std::string Target = Order.Ptx->Target == Architecture
                                 ? Order.Ptx->TargetName.str()
                                 : "sm_" + utostr(Architecture);
  std::string Ptxas;
  Expected<Logged> Ran = runPtxas({"-arch=" + Target, Source, "-o", Cubin},
                                  Scratch->file("ptxas.log"), Ptxas);
  if (!Ran)
    return Ran.takeError();
  // It compiled when it was tuned, so the cache must not keep this refusal.
  if (Ran->Status != 0 && Order.Wanted.front().Chosen)
    return failure("{0} refuses a variant: {1}", Ptxas,
                   firstPtxasError(Ran->Printed));
  if (Ran->Status != 0)
    Compiled.decline("ptxas refuses it: " +
                     firstPtxasError(Ran->Printed).str());
  // The CPU device runs PTX.
  else if (!std::getenv(abi::TuneOnCpuVariable))
    return readFile(Cubin).moveInto(Side.Code);
  return Error::success();
}

static Expected<std::vector<SideVariants>>
compileAll(ArrayRef<VariantOrder> Orders, unsigned Architecture) {
  std::vector<SideVariants> Results(Orders.size());
  if (Orders.empty())
    return Results;
  if (Error Missing = findPtxas().takeError())
    return Missing;
  std::vector<std::string> Failures(Orders.size());
  compileVariants(Orders, "sm_" + utostr(Architecture), /*Relocatable=*/false,
                  [&](size_t Index, CompiledVariants &Compiled) {
                    abi::SideModule Side;
                    Failures[Index] = toString(
                        assemble(Orders[Index], Compiled, Architecture, Side));
                    Results[Index].Built = Compiled.Built;
                    if (Compiled.Ptx)
                      Results[Index].Side = std::move(Side);
                  });
  for (const std::string &Failure : Failures)
    if (!Failure.empty())
      return failure("{0}", Failure);
  return Results;
}

static void enter(const VariantOrder &Asked, const SideVariants &Made,
                  ArrayRef<std::string> Exposed, CompiledKernel &Into) {
  auto &[Name, Entry, Built] = Into;
  Built.Effects.add(Made.Built.Effects);
  for (const auto &[Wanted, Result] :
       zip_equal(Asked.Wanted, Made.Built.Variants)) {
    BuiltVariant &Next = Built.Variants.emplace_back(Result);
    Next.Chosen = Wanted.Chosen;
    if (!Made.Side || !Next.Declined.empty())
      continue;
    Next.Number = Entry.ModuleOfVariant.size() + 1;
    Next.NumCopies = count_if(Made.Side->Constants, [&](StringRef Name) {
      return is_contained(Exposed, Name);
    });
    Entry.ModuleOfVariant.push_back(Entry.Modules.size());
  }
  if (Made.Side)
    Entry.Modules.push_back(*Made.Side);
}

Expected<std::vector<CompiledKernel>>
SideCompiler::compile(ArrayRef<LoadedKernel> Kernels, const TableOrder &Order) {
  std::vector<CompiledKernel> Results(Kernels.size());
  parallelFor(0, Kernels.size(), [&](size_t Index) {
    Results[Index] = describe(Kernels[Index], Order);
  });
  if (!Order.Recorded.empty())
    addFields(Kernels, Order, Results);

  std::vector<std::vector<VariantOrder>> Plans;
  std::vector<VariantOrder> New;
  for (auto [Kernel, Result] : zip_equal(Kernels, Results))
    copy_if(Plans.emplace_back(plan(Kernel, Order, Result)),
            std::back_inserter(New), [&](const VariantOrder &Next) {
              return !Known.contains(keyOf(Next));
            });
  Expected<std::vector<SideVariants>> Compiled = compileAll(New, Architecture);
  if (!Compiled)
    return Compiled.takeError();
  for (auto [Asked, Made] : zip_equal(New, *Compiled))
    Known[keyOf(Asked)] = std::move(Made);

  for (auto [Plan, Result] : zip_equal(Plans, Results)) {
    for (const VariantOrder &Asked : Plan)
      enter(Asked, Known.at(keyOf(Asked)), Order.Exposed, Result);
    Result.Entry.Descriptor = descriptorOf(Result.StableName, Result.Built);
    for (const BuiltVariant &Next : Result.Built.Variants)
      if (Next.Chosen && !Next.Declined.empty())
        Result.Entry.Warning =
            formatv("{0} runs without its variant {1}: {2}",
                    readableName(Result.StableName), Next.Name, Next.Declined);
  }
  return Results;
}

} // namespace warpheat::codegen
