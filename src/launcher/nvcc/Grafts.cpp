// nvcc's kernel stays the generic one. Its variants are Clang's, built from the
// same source and grafted into nvcc's PTX. Whatever goes wrong on Clang's side
// declines those variants with its reason, and leaves nvcc's code as it was.

#include "launcher/nvcc/Grafts.h"

#include "profile/NvccNames.h"
#include "ptx/Graft.h"
#include "support/Messages.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;

namespace warpheat {

static auto kernelsOf(const ptx::Module &Ptx) {
  return make_filter_range(Ptx.symbols(), [](const ptx::Symbol &Own) {
    return Own.isKernel() && !Own.Body.empty();
  });
}

static BuiltKernel bareKernel(const ptx::Symbol &Kernel) {
  return {.NumArguments = static_cast<unsigned>(Kernel.Parameters.size()),
          .Grafted = true};
}

BuiltKernels GraftedCompile::describeKernels() const {
  BuiltKernels Kernels;
  if (kernelsOf(Ptx).empty())
    return Kernels;
  const std::optional<ClangTwin> Twin =
      expectedToOptional(ClangTwin::compile(Device, Ptx, Toolkit, {}, Scratch));
  for (const ptx::Symbol &Kernel : kernelsOf(Ptx)) {
    const std::string Name = stableName(Kernel.Name);
    BuiltKernel &Own = Kernels[Name] = bareKernel(Kernel);
    if (Twin && Twin->mismatch(Kernel).empty())
      Own.Fields = Twin->Kernels.at(Name).Fields;
    else
      for (unsigned I = 0; I < abi::NumShapeFields; ++I)
        Own.Fields.push_back({abi::shapeField(I)});
  }
  return Kernels;
}

static StringRef whyNotTried(const Candidate &Wish) {
  if (Wish.needsCounts())
    return "it needs counts of Clang's own code";
  if (Wish.Chosen && !Wish.Grafted)
    return "it was not tried against nvcc's kernel; run `warpheat optimize` "
           "with nvcc";
  return "";
}

static void declineAll(BuiltKernel &Kernel, StringRef Reason) {
  for (BuiltVariant &Variant : Kernel.Variants)
    if (Variant.Declined.empty())
      Variant = {.Name = Variant.Name,
                 .Chosen = Variant.Chosen,
                 .Declined = Reason.str()};
}

static Expected<ClangTwin> buildTwin(const GraftedCompile &Compile,
                                     const Candidates &Tried) {
  const auto &[Device, Ptx, Toolkit, Scratch] = Compile;
  if (Device.Cicc.has("-g"))
    return failure("it is built with -G");
  if (Device.isLto())
    return failure("it is built with device LTO");
  if (Error Failure = ClangTwin::checkSource(Device, Toolkit, Scratch))
    return Failure;
  const std::string Path = Scratch.file("twin.candidates");
  if (Error Failure = writeCandidates(Path, Tried))
    return Failure;
  Expected<std::string> Suffix = Device.fileSuffix();
  if (!Suffix)
    return Suffix.takeError();
  Command Options = {"-warpheat-candidates=" + Path,
                     "-warpheat-variant-suffix=" + Device.target() + *Suffix};
  if (Device.isRelocatable())
    Options.emplace_back("-warpheat-relocatable");
  return ClangTwin::compile(Device, Ptx, Toolkit, Options, Scratch);
}

static void takeVariants(BuiltKernel &Kernel, const BuiltKernel &Built,
                         ptx::Graft &Into) {
  Kernel.NamesVariables = Built.NamesVariables;
  for (BuiltVariant &Variant : Kernel.Variants) {
    const auto Own = find_if(Built.Variants, [&](const BuiltVariant &Other) {
      return Other.Name == Variant.Name;
    });
    if (!Variant.Declined.empty() || Own == Built.Variants.end())
      continue;
    Variant.Declined =
        Own->Declined.empty() ? Into.add(Own->Symbol) : Own->Declined;
    if (Variant.Declined.empty())
      Variant = *Own;
  }
  erase_if(Kernel.Variants, [](const BuiltVariant &Variant) {
    return Variant.Declined.empty() && Variant.Symbol.empty();
  });
}

/// PTX that only a driver compiles is checked too, or a fault in a variant
/// would stop all of the file's kernels from loading.
static Error assemble(const GraftedCompile &Compile) {
  const NvccDeviceCompile &Device = Compile.Device;
  auto Steps =
      map_to_vector<1>(Device.Assemblers, std::mem_fn(&NvccStep::shellCommand));
  if (Steps.empty())
    Steps.push_back({"ptxas", "--compile-only", "-arch=" + Device.target(),
                     Device.ptxPath().str(), "-o", "/dev/null"});
  std::string Printed;
  for (const Command &Words : Steps) {
    Expected<Logged> Ran =
        runLogged(Words, {.Errors = Compile.Scratch.file("graft.log")});
    if (!Ran)
      return Ran.takeError();
    const auto &[Status, Own] = *Ran;
    if (Status != 0)
      return failure("ptxas refuses the file with its variants: {0}",
                     StringRef(Own).split('\n').first.rsplit(": ").second);
    Printed += Device.Assemblers.empty() ? "" : Own;
  }
  errs() << Printed;
  return Error::success();
}

/// False if there is nothing to graft.
static Expected<bool> graft(const GraftedCompile &Compile,
                            const Candidates &Tried, BuiltKernels &Kernels) {
  Expected<ClangTwin> Twin = buildTwin(Compile, Tried);
  if (!Twin)
    return Twin.takeError();
  ptx::Graft Grown(Compile.Ptx, Twin->Ptx);
  for (const ptx::Symbol &Kernel : kernelsOf(Compile.Ptx)) {
    const std::string Name = stableName(Kernel.Name);
    if (!Tried.contains(Name))
      continue;
    if (const std::string Reason = Twin->mismatch(Kernel); !Reason.empty())
      declineAll(Kernels[Name], Reason);
    else
      takeVariants(Kernels[Name], Twin->Kernels.at(Name), Grown);
  }
  if (Grown.empty())
    return false;
  if (Error Failure = writeFile(Compile.Device.ptxPath(), Grown.ptx()))
    return Failure;
  if (Error Failure = assemble(Compile))
    return Failure;
  return true;
}

static void sayWhatIsLost(const BuiltKernels &Kernels) {
  for (const auto &[Name, Kernel] : Kernels) {
    StringSet<> Said;
    for (const BuiltVariant &Variant : Kernel.Variants)
      if (Variant.Chosen && !Variant.Declined.empty() &&
          Said.insert(Variant.Declined).second)
        say("{0} stays as nvcc built it, without its variant {1}: {2}",
            readableName(Name), Variant.Name, Variant.Declined);
  }
}

Expected<BuiltKernels> GraftedCompile::addVariants(const Candidates &Wanted,
                                                   bool &Assembled) const {
  BuiltKernels Kernels;
  Candidates Tried;
  for (const ptx::Symbol &Kernel : kernelsOf(Ptx)) {
    const auto Own = Wanted.find(stableName(Kernel.Name));
    if (Own == Wanted.end())
      continue;
    BuiltKernel &Built = Kernels[Own->first] = bareKernel(Kernel);
    for (const Candidate &Wish : Own->second) {
      Built.Variants.push_back({.Name = Wish.Name,
                                .Chosen = Wish.Chosen,
                                .Declined = whyNotTried(Wish).str()});
      if (Built.Variants.back().Declined.empty())
        Tried[Own->first].push_back(Wish);
    }
  }
  if (!Tried.empty())
    if (Error Refusal = graft(*this, Tried, Kernels).moveInto(Assembled)) {
      const std::string Reason = toString(std::move(Refusal));
      for (BuiltKernel &Kernel : make_second_range(Kernels))
        declineAll(Kernel, Reason);
      if (Error Failure = writeFile(Device.ptxPath(), Ptx.source()))
        return Failure;
    }
  sayWhatIsLost(Kernels);
  return Kernels;
}

} // namespace warpheat
