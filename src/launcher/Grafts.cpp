// The compiler's kernel stays the generic one. Its variants are made from its
// PTX, and grafted into that. Whatever goes wrong with a kernel declines its
// variants with the reason, and leaves the compiler's code as it was.

#include "launcher/Grafts.h"

#include "codegen/Kernels.h"
#include "profile/NvccNames.h"
#include "ptx/Fingerprint.h"
#include "ptx/Graft.h"
#include "support/Messages.h"

using namespace llvm;
using warpheat::codegen::CompiledVariants;

namespace warpheat {

/// The PTX version of CUDA 12.9. Some older ptxas cannot use several cores.
static constexpr unsigned FirstWithSplitCompile = 88;

BuiltKernels describeKernels(const ptx::Module &Ptx) {
  BuiltKernels Kernels;
  for (auto &[Symbol, Kernel] : codegen::listFields(Ptx, Ptx.kernels()))
    Kernels[stableName(Symbol)] = std::move(Kernel);
  return Kernels;
}

static std::string whyNotTried(const PtxFile &File, const Candidate &Wanted) {
  return File.WhyNoVariants.empty()
             ? codegen::whyNotFromPtx(Wanted, File.IsDebugBuild, File.Compiler)
             : File.WhyNoVariants;
}

/// ptxas also checks PTX that only a driver will compile, since a fault in a
/// variant would stop all of the file's kernels from loading.
static Command checkingCommand(const PtxFile &File) {
  return {"ptxas", "--compile-only", "-arch=" + File.Target, File.Path,
          "-o",    "/dev/null"};
}

/// Writes the PTX with those variants, and assembles it. Returns what ptxas
/// printed for the user.
static Expected<std::string> assemble(const GraftedCompile &Compile,
                                      ArrayRef<CompiledVariants> Kernels) {
  const auto &[File, Ptx, Scratch] = Compile;
  SmallVector<const ptx::Module *> Additions;
  for (const CompiledVariants &Kernel : Kernels)
    if (Kernel.Ptx)
      Additions.push_back(&*Kernel.Ptx);
  if (Error Failure = writeFile(File.Path, ptx::graft(Ptx, Additions)))
    return Failure;

  // All of a kernel's candidates would take minutes on one core.
  const bool SplitsWork = Ptx.Version >= FirstWithSplitCompile &&
                          any_of(Kernels, [](const CompiledVariants &Kernel) {
                            return !all_of(Kernel.Built.Variants,
                                           std::mem_fn(&BuiltVariant::Chosen));
                          });
  std::vector<Command> Commands =
      File.Assemblers(SplitsWork ? Command{"--split-compile=0"} : Command());
  const bool OnlyChecks = Commands.empty();
  if (OnlyChecks)
    Commands.push_back(checkingCommand(File));
  std::string AllPrinted;
  for (const Command &Words : Commands) {
    Expected<Logged> Ran =
        runLogged(Words, {.Errors = Scratch.file("graft.log")});
    if (!Ran)
      return Ran.takeError();
    if (Ran->Status != 0)
      return failure("ptxas refuses the file with its variants: {0}",
                     codegen::firstPtxasError(Ran->Printed));
    AllPrinted += Ran->Printed;
  }
  return OnlyChecks ? "" : AllPrinted;
}

static bool hasCode(const CompiledVariants &Kernel) {
  return Kernel.Ptx.has_value();
}

/// Returns false if no variant is left to graft.
static bool graft(const GraftedCompile &Compile,
                  MutableArrayRef<CompiledVariants> Kernels) {
  while (any_of(Kernels, hasCode)) {
    Expected<std::string> Printed = assemble(Compile, Kernels);
    if (Printed) {
      errs() << *Printed;
      return true;
    }
    // Find the kernels that are at fault. If none is by itself, all are.
    const std::string Reason = toString(Printed.takeError());
    const auto NumBefore = count_if(Kernels, hasCode);
    for (CompiledVariants &Kernel : Kernels)
      if (NumBefore > 1 && hasCode(Kernel))
        if (Error Refusal = assemble(Compile, Kernel).takeError())
          Kernel.decline(toString(std::move(Refusal)));
    if (count_if(Kernels, hasCode) == NumBefore)
      for (CompiledVariants &Kernel : Kernels)
        Kernel.decline(Reason);
  }
  return false;
}

static void sayWhatIsLost(const BuiltKernels &Kernels, StringRef Compiler) {
  for (const auto &[Name, Kernel] : Kernels) {
    StringSet<> Said;
    for (const BuiltVariant &Variant : Kernel.Variants)
      if (Variant.Chosen && !Variant.Declined.empty() &&
          Said.insert(Variant.Declined).second)
        say("{0} stays as {1} built it, without its variant {2}: {3}",
            readableName(Name), Compiler, Variant.Name, Variant.Declined);
  }
}

Expected<BuiltKernels> GraftedCompile::addVariants(const Candidates &Wanted,
                                                   bool &Assembled) const {
  BuiltKernels Kernels;
  std::vector<codegen::VariantOrder> Orders;
  for (const ptx::Symbol *Kernel : Ptx.kernels()) {
    const auto Listed = Wanted.find(stableName(Kernel->Name));
    if (Listed == Wanted.end())
      continue;
    codegen::VariantOrder Order = {
        .Ptx = &Ptx, .Kernel = Kernel, .Name = Listed->first};
    BuiltKernel &Built = Kernels[Order.Name] =
        codegen::withoutVariants(*Kernel);
    for (const Candidate &Next : Listed->second)
      if (const std::string Reason = whyNotTried(File, Next); Reason.empty())
        Order.Wanted.push_back(Next);
      else
        Built.Variants.push_back(
            {.Name = Next.Name, .Chosen = Next.Chosen, .Declined = Reason});
    if (!Order.Wanted.empty())
      Orders.push_back(std::move(Order));
  }
  if (!Orders.empty()) {
    std::vector<CompiledVariants> Compiled(Orders.size());
    codegen::compileVariants(Orders, File.Target + File.Suffix,
                             File.IsRelocatable,
                             [&](size_t Index, CompiledVariants &Result) {
                               Compiled[Index] = std::move(Result);
                             });
    Assembled = graft(*this, Compiled);
    if (!Assembled)
      if (Error Failure = writeFile(File.Path, Ptx.source()))
        return Failure;
    for (const auto &[Order, Result] : zip_equal(Orders, Compiled)) {
      BuiltKernel &Built = Kernels[Order.Name];
      Built.NamesVariables = Result.Built.NamesVariables;
      Built.Effects = Result.Built.Effects;
      Built.Fingerprints = {ptx::fingerprint(Ptx, *Order.Kernel)};
      append_range(Built.Variants, Result.Built.Variants);
    }
  }
  sayWhatIsLost(Kernels, File.Compiler);
  return Kernels;
}

} // namespace warpheat
