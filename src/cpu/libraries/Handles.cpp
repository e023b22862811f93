// The handles of cuBLAS, cuRAND, cuSOLVER and cuSPARSE. A handle only remembers
// its settings. All of these libraries return zero for success.

#include "cpu/cudart/CallSite.h"
#include "cpu/cudart/Device.h"
#include "cpu/libraries/Libraries.h"

#include "llvm/ADT/StringExtras.h"

#include <dlfcn.h>

using namespace llvm;

namespace warpheat::cpu {
namespace {

struct Library {
  StringLiteral Prefix;
  /// These two names follow the prefix.
  StringLiteral Create, Destroy;
  /// The library's status for an invalid handle or pointer.
  int NotInitialized;
};

/// A setting of a handle, whose Set and Get functions end in the same name.
struct Setting {
  StringLiteral Name;
  unsigned Bytes;
  uint64_t Default;
};

using Handle = SmallDenseMap<const Setting *, uint64_t>;

} // namespace

/// The functions that have stubs, one on each line. A mention of __TIME__ makes
/// ccache notice when they change.
static constexpr char LibraryCalls[] = {
#embed "library-calls.txt" suffix(, 0)
};

/// A prefix comes before any shorter one that it starts with.
static constexpr Library Libraries[] = {
    {"cublasLt", "Create", "Destroy", 1},
    {"cublas", "Create_v2", "Destroy_v2", 1},
    {"curand", "CreateGenerator", "DestroyGenerator", 101},
    {"cusolverDn", "Create", "Destroy", 1},
    {"cusolverSp", "Create", "Destroy", 1},
    {"cusparse", "Create", "Destroy", 1}};

static constexpr Setting Settings[] = {
    {"AtomicsMode", sizeof(int), 0},
    {"DeterministicMode", sizeof(int), 1},
    {"EmulationStrategy", sizeof(int), 0},
    {"GeneratorOffset", sizeof(uint64_t), 0},
    {"GeneratorOrdering", sizeof(int), 0},
    {"MathMode", sizeof(int), 0},
    {"PointerMode", sizeof(int), 0},
    {"PseudoRandomGeneratorSeed", sizeof(uint64_t), 0},
    {"QuasiRandomGeneratorDimensions", sizeof(int), 0},
    {"SmCountTarget", sizeof(int), 0},
    {"Stream", sizeof(void *), 0},
    {"Workspace", sizeof(void *), 0}};

static DenseMap<const void *, std::unique_ptr<Handle>> Handles;

// These describe the call that this thread is making.
static thread_local const Library *CalledLibrary;
static thread_local const Setting *CalledSetting;
static thread_local const char *CalledName;

static int statusFor(bool Valid) {
  return Valid ? 0 : CalledLibrary->NotInitialized;
}

static Handle *findHandle(const void *Key) {
  const auto Entry = Handles.find(Key);
  return Entry == Handles.end() ? nullptr : Entry->second.get();
}

static int create(void **NewHandle) {
  if (!NewHandle || checkContext() != cudaSuccess)
    return statusFor(false);
  const auto Lock = lockRuntime();
  auto Created = std::make_unique<Handle>();
  *NewHandle = Created.get();
  Handles[*NewHandle] = std::move(Created);
  return 0;
}

static int destroy(const void *Key) {
  const auto Lock = lockRuntime();
  return statusFor(Handles.erase(Key));
}

static int set(const void *Key, uint64_t Value) {
  const auto Lock = lockRuntime();
  Handle *Values = findHandle(Key);
  if (Values)
    (*Values)[CalledSetting] = Value;
  return statusFor(Values);
}

static int get(const void *Key, void *Result) {
  const auto Lock = lockRuntime();
  const Handle *Values = findHandle(Key);
  if (!Values || !Result)
    return statusFor(false);
  const uint64_t Value =
      Values->lookup_or(CalledSetting, CalledSetting->Default);
  std::memcpy(Result, &Value, CalledSetting->Bytes);
  return 0;
}

/// Returns the function that destroys a handle, or sets or gets a setting.
/// Returns null for any other call.
static void *findSetupCall(StringRef Action) {
  if (Action == CalledLibrary->Destroy)
    return addressOf(destroy);
  Action.consume_back("_v2");
  const bool Sets = Action.consume_front("Set");
  if (!Sets && !Action.consume_front("Get"))
    return nullptr;
  CalledSetting = find_if(
      Settings, [&](const Setting &Entry) { return Entry.Name == Action; });
  if (CalledSetting == std::end(Settings))
    return nullptr;
  return Sets ? addressOf(set) : addressOf(get);
}

/// Returns cuRAND's own function of that name, and not the program's stub.
static void *findInCurand(const char *Name) {
  Dl_info Curand = {};
  return dladdr(dlsym(RTLD_DEFAULT, "curandCreateGeneratorHost"), &Curand)
             ? dlsym(dlopen(Curand.dli_fname, RTLD_LAZY | RTLD_NOLOAD), Name)
             : nullptr;
}

/// Passes a call to the real cuRAND if its generator runs on the host, which
/// needs no GPU. No cuRAND function has more integer or floating-point
/// parameters than this one, so the argument registers are passed on unchanged.
static int callCurand(void *Generator, void *A, void *B, void *C, void *D,
                      void *E, double X, double Y) {
  const bool IsOnDevice = [&] {
    const auto Lock = lockRuntime();
    return findHandle(Generator) != nullptr;
  }();
  void *Callee = IsOnDevice
                     ? findSetupCall(CalledName + CalledLibrary->Prefix.size())
                     : findInCurand(CalledName);
  if (Callee)
    return reinterpret_cast<decltype(&callCurand)>(Callee)(Generator, A, B, C,
                                                           D, E, X, Y);
  if (IsOnDevice)
    stopForLibraryCall(CalledName, __builtin_return_address(0));
  return statusFor(false);
}

void *findHandleCall(StringRef Name) {
  CalledName = Name.data();
  CalledLibrary = find_if(Libraries, [&](const Library &Entry) {
    return Name.starts_with(Entry.Prefix);
  });
  if (CalledLibrary == std::end(Libraries))
    return nullptr;
  const StringRef Action = Name.drop_front(CalledLibrary->Prefix.size());
  if (Action != CalledLibrary->Create)
    return CalledLibrary->Prefix == "curand" ? addressOf(callCurand)
                                             : findSetupCall(Action);
  // If Warpheat was built without the library's header, its other functions
  // have no stubs, so the real library would mistake this handle for one of its
  // own.
  return is_contained(split(LibraryCalls, '\n'),
                      (CalledLibrary->Prefix + CalledLibrary->Destroy).str())
             ? addressOf(create)
             : nullptr;
}

} // namespace warpheat::cpu
