#include "jit/CodeCounter.h"

#include "jit/Assemble.h"
#include "jit/SourceFiles.h"
#include "launcher/FileNames.h"
#include "profile/Mappings.h"
#include "profile/NvccNames.h"
#include "profile/PythonOutlines.h"
#include "ptx/Instrument.h"
#include "support/LeftOut.h"
#include "support/Messages.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace warpheat::jit {

std::string versionOf(StringRef Path) {
  return utohexstr(
      xxh3_64bits(expectedToOptional(readFile(Path)).value_or("")));
}

static std::string realPath(const Twine &Path) {
  SmallString<128> Real;
  return sys::fs::real_path(Path, Real) ? Path.str() : std::string(Real);
}

bool hasMarkers(StringRef Ptx) { return Ptx.contains(MarkerPrefix); }

static ptx::CodeForm formOf(const abi::CodeRecord &Origin,
                            const ptx::Module &Ptx) {
  if (hasMarkers(Ptx.source()))
    return ptx::CodeForm::Marked;
  return Origin.IsUnoptimized || Ptx.isDebugBuild() ? ptx::CodeForm::Nvcc
                                                    : ptx::CodeForm::Optimized;
}

/// Returns a name by which the user knows the module, or an empty string.
static StringRef firstFunctionOf(const ptx::Module &Ptx) {
  if (!Ptx.kernels().empty())
    return Ptx.kernels().front()->Name;
  for (const ptx::Symbol &Function : Ptx.symbols())
    if (!Function.Body.empty())
      return Function.Name;
  return "";
}

Error CodeCounter::noteUnknown(StringRef Function,
                               const std::string &Reason) const {
  std::string Name = shortPath(normalPath(Request.File)).str();
  if (Request.File.empty())
    Name = Function.empty()
               ? ""
               : "the module of " + readableName(stableName(Function));
  return noteLeftOut(Folder, {Name, UnknownSources, Reason});
}

Error CodeCounter::leaveOut(const std::set<std::string> &Sources,
                            StringRef Reason) const {
  for (const std::string &Source : Sources)
    if (Error Failure = noteLeftOut(Folder, {Source, DeviceSide, Reason.str()}))
      return Failure;
  return Error::success();
}

Expected<std::set<std::string>>
CodeCounter::findSources(const abi::CodeRecord &Origin,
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

Error CodeCounter::checkSource(const abi::CodeRecord &Origin,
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

/// The program looks kernels up by the names that its own compile gave them.
static Error checkKernels(const abi::CodeRecord &Origin,
                          const ptx::Module &Covered) {
  const auto Plain = Origin.PtxWithLines.empty()
                         ? std::nullopt
                         : expectedToOptional(ptx::Module::parse(Origin.Ptx));
  if (Plain)
    for (const ptx::Symbol *Kernel : Plain->kernels())
      if (!Covered.find(Kernel->Name))
        return failure("a second compile gave {0} another symbol; make that "
                       "kernel extern \"C\"",
                       readableName(Kernel->Name));
  return Error::success();
}

Expected<std::string>
CodeCounter::instrument(const abi::CodeRecord &Origin, const ptx::Module &Ptx,
                        const std::set<std::string> &Sources,
                        bool IsRelocatable) const {
  const ptx::CodeForm Form = formOf(Origin, Ptx);
  if (Form != ptx::CodeForm::Marked)
    for (const std::string &Source : Sources)
      if (Error Failure = checkSource(Origin, Source))
        return Failure;
  if (Error Failure = checkKernels(Origin, Ptx))
    return Failure;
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
                            .Code = Form,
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
            Form == ptx::CodeForm::Optimized
                ? noteLeftOut(Folder, {Source, OnlyOptimized, ""})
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

Expected<std::string> CodeCounter::count(const abi::CodeRecord &Origin,
                                         bool IsRelocatable) const {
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

} // namespace warpheat::jit
