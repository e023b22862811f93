// The driver finds a module's variables only by name, and each source file's
// manifest has a name of its own. So each image is searched for those names.
// The runtime does the rest, as it does for the code objects that HIP loads.

#include "driver/count/InstrumentedModules.h"

#include "abi/LoadedModules.h"
#include "abi/Manifest.h"
#include "driver/Driver.h"
#include "driver/Files.h"
#include "driver/count/Contexts.h"
#include "runtime/Backend.h"
#include "runtime/Hooks.h"

#include <atomic>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <set>
#include <unistd.h>

using namespace warpheat;
using namespace warpheat::driver;

namespace {

struct InstrumentedModule {
  Scope Serves;
  std::set<std::string> Symbols;
  /// The addresses of those symbols, by the number of each context that has the
  /// module. The address of each vector is the handle that the runtime gets.
  std::map<int, std::vector<const void *>> Addresses;
};

} // namespace

static std::mutex Lock;
/// The process that has loaded an instrumented module, or zero.
static std::atomic<pid_t> LoadingProcess = 0;
static std::atomic<bool> HasLibrary = false;

/// The map is never destroyed, since the program's destructors may call the
/// driver.
static std::map<void *, InstrumentedModule> &modules() {
  static auto &Loaded = *new std::map<void *, InstrumentedModule>;
  return Loaded;
}

/// The signal handler and the CPU device find the runtime by this note.
__attribute__((used)) static void defineNote() {
  constexpr abi::RuntimeNote Note = {.Kind = abi::RuntimeKind::CudaDriver};
  asm(".pushsection .note.warpheat, \"a\", %%note\n"
      ".balign 4\n"
      ".long %c0, %c1, %c2\n"
      ".asciz \"Warpheat\"\n"
      ".balign 4\n"
      ".long __warpheat_process - .\n"
      ".popsection" ::"i"(Note.NameSize),
      "i"(Note.ContentSize), "i"(Note.Kind));
}

/// Returns the folder that is shared with `cover`. The first call also
/// registers with the runtime.
static const std::string &sharedFolder() {
  static const std::string &Folder = *[] {
    const std::string Path = fileAt(reinterpret_cast<void *>(&modules));
    const auto *Parent = new std::string(Path.substr(0, Path.rfind('/') + 1));
    __warpheat_register_v3(
        nullptr, nullptr, 0,
        strdup(contentsOf(*Parent + abi::PatternFile).c_str()));
    return Parent;
  }();
  return Folder;
}

/// Registering early makes the runtime outlast the program's exit handlers,
/// which may launch kernels.
__attribute__((constructor)) static void joinEarly() { sharedFolder(); }

static std::set<std::string> symbolsIn(const std::string &Bytes) {
  constexpr size_t Length =
      sizeof(abi::LoadedSymbolPrefix) + abi::ModuleSymbolDigits;
  std::set<std::string> Symbols;
  for (size_t At = 0;
       (At = Bytes.find(abi::LoadedSymbolPrefix, At)) != std::string::npos;
       At += Length)
    Symbols.insert(Bytes.substr(At, Length));
  return Symbols;
}

/// Registers a module in the current context with the runtime.
static void noteAddresses(const std::vector<const void *> &Addresses) {
  for (const void *Address : Addresses)
    runtime::noteLoaded(&Addresses, Address);
}

static void findInCurrentContext(void *Handle, InstrumentedModule &Module) {
  const int Context = numberCurrentContext();
  if (Context < 0 || Module.Addresses.contains(Context))
    return;
  constexpr int NotFound = 500;
  std::vector<const void *> Addresses;
  for (const std::string &Symbol : Module.Symbols) {
    void *Address = nullptr;
    size_t Size = 0;
    const char *Name = Symbol.c_str();
    const int Status =
        Module.Serves == Scope::OneContext
            ? CALL_REAL(cuModuleGetGlobal_v2, &Address, &Size, Handle, Name)
            : CALL_REAL(cuLibraryGetGlobal, &Address, &Size, Handle, Name);
    if (Status == NotFound)
      continue;
    // A library is tried again at the next launch.
    if (Status != 0)
      return;
    Addresses.push_back(Address);
    const std::ofstream Marker(sharedFolder() + Symbol + abi::WasLoadedSuffix);
  }
  noteAddresses(Module.Addresses[Context] = std::move(Addresses));
}

