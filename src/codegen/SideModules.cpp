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
  std::vector<abi::Parameter> Layout;
  uint64_t End = 0;
  for (const ptx::Declaration &Parameter : Kernel.Parameters) {
    End = alignTo(End, std::max<uint64_t>(Parameter.Alignment, 1));
    Layout.push_back(
        {static_cast<uint32_t>(End), static_cast<uint32_t>(Parameter.Bytes)});
    End += Parameter.Bytes;
  }
  return Layout;
}

/// Returns the kernel's result with no variants yet. It has a warning if the
/// kernel has changed since it was tuned.
static CompiledKernel describe(LoadedKernel Kernel,
                               const TableRequest &Request) {
  const auto &[Ptx, Symbol] = Kernel;
  const std::string Name = stableName(Symbol->Name);
  CompiledKernel Result = {
      Name,
      {.Symbol = Symbol->Name.str(), .Parameters = parametersOf(*Symbol)},
      withoutVariants(*Symbol)};
  Result.Built.Fingerprints = {ptx::fingerprint(*Ptx, *Symbol)};
  if (const auto Tuned = Request.Fingerprints.find(Name);
      Tuned != Request.Fingerprints.end() &&
      !is_contained(Tuned->second, Result.Built.Fingerprints.front()))
    Result.Entry.Warning = readableName(Name) +
                           " has changed since it was tuned, and runs without "
                           "variants; run `warpheat optimize` again";
  return Result;
}

