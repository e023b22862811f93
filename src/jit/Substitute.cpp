#include "jit/Substitute.h"

#include "abi/LoadedModules.h"
#include "jit/Assemble.h"
#include "jit/Origins.h"
#include "jit/SourceFiles.h"
#include "launcher/FileNames.h"
#include "profile/Mappings.h"
#include "profile/NvccNames.h"
#include "profile/PythonOutlines.h"
#include "ptx/Images.h"
#include "ptx/Instrument.h"
#include "support/LeftOut.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat::jit {
namespace {

class Substituter {
public:
  Substituter(StringRef Folder, abi::SubstituteRequest Request)
      : Folder(Folder), Request(std::move(Request)) {}

  Expected<abi::Substitute> run();

private:
  Expected<abi::CodeRecord> originOf(StringRef Code) const {
    return jit::originOf(Code, joinPath(Folder, RecordsFolder),
                         Request.Architecture);
  }
  Expected<abi::Substitute> link(const abi::CodeRecord &Linked);
  Expected<std::string> count(const abi::CodeRecord &Origin,
                              bool IsRelocatable);
  Expected<std::set<std::string>> findSources(const abi::CodeRecord &Origin,
                                              ptx::Module &Ptx) const;
  Error checkSource(const abi::CodeRecord &Origin, StringRef Source) const;
  Expected<std::string> instrument(const abi::CodeRecord &Origin,
                                   const ptx::Module &Ptx,
                                   const std::set<std::string> &Sources,
                                   bool IsRelocatable) const;
  Error noteUnknown(StringRef Kernel, const std::string &Reason) const;

  const StringRef Folder;
  const abi::SubstituteRequest Request;
};

} // namespace

static std::string realPath(const Twine &Path) {
  SmallString<128> Real;
  return sys::fs::real_path(Path, Real) ? Path.str() : std::string(Real);
}

static bool hasMarkers(StringRef Ptx) { return Ptx.contains(MarkerPrefix); }

static bool isDebugBuild(const ptx::Module &Ptx) {
  return Ptx.Preamble.contains("debug");
}

Error Substituter::noteUnknown(StringRef Kernel,
                               const std::string &Reason) const {
  std::string Name = shortPath(normalPath(Request.File)).str();
  if (Request.File.empty())
    Name = Kernel.empty() ? "" : "kernel " + readableName(Kernel);
  return noteLeftOut(Folder, {Name, UnknownSources, Reason});
}

/// Returns the files that the module's counters would describe.
Expected<std::set<std::string>>
Substituter::findSources(const abi::CodeRecord &Origin,
                         ptx::Module &Ptx) const {
  std::set<std::string> Sources;
  if (hasMarkers(Ptx.source())) {
    Ptx.Files.clear();
    for (const StringRef Id : ptx::markedFunctionsIn(Ptx))
      if (const auto Outline = expectedToOptional(readOutline(Folder, Id)))
        Sources.insert(Outline->Path);
    return Sources;
  }
  if (Ptx.Files.empty() && !Ptx.kernels().empty()) {
    // The Python part does not mark the kernels of Numba and TorchInductor.
    const StringRef Kernel = Ptx.kernels().front()->Name;
    if (!Kernel.starts_with("_ZN5numba") && !Kernel.starts_with("triton_"))
      if (Error Failure = noteUnknown(
              Kernel, "its PTX has no source lines; have --run or --build "
                      "compile it, or load PTX that was made with -G"))
        return Failure;
  }
  if (Error Failure = locateSources(
          Ptx, Origin.Sources,
          {Folder.str(), realPath(joinPath(Folder, StringsLink))}))
    return Failure;
  for (const std::string &Path : make_second_range(Ptx.Files))
    Sources.insert(Path);
  return Sources;
}

