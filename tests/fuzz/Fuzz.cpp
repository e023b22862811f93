// libFuzzer's targets: one for each of Warpheat's own readers of text or
// bytes. The variable READER names the one to run, and its folder in seeds/.

#include "build/BuildJob.h"
#include "build/intercept/Products.h"
#include "launcher/ProfileFlags.h"
#include "launcher/Ptxas.h"
#include "launcher/clang/Job.h"
#include "launcher/nvcc/DryRun.h"
#include "launcher/nvcc/Preprocessed.h"
#include "launcher/nvcc/Stub.h"
#include "lift/Lift.h"
#include "profile/IndexedBounds.h"
#include "profile/KernelsFile.h"
#include "profile/Mappings.h"
#include "profile/NvccNames.h"
#include "profile/Propose.h"
#include "profile/RawShape.h"
#include "ptx/CubinLines.h"
#include "ptx/Detach.h"
#include "ptx/Effects.h"
#include "ptx/Fingerprint.h"
#include "ptx/Graft.h"
#include "ptx/Images.h"
#include "ptx/Instrument.h"
#include "report/coverage/GcovNotes.h"
#include "report/coverage/Statements.h"
#include "runtime/FileName.h"
#include "support/Messages.h"
#include "support/Text.h"

#include "llvm/IR/Verifier.h"
#include "llvm/Support/Process.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;
using namespace warpheat;

static void readPtx(StringRef Text) {
  const std::optional<ptx::Module> Ptx =
      expectedToOptional(ptx::Module::parse(Text));
  if (!Ptx)
    return;
  if (ptx::Edits(*Ptx).apply() != Text)
    reportFatalInternalError("PTX does not pass through");
  for (const bool Coverage : {false, true})
    consumeError(ptx::instrument(*Ptx, {.Target = "sm_90",
                                        .ModuleSymbol = "module",
                                        .Coverage = Coverage,
                                        .Divergence = true,
                                        .WholeProgram = true,
                                        .IsSystemFile =
                                            [](StringRef Path) {
                                              return !Path.ends_with(".cu");
                                            },
                                        .NameOf = stableName})
                     .takeError());
  ptx::graft(*Ptx, {&*Ptx});
  consumeError(ptx::detach(*Ptx, *Ptx).takeError());
  for (const ptx::Symbol *Kernel : Ptx->kernels())
    ptx::fingerprint(*Ptx, *Kernel);
}

static void readImage(StringRef Bytes) {
  ptx::findCubin(Bytes, 90);
  if (const auto Ptx = expectedToOptional(ptx::findPtx(Bytes, 90)))
    ptx::withLinesOfCubin(*Ptx, Bytes);
}

static void checkLifted(Expected<std::unique_ptr<Module>> Lifted) {
  if (!Lifted)
    consumeError(Lifted.takeError());
  else if (verifyModule(**Lifted, &errs()))
    reportFatalInternalError("the lifter made malformed IR");
}

static void liftPtx(StringRef Text) {
  const std::optional<ptx::Module> Ptx =
      expectedToOptional(ptx::Module::parse(Text));
  if (!Ptx)
    return;
  LLVMContext Context;
  checkLifted(lift::liftModule(*Ptx, Context));
  const lift::KernelLifter Lifter(*Ptx);
  for (const ptx::Symbol *Kernel : Ptx->kernels())
    checkLifted(Lifter.lift(*Kernel, Context));
}

static void readDryRun(StringRef Text) {
  if (const std::optional<DryRun> Run = expectedToOptional(DryRun::parse(Text)))
    for (const NvccStep &Tool : Run->Steps)
      std::ignore = Tool.writingTo(Tool.input()).without("-m64");
}

static void readNvccText(StringRef Text) {
  consumeError(extendStub(Text, {.Kernels = {{"_Z1kv", {}}}}).takeError());
  includedFiles(Text);
  stableName(Text);
}

static void readClangText(StringRef Text) {
  for (const Job &Compile : JobListing::parse(Text).Jobs)
    std::ignore = Compile.target();
  PtxasReport::parse(Text);
  RegionName::parse(Text);
  Command Words = splitWords(Text);
  Words.insert(Words.begin(), "clang++");
  consumeError(ProfileFlags::parse(Words, "").takeError());
}

