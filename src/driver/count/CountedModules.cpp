// The driver gives a module's variables only by name, and each source file's
// manifest has a name of its own. So each image is searched for those names.
// The runtime does the rest, as it does for the code objects that HIP loads.

#include "driver/count/CountedModules.h"

#include "abi/LoadedModules.h"
#include "abi/Manifest.h"
#include "driver/Driver.h"
#include "driver/count/Contexts.h"
#include "runtime/Backend.h"
#include "runtime/Hooks.h"

#include <atomic>
#include <cstring>
#include <dlfcn.h>
#include <fstream>
#include <map>
#include <mutex>
#include <set>

using namespace warpheat;
using namespace warpheat::driver;

namespace {

struct CountedModule {
  Scope Serves;
  std::set<std::string> Symbols;
  /// The addresses of those symbols, by the number of each context that has the
  /// module. The runtime knows each entry by its own address.
  std::map<int, std::vector<const void *>> Addresses;
};

} // namespace

static std::mutex Lock;
static std::atomic<bool> HasCounted = false;

/// It is never destroyed, since the program's destructors may call the driver.
static std::map<void *, CountedModule> &modules() {
  static auto &Loaded = *new std::map<void *, CountedModule>;
  return Loaded;
}

/// The signal's handler and the CPU device find the runtime by this note.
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

static std::string inSharedFolder(const std::string &Name) {
  Dl_info Self = {};
  dladdr(reinterpret_cast<void *>(&modules), &Self);
  const std::string Path = Self.dli_fname;
  return Path.substr(0, Path.rfind('/') + 1) + Name;
}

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

/// Tells the runtime of a module in the current context.
static void noteAddresses(const std::vector<const void *> &Addresses) {
  for (const void *Address : Addresses)
    runtime::noteLoaded(&Addresses, Address);
}

static void findInCurrentContext(void *Handle, CountedModule &Module) {
  const int Context = numberCurrentContext();
  if (Context < 0 || Module.Addresses.contains(Context))
    return;
  std::vector<const void *> &Addresses = Module.Addresses[Context];
  for (const std::string &Symbol : Module.Symbols) {
    void *Address = nullptr;
    size_t Size = 0;
    const char *Name = Symbol.c_str();
    if (Module.Serves == Scope::OneContext
            ? !SUCCEEDS(cuModuleGetGlobal_v2, &Address, &Size, Handle, Name)
            : !SUCCEEDS(cuLibraryGetGlobal, &Address, &Size, Handle, Name))
      continue;
    Addresses.push_back(Address);
    const std::ofstream Marker(inSharedFolder(Symbol + abi::WasLoadedSuffix));
  }
  noteAddresses(Addresses);
}

namespace warpheat::driver {

void addCountedModule(void *Handle, Scope Serves,
                      const std::optional<Image> &Code) {
  std::set<std::string> Symbols = symbolsIn(Code ? Code->bytes() : "");
  if (Symbols.empty())
    return;
  const std::scoped_lock Held(Lock);
  if (!HasCounted)
    __warpheat_register_v2(
        nullptr, nullptr, 0,
        strdup(contentsOf(inSharedFolder(abi::PatternFile)).c_str()));
  HasCounted = true;
  findInCurrentContext(Handle,
                       modules()[Handle] = {Serves, std::move(Symbols), {}});
}

void removeCountedModule(void *Handle) {
  const std::scoped_lock Held(Lock);
  const auto Found = modules().find(Handle);
  if (Found == modules().end())
    return;
  for (const auto &[Context, Addresses] : Found->second.Addresses)
    runtime::beforeUnload(&Addresses);
  modules().erase(Found);
}

int launchCounted(void *Stream, const std::function<int()> &Call) {
  if (!HasCounted)
    return Call();
  {
    // A library comes to a context only when it is used there.
    const std::scoped_lock Held(Lock);
    for (auto &[Handle, Module] : modules())
      if (Module.Serves == Scope::AllContexts)
        findInCurrentContext(Handle, Module);
  }
  __warpheat_before_launch();
  const int Status = Call();
  if (Status == 0)
    runtime::noteStarted(Stream);
  runtime::endLaunch();
  return Status;
}

/// Calls \p Visit in that context, with the addresses of each of its modules.
static void inContext(int Number, void (*First)(),
                      void (*Visit)(const std::vector<const void *> &)) {
  const auto Before = runtime::backend::enterDevice(Number);
  First();
  for (const auto &[Handle, Module] : modules())
    if (Module.Addresses.contains(Number))
      Visit(Module.Addresses.at(Number));
  runtime::backend::leaveDevice(Before);
}

int endContexts(const std::vector<int> &Numbers,
                const std::function<int()> &Call) {
  if (Numbers.empty())
    return Call();
  const std::scoped_lock Held(Lock);
  for (const int Number : Numbers)
    inContext(Number, __warpheat_before_reset,
              [](const auto &Addresses) { runtime::beforeUnload(&Addresses); });
  const int Status = Call();
  for (const int Number : Numbers) {
    if (contextLives(Number)) {
      inContext(Number, [] {}, noteAddresses);
      continue;
    }
    forgetContext(Number);
    for (auto &[Handle, Module] : modules())
      Module.Addresses.erase(Number);
  }
  return Status;
}

} // namespace warpheat::driver
