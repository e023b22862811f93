// The compiler's kernel stays the generic kernel. Its variants are made from
// its PTX, and grafted into the same file. If anything goes wrong with a
// kernel, its variants are declined with the reason, and the compiler's code is
// unchanged.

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

static std::string whyNotTried(const PtxFile &File,
                               const Candidate &Requested) {
  return File.WhyNoVariants.empty()
             ? codegen::whyNotFromPtx(Requested, File.IsDebugBuild,
                                      File.Compiler)
             : File.WhyNoVariants;
}

/// Returns a ptxas command that only checks the file. PTX that only the driver
/// will compile needs this check, since an error in a variant would stop all of
/// the file's kernels from loading.
static Command checkingCommand(const PtxFile &File) {
  return {"ptxas", "--compile-only", "-arch=" + File.Target, File.Path,
          "-o",    "/dev/null"};
}

/// Writes the PTX with the variants of \p Kernels, and assembles it. Returns
/// the output of ptxas that the user should see.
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

/// Grafts and assembles the variants, and declines those of any kernel that
/// ptxas rejects. Returns false if no variant is left.
static bool graft(const GraftedCompile &Compile,
                  MutableArrayRef<CompiledVariants> Kernels) {
  while (any_of(Kernels, hasCode)) {
    Expected<std::string> Printed = assemble(Compile, Kernels);
    if (Printed) {
      errs() << *Printed;
      return true;
    }
    // Find the kernels that ptxas rejects. If it accepts each of them alone,
    // decline them all.
    const std::string Reason = toString(Printed.takeError());
    const auto NumBefore = count_if(Kernels, hasCode);
    for (CompiledVariants &Kernel : Kernels)
      if (NumBefore > 1 && hasCode(Kernel))
        if (Error Failure = assemble(Compile, Kernel).takeError())
          Kernel.decline(toString(std::move(Failure)));
    if (count_if(Kernels, hasCode) == NumBefore)
      for (CompiledVariants &Kernel : Kernels)
        Kernel.decline(Reason);
  }
  return false;
}

static void reportDeclinedVariants(const BuiltKernels &Kernels,
                                   StringRef Compiler) {
  for (const auto &[Name, Kernel] : Kernels) {
    StringSet<> Reported;
    for (const BuiltVariant &Variant : Kernel.Variants)
      if (Variant.Chosen && !Variant.Declined.empty() &&
          Reported.insert(Variant.Declined).second)
        say("{0} keeps {1}'s code, and does not get its variant {2}: {3}",
            readableName(Name), Compiler, Variant.Name, Variant.Declined);
  }
}

Expected<BuiltKernels> GraftedCompile::addVariants(const Candidates &Requested,
                                                   bool &Assembled) const {
  BuiltKernels Kernels;
  std::vector<codegen::VariantRequest> Requests;
  for (const ptx::Symbol *Kernel : Ptx.kernels()) {
    const auto Match = Requested.find(stableName(Kernel->Name));
    if (Match == Requested.end())
      continue;
    codegen::VariantRequest Request = {
        .Ptx = &Ptx, .Kernel = Kernel, .Name = Match->first};
    BuiltKernel &Built = Kernels[Request.Name] =
        codegen::withoutVariants(*Kernel);
    for (const Candidate &Entry : Match->second)
      if (const std::string Reason = whyNotTried(File, Entry); Reason.empty())
        Request.Proposals.push_back(Entry);
      else
        Built.Variants.push_back(
            {.Name = Entry.Name, .Chosen = Entry.Chosen, .Declined = Reason});
    if (!Request.Proposals.empty())
      Requests.push_back(std::move(Request));
  }
  if (!Requests.empty()) {
    std::vector<CompiledVariants> Compiled(Requests.size());
    codegen::compileVariants(Requests, File.Target + File.Suffix,
                             File.IsRelocatable,
                             [&](size_t Index, CompiledVariants &Result) {
                               Compiled[Index] = std::move(Result);
                             });
    Assembled = graft(*this, Compiled);
    if (!Assembled)
      if (Error Failure = writeFile(File.Path, Ptx.source()))
        return Failure;
    for (const auto &[Request, Result] : zip_equal(Requests, Compiled)) {
      BuiltKernel &Built = Kernels[Request.Name];
      Built.NamesVariables = Result.Built.NamesVariables;
      Built.Effects = Result.Built.Effects;
      Built.Fingerprints = {ptx::fingerprint(Ptx, *Request.Kernel)};
      append_range(Built.Variants, Result.Built.Variants);
    }
  }
  reportDeclinedVariants(Kernels, File.Compiler);
  return Kernels;
}

} // namespace warpheat
