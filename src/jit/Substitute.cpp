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
                         Request.Architecture, Request.Process);
  }
  StringRef whyNotLinkedAgain(const abi::CodeRecord &Linked) const;
  Error leaveOutInputs(const abi::CodeRecord &Linked, StringRef Reason) const;
  Error leaveOut(const std::set<std::string> &Sources, StringRef Reason) const;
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
  Error noteUnknown(StringRef Function, const std::string &Reason) const;

  const StringRef Folder;
  const abi::SubstituteRequest Request;
};

} // namespace

static std::string realPath(const Twine &Path) {
  SmallString<128> Real;
  return sys::fs::real_path(Path, Real) ? Path.str() : std::string(Real);
}

static bool hasMarkers(StringRef Ptx) { return Ptx.contains(MarkerPrefix); }

/// Returns a name by which the user knows the module, or an empty string.
static StringRef firstFunctionOf(const ptx::Module &Ptx) {
  if (!Ptx.kernels().empty())
    return Ptx.kernels().front()->Name;
  for (const ptx::Symbol &Function : Ptx.symbols())
    if (!Function.Body.empty())
      return Function.Name;
  return "";
}

Error Substituter::noteUnknown(StringRef Function,
                               const std::string &Reason) const {
  std::string Name = shortPath(normalPath(Request.File)).str();
  if (Request.File.empty())
    Name = Function.empty()
               ? ""
               : "the module of " + readableName(stableName(Function));
  return noteLeftOut(Folder, {Name, UnknownSources, Reason});
}

Error Substituter::leaveOut(const std::set<std::string> &Sources,
                            StringRef Reason) const {
  for (const std::string &Source : Sources)
    if (Error Failure = noteLeftOut(Folder, {Source, DeviceSide, Reason.str()}))
      return Failure;
  return Error::success();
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
  // The Python part does not mark the kernels of Numba and TorchInductor.
  if (const StringRef Function = firstFunctionOf(Ptx);
      Ptx.Files.empty() && !Function.empty() &&
      !Function.starts_with("_ZN5numba") && !Function.starts_with("triton_"))
    if (Error Failure = noteUnknown(
            Function, "its PTX has no source lines; have --run or --build "
                      "compile it from a source file, or build it with -G"))
      return Failure;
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
  if (Origin.IsAmbiguous)
    return failure("two different compiles gave the same code, and it is not "
                   "known which one ran; load each module before compiling "
                   "the next");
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
      !IsMarked && !Origin.IsUnoptimized && !Ptx.isDebugBuild();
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
    if (Error Failure = joinErrors(
            noteLeftOut(Folder, {Source, Version, versionOf(Source)}),
            IsOptimized ? noteLeftOut(Folder, {Source, OnlyOptimized, ""})
                        : Error::success()))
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
  if (Error Failure = leaveOut(*Sources, toString(Code.takeError())))
    return Failure;
  return "";
}

/// The driver's linker takes no LTO-IR, so each such input must have been
/// compiled again. If it cannot be, the PTX of the whole link is used.
StringRef Substituter::whyNotLinkedAgain(const abi::CodeRecord &Linked) const {
  if (hasMarkers(Linked.Ptx))
    return "it is linked into a Python kernel with LTO; give cuda.jit "
           "lto=False";
  const bool HasUnknownIr =
      any_of(Linked.LinkInputs, [&](const std::string &Input) {
        return is_contained({abi::CodeKind::LtoIr, abi::CodeKind::FatBinary},
                            abi::kindOf(Input)) &&
               errorToBool(originOf(Input).takeError());
      });
  return !Linked.Ptx.empty() && HasUnknownIr
             ? "it is linked with LTO-IR that NVRTC did not make in this run; "
               "link it without LTO"
             : "";
}

Error Substituter::leaveOutInputs(const abi::CodeRecord &Linked,
                                  StringRef Reason) const {
  for (const std::string &Input : Linked.LinkInputs) {
    const auto Origin = expectedToOptional(originOf(Input));
    auto Ptx =
        Origin && !Origin->PtxWithLines.empty()
            ? expectedToOptional(ptx::Module::parse(Origin->PtxWithLines))
            : std::nullopt;
    if (!Ptx)
      continue;
    Expected<std::set<std::string>> Sources = findSources(*Origin, *Ptx);
    if (Error Failure =
            Sources ? leaveOut(*Sources, Reason) : Sources.takeError())
      return Failure;
  }
  return Error::success();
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
  if (!Origin->LinkInputs.empty()) {
    const StringRef Obstacle = whyNotLinkedAgain(*Origin);
    if (Obstacle.empty())
      return link(*Origin);
    if (Error Failure = leaveOutInputs(*Origin, Obstacle))
      return Failure;
  }
  Expected<std::string> Code = count(*Origin, /*IsRelocatable=*/false);
  if (!Code)
    return Code.takeError();
  if (Code->empty() && Request.IsForCpu)
    *Code = Origin->Ptx;
  return Code->empty() ? abi::Substitute() : abi::Substitute{*Code};
}

std::string versionOf(StringRef Path) {
  return utohexstr(
      xxh3_64bits(expectedToOptional(readFile(Path)).value_or("")));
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
