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

/// Returns the offload targets that \p Word lists, or nothing if it is not a
/// flag for them.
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
  std::string HostDevice;
  for (const std::string &Word : Words) {
    const std::optional<StringRef> Targets = targetsIn(Word);
    if (Targets && (!isHostDevice(*Targets) || Targets->contains(',')))
      return "";
    HostDevice = Targets.value_or(HostDevice).str();
  }
  return HostDevice;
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

/// Returns true if the toolchain has a device runtime for \p Triple, or the
/// command names one. A library in the user's -L folders needs no check, since
/// those are searched first.
static bool hasOtherRuntime(const Job &Task, const Command &Driver,
                            StringRef Triple) {
  const std::string Flag =
      Triple == Amd ? "--libomptarget-amdg" : "--libomptarget-nvptx";
  return sys::fs::exists(joinPath(sys::path::parent_path(Task.Words.front()),
                                  "../lib/" + Triple + "/libompdevice.a")) ||
         any_of(Driver, [&](StringRef Word) { return Word.starts_with(Flag); });
}

bool deferCodeGeneration(Command &Driver, ArrayRef<Job> Jobs,
                         bool HasProfileFlags) {
  if (none_of(Jobs, [&](const Job &Compile) {
        return Compile.isOpenMpDeviceCompile() && Compile.target() == Nvidia &&
               Compile.joinedValueOf("-flto=").empty() &&
               (HasProfileFlags || !hasOtherRuntime(Compile, Driver, Nvidia));
      }))
    return false;
  Driver.insert(find(Driver, "--"), "-foffload-lto");
  return true;
}

void prepareOpenMpJobs(MutableArrayRef<Job> Jobs, const Command &Driver) {
  static const Regex ProfileFlag(
      "^(--device-compiler=[^=]*=)?-f(profile-(instr|generate|use)|coverage-"
      "(mapping|mcdc))");
  for (Job &Task : Jobs) {
    const bool Links = !Task.joinedValueOf("--linker-path=").empty() &&
                       !Task.joinedValueOf("--host-triple=").empty();
    if (Task.isOpenMpDeviceCompile() || Links)
      erase_if(Task.Words,
               [](StringRef Word) { return ProfileFlag.match(Word); });
    if (Task.isOpenMpDeviceCompile() && Task.runsPasses() &&
        !isHostDevice(Task.target()) &&
        !hasOtherRuntime(Task, Driver, Task.target()))
      Task.plugin().OwnDeviceRuntime = true;
    for (const StringRef Triple : {Nvidia, Amd})
      if (Links && !hasOtherRuntime(Task, Driver, Triple))
        for (const std::string &Word :
             {"-L" + libraryPath(Triple), std::string("-lompdevice")})
          Task.Added.push_back(
              formatv("--device-linker={0}={1}", Triple, Word));
  }
}

bool linksDeviceRuntime(const Job &Link) {
  return !Link.Added.empty() &&
         StringRef(Link.Added.back()).ends_with("=-lompdevice");
}

/// Returns the OpenMP construct for which Clang calls the runtime function
/// \p Entry, or \p Entry itself if that is not known.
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
  // This matches the errors of nvlink and lld. The host's linker words its
  // errors differently.
  static const Regex Undefined(
      "(Undefined reference to '|ld.lld: error: undefined [a-z ]*symbol: )"
      "((__kmpc|omp)_[[:alnum:]_]+)");
  std::set<std::string> MissingConstructs;
  for (const StringRef Line : split(Printed, '\n'))
    if (SmallVector<StringRef> Parts; Undefined.match(Line, &Parts))
      MissingConstructs.insert(constructOf(Parts[2]));
  for (const std::string &Construct : MissingConstructs)
    say("a target region uses `{0}`, which Warpheat's OpenMP device runtime "
        "lacks; remove it, or use a toolchain that has LLVM's device runtime",
        Construct);
  return Status;
}

/// The device compile reads the regions from the host's bitcode, which does not
/// exist yet. So the host compile is run an extra time here.
std::vector<std::string> regionsOf(const Job &Device, ArrayRef<Job> Jobs,
                                   const ScratchFolder &Scratch) {
  const Job *Host = find_if(Jobs, [&](const Job &Compile) {
    return Compile.hasSameSource(Device) && !Compile.isDeviceCompile() &&
           Compile.valueOf("-o") ==
               Device.valueOf("-fopenmp-host-ir-file-path");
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