Error Substituter::checkSource(const abi::CodeRecord &Origin,
                               StringRef Source) const {
  if (Source.ends_with(".py"))
    return failure(
        "it was compiled without Warpheat's Python part; have --run compile "
        "it, keep PYTHONPATH, and do not give Python -E, -I or -S");
  if (Origin.PtxWithLines.empty() && !Request.File.empty() &&
      modificationTime(Source) > modificationTime(Request.File))
    return failure("a source has changed since {0} was built; build that again",
                   shortPath(normalPath(Request.File)));
  return Error::success();
}

Expected<std::string>
Substituter::instrument(const abi::CodeRecord &Origin, const ptx::Module &Ptx,
                        const std::set<std::string> &Sources,
                        bool IsRelocatable) const {
  const bool IsMarked = hasMarkers(Ptx.source());
  for (const std::string &Source : Sources)
    if (Error Failure =
            IsMarked ? Error::success() : checkSource(Origin, Source))
      return Failure;
  const bool IsOptimized =
      !IsMarked && !Origin.IsUnoptimized && !isDebugBuild(Ptx);
  const std::string Paths = join(Sources, StringRef("\0", 1));
  const std::string Symbol =
      abi::LoadedSymbolPrefix + suffixFor(Paths + Ptx.source().str());
  const std::string Target = "sm_" + utostr(Request.Architecture);
  auto IsSystemFile = [](StringRef /*Path*/) { return false; };
  auto NameOf = [](StringRef Name) { return stableName(Name); };
  Expected<ptx::Instrumented> Counted =
      ptx::instrument(Ptx, {.Target = Target,
                            .ModuleSymbol = Symbol,
                            .Coverage = true,
                            .Divergence = Request.CountsDivergence,
                            .WholeProgram = !IsRelocatable,
                            .LikeFrontEnd = true,
                            .Code = IsMarked      ? ptx::CodeForm::Marked
                                    : IsOptimized ? ptx::CodeForm::Optimized
                                                  : ptx::CodeForm::Nvcc,
                            .IsSystemFile = IsSystemFile,
                            .NameOf = NameOf});
  if (!Counted)
    return Counted.takeError();

  // ptxas would make slow code, for a debugger.
  if (const size_t At = Ptx.Preamble.find(", debug"); At != StringRef::npos)
    Counted->Ptx.erase(Ptx.offsetOf(Ptx.Preamble.begin()) + At,
                       strlen(", debug"));
  // PTX for sm_90a is assembled only under that name.
  Expected<std::string> Code =
      Request.IsForCpu
          ? Counted->Ptx
          : assemble({Counted->Ptx, Origin.Ptx,
                      Ptx.Target == Request.Architecture ? Ptx.TargetName.str()
                                                         : Target,
                      IsRelocatable},
                     joinPath(Folder, CubinsLink));
  if (!Code)
    return Code;
  for (const std::string &Source : Sources)
    if (Error Failure = IsOptimized
                            ? noteLeftOut(Folder, {Source, OnlyOptimized, ""})
                            : Error::success())
      return Failure;
  const std::string Stem = joinPath(Folder, Symbol);
  if (Error Failure =
          joinErrors(writeFile(Stem + MappingsSuffix.str(),
                               encode({Target, Counted->Mapping})),
                     writeFile(Stem + abi::SubstituteSourceSuffix, Paths)))
    return Failure;
  return Code;
}

/// Returns the code with counters, or an empty string if it gets none.
Expected<std::string> Substituter::count(const abi::CodeRecord &Origin,
                                         bool IsRelocatable) {
  if (Origin.IsFrameworks)
    return "";
  Expected<ptx::Module> Ptx = ptx::Module::parse(
      Origin.PtxWithLines.empty() ? Origin.Ptx : Origin.PtxWithLines);
  if (!Ptx) {
    if (Error Failure = noteUnknown("", "its PTX cannot be read: " +
                                            toString(Ptx.takeError())))
      return Failure;
    return "";
  }
  Expected<std::set<std::string>> Sources = findSources(Origin, *Ptx);
  if (!Sources || Sources->empty())
    return Sources ? Expected<std::string>("") : Sources.takeError();
  Expected<std::string> Code =
      instrument(Origin, *Ptx, *Sources, IsRelocatable);
  if (Code)
    return Code;
  const std::string Reason = toString(Code.takeError());
  for (const std::string &Source : *Sources)
    if (Error Failure = noteLeftOut(Folder, {Source, DeviceSide, Reason}))
      return Failure;
  return "";
}