static void addFields(ArrayRef<LoadedKernel> Kernels,
                      const TableRequest &Request,
                      MutableArrayRef<CompiledKernel> Results) {
  // Even a kernel that is not hot may use the device heap or wait, so its
  // effects must be known.
  std::map<const ptx::Module *, std::vector<const ptx::Symbol *>> ToLift;
  for (const auto &[Ptx, Symbol] : Kernels)
    if (is_contained(Request.Recorded, stableName(Symbol->Name)) ||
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

/// Returns a request for each side module, and declines the candidates that
/// cannot be tried.
static std::vector<VariantRequest>
plan(LoadedKernel Kernel, const TableRequest &Request, CompiledKernel &Result) {
  const std::string &Name = Result.StableName;
  std::vector<VariantRequest> Requests;
  if (!Request.Proposals.contains(Name) || !Result.Entry.Warning.empty())
    return Requests;
  const bool IsDebug = Kernel.Ptx->Preamble.contains("debug");
  for (const Candidate &Proposal : Request.Proposals.at(Name)) {
    if (const std::string Reason = whyNotFromPtx(Proposal, IsDebug);
        !Reason.empty())
      Result.Built.Variants.push_back({.Name = Proposal.Name,
                                       .Chosen = Proposal.Chosen,
                                       .Declined = Reason});
    // A twin is made together with the reference, which comes first.
    else if (Proposal.Twin && !Requests.empty())
      Requests.back().Proposals.push_back(Proposal);
    else
      Requests.push_back({Kernel.Ptx, Kernel.Symbol, Name, {Proposal}});
  }
  return Requests;
}

/// Returns the request's key in the cache. Whether a candidate is chosen does
/// not change its code.
static std::pair<const ptx::Symbol *, std::string>
keyOf(VariantRequest Request) {
  for (Candidate &Proposal : Request.Proposals)
    Proposal.Chosen = Proposal.Grafted = false;
  return {Request.Kernel, formatv("{0}", asJson(Request.Proposals))};
}

/// Assembles the variants into \p Side. If their code is at fault, it declines
/// them instead of returning an error.
static Error assemble(const VariantRequest &Request, CompiledVariants &Compiled,
                      unsigned Architecture, abi::SideModule &Side) {
  if (!Compiled.Ptx)
    return Error::success();
  Expected<ptx::Detached> Standalone = ptx::detach(*Request.Ptx, *Compiled.Ptx);
  if (!Standalone) {
    Compiled.decline(toString(Standalone.takeError()));
    return Error::success();
  }
  Side = {Standalone->Text, Standalone->Globals, Standalone->Constants};
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  if (!Scratch)
    return Scratch.takeError();
  const std::string Source = Scratch->file("variants.ptx");
  const std::string Cubin = Scratch->file("variants.cubin");
  if (Error Failure = writeFile(Source, Standalone->Text))
    return Failure;
  // PTX for sm_90a is assembled only under that name.
  const std::string Target = Request.Ptx->Target == Architecture
                                 ? Request.Ptx->TargetName.str()
                                 : "sm_" + utostr(Architecture);
  std::string Ptxas;
  Expected<Logged> Result = runPtxas({"-arch=" + Target, Source, "-o", Cubin},
                                     Scratch->file("ptxas.log"), Ptxas);
  if (!Result)
    return Result.takeError();
  // A chosen variant compiled when it was tuned, so this failure must not be
  // cached.
  if (Result->Status != 0 && Request.Proposals.front().Chosen)
    return failure("{0} refuses a variant: {1}", Ptxas,
                   firstPtxasError(Result->Printed));
  if (Result->Status != 0)
    Compiled.decline("ptxas refuses it: " +
                     firstPtxasError(Result->Printed).str());
  // The CPU device runs PTX.
  else if (!std::getenv(abi::TuneOnCpuVariable))
    return readFile(Cubin).moveInto(Side.Code);
  return Error::success();
}

static Expected<std::vector<SideVariants>>
compileAll(ArrayRef<VariantRequest> Requests, unsigned Architecture) {
  std::vector<SideVariants> Results(Requests.size());
  if (Requests.empty())
    return Results;
  if (Error Missing = findPtxas().takeError())
    return Missing;
  std::vector<std::string> Failures(Requests.size());
  compileVariants(Requests, "sm_" + utostr(Architecture), /*Relocatable=*/false,
                  [&](size_t Index, CompiledVariants &Compiled) {
                    abi::SideModule Side;
                    Failures[Index] = toString(assemble(
                        Requests[Index], Compiled, Architecture, Side));
                    Results[Index].Built = Compiled.Built;
                    if (Compiled.Ptx)
                      Results[Index].Side = std::move(Side);
                  });
  for (const std::string &Failure : Failures)
    if (!Failure.empty())
      return failure("{0}", Failure);
  return Results;
}

static void addVariants(const VariantRequest &Request,
                        const SideVariants &Compiled,
                        ArrayRef<std::string> Exposed, CompiledKernel &Kernel) {
  auto &[Name, Entry, Built] = Kernel;
  Built.Effects.add(Compiled.Built.Effects);
  for (const auto &[Proposal, Result] :
       zip_equal(Request.Proposals, Compiled.Built.Variants)) {
    BuiltVariant &Variant = Built.Variants.emplace_back(Result);
    Variant.Chosen = Proposal.Chosen;
    if (!Compiled.Side || !Variant.Declined.empty())
      continue;
    Variant.Number = Entry.ModuleOfVariant.size() + 1;
    Variant.NumCopies = count_if(Compiled.Side->Constants, [&](StringRef Name) {
      return is_contained(Exposed, Name);
    });
    Entry.ModuleOfVariant.push_back(Entry.Modules.size());
  }
  if (Compiled.Side)
    Entry.Modules.push_back(*Compiled.Side);
}

Expected<std::vector<CompiledKernel>>
SideCompiler::compile(ArrayRef<LoadedKernel> Kernels,
                      const TableRequest &Request) {
  std::vector<CompiledKernel> Results(Kernels.size());
  parallelFor(0, Kernels.size(), [&](size_t Index) {
    Results[Index] = describe(Kernels[Index], Request);
  });
  if (!Request.Recorded.empty())
    addFields(Kernels, Request, Results);

  std::vector<std::vector<VariantRequest>> Plans;
  std::vector<VariantRequest> Uncached;
  for (auto [Kernel, Result] : zip_equal(Kernels, Results))
    copy_if(Plans.emplace_back(plan(Kernel, Request, Result)),
            std::back_inserter(Uncached), [&](const VariantRequest &Planned) {
              return !Cache.contains(keyOf(Planned));
            });
  Expected<std::vector<SideVariants>> Compiled =
      compileAll(Uncached, Architecture);
  if (!Compiled)
    return Compiled.takeError();
  for (auto [Planned, Variants] : zip_equal(Uncached, *Compiled))
    Cache[keyOf(Planned)] = std::move(Variants);

  for (auto [Plan, Result] : zip_equal(Plans, Results)) {
    for (const VariantRequest &Planned : Plan)
      addVariants(Planned, Cache.at(keyOf(Planned)), Request.Exposed, Result);
    Result.Entry.Descriptor = descriptorOf(Result.StableName, Result.Built);
    for (const BuiltVariant &Variant : Result.Built.Variants)
      if (Variant.Chosen && !Variant.Declined.empty())
        Result.Entry.Warning = formatv("{0} runs without its variant {1}: {2}",
                                       readableName(Result.StableName),
                                       Variant.Name, Variant.Declined);
  }
  return Results;
}

} // namespace warpheat::codegen
