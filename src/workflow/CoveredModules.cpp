#include "workflow/CoveredModules.h"

#include "abi/LoadedModules.h"
#include "workflow/DriverJobs.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral CountingLibrary = "counting-driver.so";

CoveredModules::CoveredModules(StringRef CoverFolder, const BuildCommand &Build)
    : Folder(joinPath(CoverFolder, abi::ModulesFolder)), IsOnCpu(Build.onCpu()),
      HasBuild(Build.Kind != BuildKind::None) {}

bool CoveredModules::exist() const { return sys::fs::exists(Folder); }

Error CoveredModules::prepareRun(StringRef RawPattern,
                                 Environment &Variables) const {
  const std::string CpuDriverFolder = libraryPath("cpu-driver");
  if (IsOnCpu)
    addLibraryFolder(Variables, CpuDriverFolder);
  if (!exist())
    return Error::success();
  Expected<std::string> Driver =
      IsOnCpu ? joinPath(CpuDriverFolder, "libcuda.so.1") : findRealDriver();
  if (!Driver)
    return Driver.takeError();
  preloadBeforeDriver(Folder, Variables);
  // Some programs open the driver by this name.
  addLibraryFolder(Variables, Folder);
  if (Error Failure =
          addLink(Folder, "libcuda.so", libraryPath(CountingLibrary)))
    return Failure;
  return joinErrors(linkBeforeDriver(Folder, CountingLibrary, *Driver),
                    writeFile(joinPath(Folder, abi::PatternFile), RawPattern));
}

Error CoveredModules::collect(std::vector<Mapping> &Mappings,
                              std::vector<LeftOutFile> &LeftOut) const {
  if (!exist())
    return Error::success();
  Expected<std::vector<std::string>> SourceRecords =
      findFiles(Folder, abi::ModuleSourceSuffix);
  if (!SourceRecords)
    return SourceRecords.takeError();
  std::map<std::string, bool> WasLoaded;
  for (StringRef Stem : *SourceRecords) {
    Expected<std::string> Sources = readFile(Stem);
    if (!Sources)
      return Sources.takeError();
    Stem.consume_back(abi::ModuleSourceSuffix);
    const bool IsLoaded = sys::fs::exists(Stem + abi::WasLoadedSuffix);
    // A build may compile one source to a file for each architecture. But a
    // substitute is made only for a module that the program uses.
    for (const StringRef Source : split(*Sources, '\0')) {
      bool &Known = WasLoaded.try_emplace(Source.str(), IsLoaded).first->second;
      Known = HasBuild ? Known || IsLoaded : Known && IsLoaded;
    }
    if (!IsLoaded)
      continue;
    Expected<std::string> Entries = readFile(Stem.str() + MappingsSuffix.str());
    Expected<std::vector<Mapping>> Decoded =
        Entries ? decodeMappings(*Entries) : Entries.takeError();
    if (!Decoded)
      return Decoded.takeError();
    append_range(Mappings, *Decoded);
  }
  // Zero counts would be wrong if the program embeds an old copy of the module.
  for (const auto &[Source, IsLoaded] : WasLoaded)
    if (!IsLoaded)
      LeftOut.push_back(
          {Source, DeviceSide,
           !HasBuild ? "the driver refused its module with counters; check "
                       "that the first ptxas in PATH suits the driver"
                     : "no program loaded the module that was built with "
                       "counters; pass --clean if the module is embedded, or "
                       "move its compile from --run to --build"});
  return Error::success();
}

} // namespace warpheat