/// Returns the inputs of a link, with counters in those that can have them.
Expected<abi::Substitute> Substituter::link(const abi::CodeRecord &Linked) {
  abi::Substitute Parts;
  bool HasCounters = false;
  for (const std::string &Input : Linked.LinkInputs) {
    // The CPU device has its own runtime for launches from device code.
    if (Request.IsForCpu && abi::kindOf(Input) == abi::CodeKind::Archive)
      continue;
    const auto Origin = expectedToOptional(originOf(Input));
    std::string Code;
    if (Origin && Origin->LinkInputs.empty())
      if (Error Failure =
              count(*Origin, Linked.LinkInputs.size() > 1).moveInto(Code))
        return Failure;
    HasCounters |= !Code.empty();
    if (Code.empty())
      Code = Request.IsForCpu && Origin ? Origin->Ptx : Input;
    Parts.push_back(std::move(Code));
  }
  return HasCounters || Request.IsForCpu ? Parts : abi::Substitute();
}

Expected<abi::Substitute> Substituter::run() {
  // A build may have put counters into the module.
  auto HasCounters = [](StringRef Code) {
    return Code.contains(abi::ModuleSymbolPrefix);
  };
  if (HasCounters(Request.Image) ||
      HasCounters(ptx::findCubin(Request.Image, Request.Architecture)))
    return abi::Substitute();
  const std::optional<abi::CodeRecord> Origin =
      expectedToOptional(originOf(Request.Image));
  if (!Origin || Request.Architecture == 0) {
    if (Error Failure = noteUnknown(
            "", Request.Architecture == 0
                    ? "it is loaded for GPUs of several kinds; choose one kind "
                      "with CUDA_VISIBLE_DEVICES"
                    : "it has no PTX; have --run or --build compile it, and "
                      "empty any cache in which the program keeps it"))
      return Failure;
    return abi::Substitute();
  }
  if (HasCounters(Origin->Ptx))
    return abi::Substitute();
  // The PTX of a link with LTO has the markers of all its inputs. Other inputs
  // must be compiled again one by one.
  const bool HasKnownInputs =
      any_of(Origin->LinkInputs, [&](const std::string &Input) {
        return !errorToBool(originOf(Input).takeError());
      });
  if (!Origin->LinkInputs.empty() && !hasMarkers(Origin->Ptx) &&
      (HasKnownInputs || Origin->Ptx.empty()))
    return link(*Origin);
  Expected<std::string> Code = count(*Origin, /*IsRelocatable=*/false);
  if (!Code)
    return Code.takeError();
  if (Code->empty() && Request.IsForCpu)
    *Code = Origin->Ptx;
  return Code->empty() ? abi::Substitute() : abi::Substitute{*Code};
}

Error writeSubstitute(StringRef RequestPath) {
  Expected<std::string> Bytes = readFile(RequestPath);
  if (!Bytes)
    return Bytes.takeError();
  auto Request = abi::unpack<abi::SubstituteRequest>(*Bytes);
  if (!Request)
    return failure("{0} is damaged", RequestPath);
  Expected<abi::Substitute> Parts =
      Substituter(sys::path::parent_path(RequestPath), std::move(*Request))
          .run();
  return Parts ? writeFile(RequestPath.str() + abi::SubstituteSuffix,
                           abi::pack(*Parts))
               : Parts.takeError();
}

} // namespace warpheat::jit
