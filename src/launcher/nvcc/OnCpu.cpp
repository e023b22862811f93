#include "launcher/nvcc/OnCpu.h"

#include "launcher/nvcc/ClangTwin.h"
#include "profile/Mappings.h"
#include "support/Messages.h"

using namespace llvm;

namespace warpheat {

static bool shapesObject(StringRef Word) {
  return Word.starts_with("-O") || Word.starts_with("-fvisibility") ||
         Word.starts_with("-march=") || Word.starts_with("-mavx") ||
         Word.starts_with("-msse") ||
         is_contained(
             {"-g", "-fPIC", "-fpic", "-fPIE", "-fpie", "-mfma", "-mf16c"},
             Word);
}

static unsigned generation(const NvccDeviceCompile &Device) {
  unsigned Number = 0;
  std::ignore =
      Device.Cicc.valueOf("-arch").split('_').second.consumeInteger(10, Number);
  return Number;
}

static const NvccDeviceCompile &newestOf(const NvccUnit &Unit) {
  return *std::ranges::max_element(Unit.Devices, {}, generation);
}

static Command clangFor(const NvccStep &Step, const DryRun &Run) {
  Command Words;
  if (const NvccUnit *Unit = Run.unitOf(Step)) {
    Words = clangLike(newestOf(*Unit), Run.toolkit());
  } else {
    Words = clangLike(Step);
    append_range(Words,
                 Command{"-x", Step.valueOf("-x").str(), Step.input().str()});
  }
  copy_if(Step.Words, std::back_inserter(Words), shapesObject);
  // The link has GCC's library, for which Clang runs each region in one thread.
  if (Step.has("-fopenmp"))
    Words.emplace_back("-fopenmp=libgomp");
  append_range(Words, Command{"-c", "-o", Step.output().str()});
  return Words;
}

Expected<int> compileForCpu(const NvccStep &Step, const DryRun &Run,
                            const ProfileFlags &Flags,
                            const LaunchOptions &Options,
                            const ScratchFolder &Scratch) {
  // The CPU device links relocatable code as it loads it.
  if (Step.What == NvccStep::LinkStub)
    return run({Step.Words.front(), "-c", "-x", "c++", "/dev/null", "-o",
                Step.output().str()});
  if (Step.What != NvccStep::HostCompile)
    return 0;
  if (const NvccUnit *Unit = Run.unitOf(Step)) {
    say("nvcc's code cannot run on the CPU device, so Clang compiles the CUDA "
        "files");
    if (Error Difference =
            ClangTwin::checkSource(newestOf(*Unit), Run.toolkit(), Scratch))
      say("other code may run than on a GPU: {0}",
          toString(std::move(Difference)));
  }
  return compileWithClang(
      Flags.forCommand(clangFor(Step, Run)), Options,
      [&](const Compiled &, const ScratchFolder &Own) {
        Expected<std::string> Mappings = gatherMappings(Own.path());
        return Mappings
                   ? writeFile(Scratch.file(Twine(&Step - Run.Steps.data()) +
                                            MappingsSuffix),
                               *Mappings)
                   : Mappings.takeError();
      });
}

} // namespace warpheat