static void readInlinePtx(StringRef Text) { ptx::effectsOfInlinePtx(Text); }

static void readKernelsFile(StringRef Text) {
  const std::optional<KernelsFile> Kernels =
      expectedToOptional(parseKernelsFile("", Text));
  if (!Kernels)
    return;
  const std::string Printed = printKernelsFile(*Kernels);
  const std::optional<KernelsFile> Reparsed =
      expectedToOptional(parseKernelsFile("", Printed));
  if (!Reparsed || printKernelsFile(*Reparsed) != Printed)
    reportFatalInternalError("kernels.json does not read back");
  for (const auto &Entry : make_second_range(*Kernels))
    propose(Entry.Launches);
}

static void readLaunches(StringRef Text) {
  LaunchFacts Facts;
  if (!errorToBool(addLaunchesFile(Facts, "", Text)))
    propose(Facts);
}

static void readSitesName(StringRef Text) {
  consumeError(readSites(Text, std::vector<uint64_t>(8, 1)).takeError());
}

static void readMappingEntries(StringRef Bytes) {
  if (const auto Entries = expectedToOptional(decodeMappings(Bytes)))
    consumeError(joinMappings(*Entries, "sm_90").takeError());
}

static void readRawShape(StringRef Bytes) {
  if (const std::optional<RawShape> Shape = RawShape::of(Bytes.str()))
    if (Shape->bytes().size() != Bytes.size())
      reportFatalInternalError("a raw file changes its size");
}

static void readIndexed(StringRef Bytes) {
  consumeError(checkIndexedBounds(Bytes));
}

static void readPattern(StringRef Text) {
  runtime::FileName Name = {};
  runtime::expandPattern(Text.str().c_str(), "sm_90", 1, Name);
  runtime::nameBeside(Text.str().c_str(), 1, ".launches", Name);
}

/// Reads a .gcno file followed by a .gcda file, which its magic number marks.
static void readGcovFiles(StringRef Bytes) {
  const size_t Counts = Bytes.find("adcg");
  consumeError(readGcovNotes(Bytes.take_front(Counts), Bytes.substr(Counts))
                   .takeError());
}

static void readSource(StringRef Text) {
  const Statements Source(Text.str());
  for (const Token &Word : Source.tokens())
    findLambdaBody(&Word);
}

/// Returns the path of a file in memory that holds \p Bytes, until the next
/// call.
static std::string asFile(StringRef Bytes) {
  static const int File = memfd_create("input", 0);
  if (ftruncate(File, 0) != 0 ||
      pwrite(File, Bytes.data(), Bytes.size(), 0) < 0)
    reportFatalInternalError("cannot write the input to a file");
  return "/proc/self/fd/" + itostr(File);
}

static void readJob(StringRef Text) {
  BuildJob Job;
  consumeError(readJobFile(asFile(Text), Job));
  const std::string Printed = printJob(Job);
  if (BuildJob Reread; errorToBool(readJobFile(asFile(Printed), Reread)) ||
                       printJob(Reread) != Printed)
    reportFatalInternalError("a job does not read back");
}

static void readProduct(StringRef Bytes) { Product::at(asFile(Bytes).c_str()); }

using Reader = void (*)(StringRef);

static Reader chosenReader() {
  const std::map<std::string, Reader> Readers = {
      {"clang-text", readClangText},
      {"dry-run", readDryRun},
      {"gcov", readGcovFiles},
      {"image", readImage},
      {"inline-ptx", readInlinePtx},
      {"job", readJob},
      {"kernels-json", readKernelsFile},
      {"launches", readLaunches},
      {"lift", liftPtx},
      {"mappings", readMappingEntries},
      {"nvcc-text", readNvccText},
      {"pattern", readPattern},
      {"product", readProduct},
      {"profdata", readIndexed},
      {"ptx", readPtx},
      {"raw", readRawShape},
      {"sites", readSitesName},
      {"source", readSource}};
  const auto Entry = Readers.find(sys::Process::GetEnv("READER").value_or(""));
  if (Entry != Readers.end())
    return Entry->second;
  reportFatalUsageError("set READER to the name of a folder in seeds/");
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char *Data, size_t Size) {
  static const Reader Chosen = chosenReader();
  Chosen({Data, Size});
  return 0;
}
