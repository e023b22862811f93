#include "workflow/Survey.h"

#include "profile/NvccNames.h"
#include "ptx/Detach.h"
#include "ptx/Fingerprint.h"
#include "support/Messages.h"
#include "workflow/DriverJobs.h"

#include "llvm/Support/Parallel.h"

#include <set>

using namespace llvm;

namespace warpheat {

/// Kernels that cannot be tuned are not reported below this share of the time.
static constexpr double MinReportedShare = 0.01;

static void findKernels(Survey::UsedModule &Used,
                        std::optional<ptx::Module> &Ptx) {
  Expected<std::string> Image = readFile(Used.Path);
  if (Error Failure = Image ? ptxInImage(Used.Path, *Image).moveInto(Ptx)
                            : Image.takeError())
    Used.Obstacle = toString(std::move(Failure));
  for (auto &[Symbol, Kernel] : Used.Kernels)
    if (Ptx && Ptx->find(Symbol))
      Kernel = {&*Ptx, Ptx->find(Symbol)};
}

Expected<Survey> Survey::read(StringRef Folder, StringRef Target,
                              KernelTimes Times) {
  Survey Result;
  Result.Times = std::move(Times);
  const std::string Variables =
      expectedToOptional(readFile(joinPath(Folder, abi::VariablesFile)))
          .value_or("");
  for (const StringRef Name : split(Variables, '\n'))
    Result.Exposed.emplace_back(Name);
  Expected<std::vector<std::string>> Lists =
      findFiles(Folder, (Target.split('_').second + abi::KernelsSuffix).str());
  if (!Lists)
    return Lists.takeError();

  for (const StringRef Path : *Lists) {
    Expected<std::string> Lines = readFile(Path);
    if (!Lines)
      return Lines.takeError();
    UsedModule Used = {.Path =
                           (Path.rsplit('.').first + abi::ImageSuffix).str()};
    for (const StringRef Line : split(*Lines, '\n'))
      if (const auto [Symbol, Origin] = Line.split('\t');
          Result.Times.contains(stableName(Symbol))) {
        Used.Origin = Origin;
        Used.Kernels[Symbol.str()];
      }
    if (!Used.Kernels.empty())
      Result.Modules.push_back(std::move(Used));
    Result.Architecture = architectureOf(Path);
  }
  Result.AllPtx.resize(Result.Modules.size());
  const auto PtxOfModule = to_vector(make_pointer_range(Result.AllPtx));
  parallelFor(0, PtxOfModule.size(), [&](size_t Index) {
    findKernels(Result.Modules[Index], *PtxOfModule[Index]);
  });
  return Result;
}

/// Returns the definition for the newest architecture, which is the one that
/// the GPU runs. Returns nothing if several differ: static kernels of several
/// files may share a symbol, and it is not known which one was loaded.
static std::optional<codegen::LoadedKernel>
pickDefinition(std::vector<codegen::LoadedKernel> Definitions) {
  unsigned Newest = 0;
  for (const codegen::LoadedKernel &Kernel : Definitions)
    Newest = std::max(Newest, Kernel.Ptx->Target);
  erase_if(Definitions,
           [&](const auto &Kernel) { return Kernel.Ptx->Target < Newest; });
  std::set<std::string> Fingerprints;
  for (const auto &[Ptx, Symbol] : Definitions)
    Fingerprints.insert(ptx::fingerprint(*Ptx, *Symbol));
  return Fingerprints.size() == 1 ? std::optional(Definitions.front())
                                  : std::nullopt;
}

Expected<bool> Survey::addBuild(StringRef Folder) {
  Expected<std::vector<std::string>> Files = findFiles(Folder, ".ptx");
  if (!Files)
    return Files.takeError();
  const std::vector<std::string> Hot = hotKernelsIn(Times);
  std::map<std::string, std::vector<codegen::LoadedKernel>> BySymbol;
  std::set<std::string> Unseen;
  for (const std::string &Path : *Files) {
    Expected<ptx::Module> Parsed = ptx::Module::read(Path);
    if (!Parsed)
      return Parsed.takeError();
    const ptx::Module *Ptx = &AllPtx.emplace_back().emplace(std::move(*Parsed));
    bool IsUsed = false;
    for (const ptx::Symbol *Kernel : Ptx->kernels())
      if (const std::string Name = stableName(Kernel->Name);
          Times.contains(Name) && Ptx->Target <= Architecture) {
        BySymbol[Kernel->Name.str()].push_back({Ptx, Kernel});
        Unseen.insert(Name);
        IsUsed = true;
      }
    if (!IsUsed)
      AllPtx.pop_back();
  }

  bool CanUseSideModules = !Modules.empty();
  for (UsedModule &Used : Modules)
    for (auto &[Symbol, Kernel] : Used.Kernels) {
      if (!Kernel || !BySymbol.contains(Symbol))
        Kernel = pickDefinition(BySymbol[Symbol]);
      Unseen.erase(stableName(Symbol));
      if (is_contained(Hot, stableName(Symbol)))
        CanUseSideModules &=
            Kernel &&
            !errorToBool(ptx::checkDetachable(*Kernel->Ptx, *Kernel->Symbol));
    }
  return CanUseSideModules && none_of(Hot, [&](const std::string &Name) {
           return Unseen.contains(Name);
         });
}

void Survey::reportUntunableKernels() const {
  std::map<std::string, std::string> ReasonOfKernel;
  for (const std::string &Kernel : make_first_range(Times))
    ReasonOfKernel[Kernel] =
        "in NVIDIA's libraries, or loaded without a call that "
        "Warpheat sees";
  for (const UsedModule &Used : Modules)
    for (const auto &[Symbol, Kernel] : Used.Kernels)
      ReasonOfKernel[stableName(Symbol)] =
          Kernel ? "" : "in " + Used.Origin + ": " + Used.Obstacle;

  double Total = 0;
  std::map<std::string, std::pair<double, size_t>> ByReason;
  for (const auto &[Kernel, Time] : Times) {
    Total += static_cast<double>(Time.Nanoseconds);
    auto &[Nanoseconds, Count] = ByReason[ReasonOfKernel[Kernel]];
    Nanoseconds += static_cast<double>(Time.Nanoseconds);
    ++Count;
  }
  for (const auto &[Reason, Sum] : ByReason)
    if (!Reason.empty() && Sum.first >= MinReportedShare * Total)
      say("      cannot tune {0} ({1:P0} of kernel time), {2}",
          counted(Sum.second, "kernel"), Sum.first / Total, Reason);
}

} // namespace warpheat
