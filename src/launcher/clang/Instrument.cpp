#include "launcher/clang/Instrument.h"

#include "abi/Manifest.h"
#include "launcher/clang/Plugin.h"
#include "profile/Mappings.h"

using namespace llvm;

namespace warpheat {

static void addModuleSymbol(Job &Compile) {
  Compile.Added.insert(
      Compile.Added.end(),
      {"-D__WARPHEAT_MODULE=" + (abi::ModuleSymbolPrefix + fileSuffix(Compile)),
       "-include", libraryPath("ModuleSymbol.cuh")});
}

static void addOpenMpSymbol(MutableArrayRef<Job> Jobs, Job &Device,
                            const ScratchFolder &Scratch) {
  const std::string Symbol =
      abi::ModuleSymbolPrefix + openMpFileSuffix(Jobs, Device, Scratch);
  Device.plugin().OpenMpSymbol = Symbol;
  if (Job *Host = hostOf(Jobs, Device))
    Host->plugin().OpenMpSymbol = Symbol;
}

void useRealPaths(Job &Compile) {
  trackLocations(Compile);
  erase_if(Compile.Words, [](StringRef Word) {
    return Word.starts_with("-fdebug-prefix-map=") ||
           Word.starts_with("-fcoverage-prefix-map=");
  });
  Compile.Added.push_back("-fcoverage-compilation-dir=" + absolutePath(""));
}

static void addSites(Job &Compile, const LaunchOptions &Options) {
  useRealPaths(Compile);
  CompileJob &Plugin = Compile.plugin();
  Plugin.CountLines = Options.Heat;
  Plugin.CountDivergence = Options.Divergence;
  for (const std::string &Folder : Compile.systemFolders())
    Plugin.SystemFolders.emplace_back(StringRef(normalPath(Folder)).rtrim('/'));
}

static void addCounters(Job &Compile, const ProfileMode &Mode,
                        const LaunchOptions &Options) {
  if (Mode.Counters == CounterKind::None)
    return;
  Compile.Added.emplace_back(Mode.Counters == CounterKind::Ir
                                 ? "-fprofile-instrument=llvm"
                                 : "-fprofile-instrument=clang");
  // Counters may stop a loop from unrolling, and the user cannot fix that.
  Compile.Added.emplace_back("-Wno-pass-failed");
  // A static function's counters are named after its file. The full path keeps
  // a/u.cu and b/u.cu apart.
  if (Mode.mapsCoverage())
    append_range(Compile.Added,
                 Command{"-fcoverage-mapping",
                         "-fcoverage-compilation-dir=" + absolutePath(""),
                         "-main-file-name", Compile.sourcePath()});
  // The plugin reads the source to rebuild the mappings of OpenMP constructs.
  if (Mode.mapsCoverage() && Compile.isOpenMpDeviceCompile())
    useRealPaths(Compile);
  if (Mode.mapsCoverage() && Mode.Mcdc)
    Compile.Added.emplace_back("-fcoverage-mcdc");
  CompileJob &Plugin = Compile.plugin();
  Plugin.Counts = true;
  Plugin.Target = Compile.target();
  Plugin.Update = Options.Update;
  if (Options.Heat || Options.Divergence)
    addSites(Compile, Options);
}

static void passMappingsToHost(MutableArrayRef<Job> Jobs, Job &Device,
                               const ScratchFolder &Scratch) {
  const std::string Path = fileFor(Device, MappingsSuffix, Scratch);
  Device.plugin().SaveMappings = Path;
  if (Job *Host = hostOf(Jobs, Device))
    Host->plugin().EmbedMappings.push_back(Path);
}

void instrument(MutableArrayRef<Job> Jobs, const ProfileFlags &Flags,
                const LaunchOptions &Options, const ScratchFolder &Scratch) {
  if (!Flags.trains())
    return;
  const bool HasCounters = !Options.OnlyLaunchFacts;
  for (Job &Compile : make_filter_range(Jobs, std::mem_fn(&Job::isCompile))) {
    if (Options.ForCover) {
      useRealPaths(Compile);
      Compile.plugin().UniqueNames = true;
    }
    // The host registers the symbol for every target, instrumented or not.
    if (is_contained({"cuda", "hip"}, Compile.valueOf("-x")) && HasCounters)
      addModuleSymbol(Compile);
    if (Compile.isOpenMpDeviceCompile() && Compile.runsPasses() && HasCounters)
      addOpenMpSymbol(Jobs, Compile, Scratch);
    if (!Compile.isDeviceCompile()) {
      Compile.plugin().Runtime = HostRuntime::Trains;
      Compile.plugin().RawPattern = Flags.rawPattern();
      continue;
    }
    const ProfileMode &Mode = Flags.deviceMode(Compile.valueOf("-target-cpu"));
    if (HasCounters)
      addCounters(Compile, Mode, Options);
    if (Mode.Counters == CounterKind::None || !Compile.runsPasses())
      continue;
    // A coverage build has no use for launch facts.
    if (HasCounters && Mode.mapsCoverage())
      passMappingsToHost(Jobs, Compile, Scratch);
    else
      passKernelsToHost(Jobs, Compile, KernelWork::ListFields, Options,
                        Scratch);
  }
}

} // namespace warpheat
