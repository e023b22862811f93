#include "launcher/clang/OpenMp.h"

#include "launcher/clang/Plugin.h"
#include "profile/Counts.h"
#include "support/Messages.h"

#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/TargetParser/Host.h"

#include <set>

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral Nvidia = "nvptx64-nvidia-cuda";
static constexpr StringLiteral Amd = "amdgcn-amd-amdhsa";

/// The targets that a word lists, if it is such a flag.
static std::optional<StringRef> targetsIn(StringRef Word) {
  for (const StringRef Flag :
       {"--offload-arch=", "--offload-targets=", "-fopenmp-targets="})
    if (Word.consume_front(Flag))
      return Word;
  return std::nullopt;
}

bool offloadsOpenMp(const Command &Words) {
  return any_of(Words,
                [](StringRef Word) {
                  return Word.split('=').first == "-fopenmp";
                }) &&
         (any_of(Words, targetsIn) || is_contained(Words, "--offload-link")) &&
         none_of(Words, namesGpuSource);
}

std::string hostDeviceIn(const Command &Words) {
  std::string Found;
  for (const std::string &Word : Words) {
    const std::optional<StringRef> Targets = targetsIn(Word);
    if (Targets && (!isHostDevice(*Targets) || Targets->contains(',')))
      return "";
    Found = Targets.value_or(Found).str();
  }
  return Found;
}

Command commandForHostDevice(const Command &Words) {
  if (!hostDeviceIn(Words).empty())
    return Words;
  Command Changed;
  for (size_t I = 0; I < Words.size(); ++I)
    if (StringRef(Words[I]).starts_with("-Xopenmp-target"))
      ++I;
    else if (!targetsIn(Words[I]))
      Changed.push_back(Words[I]);
  Changed.insert(find(Changed, "--"),
                 "-fopenmp-targets=" + sys::getDefaultTargetTriple());
  return Changed;
}

/// A user's own library is found first anyway, since its folder comes first.
static bool hasOwnRuntime(const Job &Step, const Command &Driver,
                          StringRef Triple) {
  const std::string Flag =
      Triple == Amd ? "--libomptarget-amdg" : "--libomptarget-nvptx";
  return sys::fs::exists(joinPath(sys::path::parent_path(Step.Words.front()),
                                  "../lib/" + Triple + "/libompdevice.a")) ||
         any_of(Driver, [&](StringRef Word) { return Word.starts_with(Flag); });
}

bool deferCodeGeneration(Command &Driver, ArrayRef<Job> Jobs, bool Profiles) {
  if (none_of(Jobs, [&](const Job &Step) {
        return Step.isOpenMpDeviceCompile() && Step.target() == Nvidia &&
               Step.joinedValueOf("-flto=").empty() &&
               (Profiles || !hasOwnRuntime(Step, Driver, Nvidia));
      }))
    return false;
  Driver.insert(find(Driver, "--"), "-foffload-lto");
  return true;
}

void prepareOpenMpJobs(MutableArrayRef<Job> Jobs, const Command &Driver) {
  static const Regex ProfileFlag(
      "^(--device-compiler=[^=]*=)?-f(profile-(instr|generate|use)|coverage-"
      "(mapping|mcdc))");
  for (Job &Step : Jobs) {
    const bool Links = !Step.joinedValueOf("--linker-path=").empty() &&
                       !Step.joinedValueOf("--host-triple=").empty();
    if (Step.isOpenMpDeviceCompile() || Links)
      erase_if(Step.Words,
               [](StringRef Word) { return ProfileFlag.match(Word); });
    if (Step.isOpenMpDeviceCompile() && Step.runsPasses() &&
        !isHostDevice(Step.target()) &&
        !hasOwnRuntime(Step, Driver, Step.target()))
      Step.plugin().OwnDeviceRuntime = true;
    for (const StringRef Triple : {Nvidia, Amd})
      if (Links && !hasOwnRuntime(Step, Driver, Triple))
        for (const std::string &Word :
             {"-L" + libraryPath(Triple), std::string("-lompdevice")})
          Step.Added.push_back(
              formatv("--device-linker={0}={1}", Triple, Word));
  }
}

bool linksDeviceRuntime(const Job &Step) {
  return !Step.Added.empty() &&
         StringRef(Step.Added.back()).ends_with("=-lompdevice");
}

/// What the programmer wrote, for which Clang calls \p Entry.
static std::string constructOf(StringRef Entry) {
  constexpr std::pair<StringLiteral, StringLiteral> Known[] = {
      {"ordered", "ordered"},
      {"dispatch_fini", "ordered"},
      {"doacross", "ordered"},
      {"cancel", "cancel"},
      {"copyprivate", "copyprivate"},
      {"taskred", "task_reduction"},
      {"task_reduction", "task_reduction"},
      {"threadprivate", "threadprivate"},
      {"completion_event", "detach"},
      {"error", "error"},
      {"alloc", "allocate"},
      {"free", "allocate"}};
  for (const auto &[Part, Construct] : Known)
    if (Entry.starts_with("__kmpc_") && Entry.contains(Part))
      return Construct.str();
  return Entry.str();
}

Expected<int> linkWithDeviceRuntime(const Job &Link,
                                    const ScratchFolder &Scratch) {
  Expected<Logged> Ran =
      runLogged(Link.withAdded(), {.Errors = Scratch.file("link")});
  if (!Ran)
    return Ran.takeError();
  const auto &[Status, Printed] = *Ran;
  errs() << Printed;
  // As nvlink and lld say it; the host's linker has other words.
  static const Regex Undefined(
      "(Undefined reference to '|ld.lld: error: undefined [a-z ]*symbol: )"
      "((__kmpc|omp)_[[:alnum:]_]+)");
  std::set<std::string> Lacking;
  for (const StringRef Line : split(Printed, '\n'))
    if (SmallVector<StringRef> Parts; Undefined.match(Line, &Parts))
      Lacking.insert(constructOf(Parts[2]));
  for (const std::string &Construct : Lacking)
    say("a target region uses `{0}`, which Warpheat's OpenMP device runtime "
        "lacks; do without it there, or build with a toolchain that has LLVM's "
        "own",
        Construct);
  return Status;
}

/// The device's compile learns them from the host's bitcode, which is not yet
/// there. So that is made once more.
std::vector<std::string> regionsOf(const Job &Device, ArrayRef<Job> Jobs,
                                   const ScratchFolder &Scratch) {
  const Job *Host = find_if(Jobs, [&](const Job &Step) {
    return Step.hasSameSource(Device) && !Step.isDeviceCompile() &&
           Step.valueOf("-o") == Device.valueOf("-fopenmp-host-ir-file-path");
  });
  if (Host == Jobs.end())
    return {};
  const std::string Path = fileFor(*Host, ".regions", Scratch);
  Command Words = Host->Words;
  find(Words, "-o")[1] = Path;
  if (!sys::fs::exists(Path))
    consumeError(run(Words, {.Output = "", .Errors = ""}).takeError());

  LLVMContext Context;
  SMDiagnostic Unused;
  std::vector<std::string> Names;
  if (const auto Compiled = getLazyIRFileModule(Path, Unused, Context))
    for (const GlobalVariable &Handle : Compiled->globals())
      if (StringRef Name = Handle.getName();
          Name.consume_front(".") && Name.consume_back(".region_id"))
        Names.push_back(Name.str());
  return Names;
}

} // namespace warpheat