/// Any library may be used in the context of a launch, so each is loaded there.
static void findLibraries() {
  const std::scoped_lock Held(Lock);
  for (auto &[Handle, Module] : modules())
    if (Module.Serves == Scope::AllContexts)
      findInCurrentContext(Handle, Module);
}

/// A library's kernel runs in its stream's context, whichever one is current.
static void inContextOf(void *Stream, const auto &Action) {
  void *Context = nullptr;
  const bool Entered = HasLibrary &&
                       SUCCEEDS(cuStreamGetCtx, Stream, &Context) &&
                       SUCCEEDS(cuCtxPushCurrent_v2, Context);
  Action();
  if (Entered)
    CALL_REAL(cuCtxPopCurrent_v2, &Context);
}

static void inContext(int Number, const auto &Action) {
  const auto Before = runtime::backend::enterDevice(Number);
  Action();
  runtime::backend::leaveDevice(Before);
}

static void forEachModuleIn(int Number, const auto &Visit) {
  for (const auto &[Handle, Module] : modules())
    if (Module.Addresses.contains(Number))
      Visit(Module.Addresses.at(Number));
}

namespace warpheat::driver {

void addInstrumentedModule(void *Handle, Scope Serves,
                           const std::string &Code) {
  std::set<std::string> Symbols = symbolsIn(Code);
  if (Symbols.empty())
    return;
  sharedFolder();
  LoadingProcess = getpid();
  HasLibrary = HasLibrary || Serves == Scope::AllContexts;
  const std::scoped_lock Held(Lock);
  findInCurrentContext(Handle,
                       modules()[Handle] = {Serves, std::move(Symbols), {}});
}

void removeInstrumentedModule(void *Handle) {
  const std::scoped_lock Held(Lock);
  const auto Found = modules().find(Handle);
  if (Found == modules().end())
    return;
  for (const auto &[Context, Addresses] : Found->second.Addresses)
    runtime::beforeUnload(&Addresses);
  modules().erase(Found);
}

/// A forked child cannot use its parent's modules, and may find the locks held.
int saveCounts() {
  return LoadingProcess == getpid() ? __warpheat_collect_device_data() : 0;
}

int launchWithHooks(void *Stream, const std::function<int()> &Call) {
  if (LoadingProcess == 0)
    return Call();
  inContextOf(Stream, [] {
    findLibraries();
    __warpheat_before_launch();
  });
  const int Status = Call();
  if (Status == 0)
    inContextOf(Stream, [&] { runtime::noteStarted(Stream); });
  runtime::endLaunch();
  return Status;
}

int endContexts(const std::vector<int> &Numbers, Ending Kind,
                const std::function<int()> &Call) {
  if (Numbers.empty())
    return Call();
  const std::scoped_lock Held(Lock);
  std::map<int, uint64_t> Ids;
  for (const int Number : Numbers) {
    Ids[Number] = idOfContext(Number);
    inContext(Number, __warpheat_before_reset);
    forEachModuleIn(Number, [](const auto &Addresses) {
      runtime::beforeUnload(&Addresses);
    });
  }
  const int Status = Call();
  for (const auto [Number, Id] : Ids) {
    if (Status != 0 ||
        (Kind == Ending::Possible && Id != 0 && idOfContext(Number) == Id)) {
      inContext(Number, [&] { forEachModuleIn(Number, noteAddresses); });
      continue;
    }
    forgetContext(Number);
    for (auto &[Handle, Module] : modules())
      Module.Addresses.erase(Number);
  }
  return Status;
}

} // namespace warpheat::driver
