#include "workflow/CoveredModules.h"

#include "abi/LoadedModules.h"
#include "workflow/DriverJobs.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral CountingLibrary = "counting-driver.so";

CoveredModules::CoveredModules(StringRef CoverFolder, bool IsOnCpu)
    : Folder(joinPath(CoverFolder, abi::ModulesFolder)), IsOnCpu(IsOnCpu) {}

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
  return joinErrors(linkBeforeDriver(Folder, CountingLibrary, *Driver),
                    writeFile(joinPath(Folder, abi::PatternFile), RawPattern));
}

/// Adds the mappings of the loaded modules whose sources are in files with that
/// suffix, and passes each source to \p Visit.
static Error
forEachSource(StringRef Folder, StringRef Suffix,
              std::vector<Mapping> &Mappings,
              function_ref<void(StringRef Source, bool IsLoaded)> Visit) {
  Expected<std::vector<std::string>> SourceRecords = findFiles(Folder, Suffix);
  if (!SourceRecords)
    return SourceRecords.takeError();
  for (StringRef Stem : *SourceRecords) {
    // A framework's cache is below this folder too.
    if (!sys::path::filename(Stem).starts_with(abi::LoadedSymbolPrefix))
      continue;
    Expected<std::string> Sources = readFile(Stem);
    if (!Sources)
      return Sources.takeError();
    Stem.consume_back(Suffix);
    const bool IsLoaded = sys::fs::exists(Stem + abi::WasLoadedSuffix);
    for (const StringRef Source : split(*Sources, '\0'))
      Visit(Source, IsLoaded);
    if (!IsLoaded)
      continue;
    Expected<std::string> Entries = readFile(Stem.str() + MappingsSuffix.str());
    Expected<std::vector<Mapping>> Decoded =
        Entries ? decodeMappings(*Entries) : Entries.takeError();
    if (!Decoded)
      return Decoded.takeError();
    append_range(Mappings, *Decoded);
  }
  return Error::success();
}

Error CoveredModules::collect(std::vector<Mapping> &Mappings,
                              std::vector<LeftOutFile> &LeftOut) const {
  if (!exist())
    return Error::success();
  // One source may be compiled to a file for each architecture.
  std::map<std::string, bool> WasLoaded;
  if (Error Failure = forEachSource(Folder, abi::ModuleSourceSuffix, Mappings,
                                    [&](StringRef Source, bool IsLoaded) {
                                      WasLoaded[Source.str()] |= IsLoaded;
                                    }))
    return Failure;
  // Zero counts would be wrong if the program embeds an old copy of the module.
  for (const auto &[Source, IsLoaded] : WasLoaded)
    if (!IsLoaded)
      LeftOut.push_back({Source, DeviceSide,
                         "no program loaded the module that was built with "
                         "counters; pass --clean if the module is embedded, or "
                         "move its compile from --run to --build"});
  return forEachSource(Folder, abi::SubstituteSourceSuffix, Mappings,
                       [&](StringRef Source, bool IsLoaded) {
                         if (!IsLoaded)
                           LeftOut.push_back(
                               {Source.str(), DeviceSide,
                                "the driver could not load or link its module "
                                "with counters; check that the first ptxas in "
                                "PATH is not newer than the driver"});
                       });
}

} // namespace warpheat
