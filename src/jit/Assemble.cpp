#include "jit/Assemble.h"

#include "codegen/Kernels.h"
#include "launcher/KeepBlockSizes.h"
#include "support/Messages.h"
#include "support/Toolkits.h"

#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace warpheat::jit {

/// The program's options for ptxas are not known, and may have limited its
/// kernels' registers. With this many, any block size can be launched.
static constexpr char RegisterLimit[] = "--maxrregcount=64";

/// Returns a ptxas that knows the version of the PTX, and the GPU.
static Expected<std::string> ptxasFor(const Assembly &Job,
                                      const ScratchFolder &Scratch) {
  Expected<ptx::Module> Ptx = ptx::Module::parse(Job.Ptx);
  const std::string Probe = Scratch.file("probe.ptx");
  if (Error Failure =
          Ptx ? writeFile(Probe, Ptx->Preamble.str() + "\n") : Ptx.takeError())
    return Failure;
  std::string Ptxas;
  Expected<Logged> Ran =
      runPtxas({"-arch=" + Job.Target, Probe, "-o", Scratch.file("probe.o")},
               Scratch.file("probe.log"), Ptxas);
  return Ran ? Expected<std::string>(Ptxas) : Ran.takeError();
}

static Expected<std::string> runAssembler(const Assembly &Job,
                                          const ScratchFolder &Scratch) {
  const std::string Source = Scratch.file("counted.ptx");
  const std::string Plain = Scratch.file("plain.ptx");
  const std::string Cubin = Scratch.file("counted.cubin");
  std::string Ptxas;
  if (Error Failure = joinErrors(ptxasFor(Job, Scratch).moveInto(Ptxas),
                                 writeFile(Source, Job.Ptx)))
    return Failure;
  Command Words = {Ptxas, "-arch=" + Job.Target, "--disable-warnings"};
  if (Job.IsRelocatable)
    append_values(Words, "--compile-only", RegisterLimit);
  auto AssemblePlain = [&](const Command &Added) -> Expected<std::string> {
    if (Error Failure =
            writeFile(Plain, Job.PlainPtx.empty() ? Job.Ptx : Job.PlainPtx))
      return Failure;
    Command PlainWords = Words;
    append_values(PlainWords, Plain, "-o", Scratch.file("plain.cubin"));
    if (!Job.IsRelocatable)
      PlainWords.emplace_back(RegisterLimit);
    append_range(PlainWords, Added);
    return runPlainCommand(PlainWords, Scratch);
  };
  Invocation Counted = {Words};
  append_values(Counted.Words, Source, "-o", Cubin);
  Expected<int> Status =
      assembleKeepingBlockSizes(Counted, Source, AssemblePlain, Scratch);
  if (!Status)
    return Status.takeError();
  if (*Status == 0)
    return readFile(Cubin);
  Expected<Logged> Again =
      runLogged(Counted.Words, {.Errors = Scratch.file("ptxas.log")});
  return Again ? failure("{0} refuses the code with counters: {1}", Ptxas,
                         codegen::firstPtxasError(Again->Printed))
               : Again.takeError();
}

Expected<std::string> assemble(const Assembly &Job, StringRef CacheFolder) {
  const XXH128_hash_t Key = xxh3_128bits(arrayRefFromStringRef(
      formatv("{0} {1} {2}", Job.Target, Job.IsRelocatable, Job.Ptx).str()));
  const std::string Cached = joinPath(
      CacheFolder, formatv("{0:x-}{1:x-}.cubin", Key.high64, Key.low64));
  if (std::optional<std::string> Cubin = expectedToOptional(readFile(Cached)))
    return std::move(*Cubin);
  Expected<ScratchFolder> Scratch = ScratchFolder::create();
  Expected<std::string> Cubin =
      Scratch ? runAssembler(Job, *Scratch) : Scratch.takeError();
  if (Cubin)
    consumeError(writeFile(Cached, *Cubin));
  return Cubin;
}

} // namespace warpheat::jit
