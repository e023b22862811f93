#include "launcher/Instrument.h"

#include "abi/Manifest.h"
#include "support/Files.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat {

void addPlugin(Job &Compile, ArrayRef<std::string> Options) {
  const std::string Load = "-fpass-plugin=" + libraryPath("plugin.so");
  // Loaded twice, it would run its passes twice.
  if (!is_contained(Compile.Added, Load))
    Compile.Added.push_back(Load);
  for (const std::string &Option : Options)
    Compile.Added.insert(Compile.Added.end(), {"-mllvm", Option});
}

/// Relocatable device code shares one namespace, so there the name takes the
/// identifier that Clang gives both compiles of a file.
static void addModuleSymbol(Job &Compile) {
  std::string Name = abi::ModuleSymbolPrefix;
  for (const StringRef Word : Compile.Words)
    if (Word.starts_with("-cuid=") && Compile.has("-fgpu-rdc"))
      Name += "_" + utohexstr(xxh3_64bits(Word));
  Compile.Added.insert(Compile.Added.end(),
                       {"-D__WARPHEAT_MODULE=" + Name, "-include",
                        libraryPath("ModuleSymbol.cuh")});
}

static void addCounters(Job &Compile, const ProfileMode &Mode,
                        StringRef CounterUpdate) {
  if (Mode.Counters == CounterKind::None)
    return;
  Compile.Added.emplace_back(Mode.Counters == CounterKind::Ir
                                 ? "-fprofile-instrument=llvm"
                                 : "-fprofile-instrument=clang");
  // Counters may stop a loop from unrolling; that is not the user's to mend.
  Compile.Added.emplace_back("-Wno-pass-failed");
  if (Mode.mapsCoverage())
    Compile.Added.emplace_back("-fcoverage-mapping");
  if (Mode.mapsCoverage() && Mode.Mcdc)
    Compile.Added.emplace_back("-fcoverage-mcdc");
  addPlugin(Compile,
            {("-warpheat-count=" + Compile.valueOf("-target-cpu")).str(),
             ("-warpheat-counter-update=" + CounterUpdate).str()});
}

/// False for a job of -E, or of the first stages of -save-temps.
static bool runsPasses(const Job &Compile) {
  return Compile.isCompile() && !Compile.has("-E") &&
         !Compile.has("-disable-llvm-passes");
}

/// The driver runs a file's device compiles just before its host compile.
static void passMappingsToHost(MutableArrayRef<Job> Jobs,
                               const ProfileFlags &Flags,
                               const ScratchFolder &Scratch) {
  Command Saved;
  unsigned NumFiles = 0;
  for (Job &Compile : make_filter_range(Jobs, runsPasses)) {
    if (!Compile.isDeviceCompile()) {
      addPlugin(Compile, std::exchange(Saved, {}));
    } else if (Flags.deviceMode(Compile.valueOf("-target-cpu"))
                   .mapsCoverage()) {
      const std::string Path = Scratch.file("mappings-" + Twine(NumFiles++));
      addPlugin(Compile, {"-warpheat-save-mappings=" + Path});
      Saved.push_back("-warpheat-embed-mappings=" + Path);
    }
  }
}

void instrument(MutableArrayRef<Job> Jobs, const ProfileFlags &Flags,
                StringRef CounterUpdate, const ScratchFolder &Scratch) {
  const std::string RawPattern = Flags.rawPattern();
  if (RawPattern.empty())
    return;
  for (Job &Compile : make_filter_range(Jobs, std::mem_fn(&Job::isCompile))) {
    // The host registers the symbol for every target, instrumented or not.
    if (Compile.valueOf("-x") == "cuda")
      addModuleSymbol(Compile);
    if (Compile.isDeviceCompile())
      addCounters(Compile, Flags.deviceMode(Compile.valueOf("-target-cpu")),
                  CounterUpdate);
    else
      addPlugin(Compile, {"-warpheat-raw-file=" + RawPattern});
  }
  passMappingsToHost(Jobs, Flags, Scratch);
}

} // namespace warpheat
