// Only modules that a program unloads itself are unregistered. A library that
// is loaded again registers again, and its new entries replace the old.

#include "cpu/cudart/Registry.h"

#include "cpu/cudart/Allocations.h"
#include "cpu/run/Stop.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Demangle/Demangle.h"

#include <deque>
#include <dlfcn.h>

using namespace llvm;
using namespace warpheat;
using namespace warpheat::cpu;

namespace {

/// One source file, or all the relocatable ones of an executable or library.
struct Unit {
  /// Empty for code that was built for a GPU.
  SmallVector<StringRef> Codes;
  /// Zero for HIP.
  unsigned ComputeCapability = 0;
  std::unique_ptr<Image> Loaded;
  /// Variables that are to point at managed memory.
  SmallVector<std::pair<StringRef, void *>> Managed;
  /// nvcc's __managed__ variables, each with the host's pointer to it.
  SmallVector<std::pair<StringRef, void **>> ManagedPointers;
  /// The kernels that were asked for by name. An entry's address is its stub.
  StringSet<> Named;
  bool IsRemoved = false;
};

struct Symbol {
  Unit *Home = nullptr;
  StringRef Name;
  bool IsCompiled = false;
};

} // namespace

static std::deque<Unit> Units;
static DenseMap<const void *, Symbol> Kernels, Variables;
static unsigned NewestCapability = 0;

static Unit &unitFor(const abi::CpuImage &Code) {
  if (!Code.Relocatable)
    return Units.emplace_back();
  static DenseMap<const void *, Unit *> ByLibrary;
  Dl_info Library = {};
  dladdr(&Code, &Library);
  Unit *&Linked = ByLibrary[Library.dli_fbase];
  if (!Linked || Linked->Loaded || any_of(Linked->Codes, [&](StringRef Old) {
        return Old.data() == Code.code();
      }))
    Linked = &Units.emplace_back();
  return *Linked;
}

void **__cudaRegisterFatBinary(const abi::FatbinWrapper *Wrapper) {
  const auto Held = lockRuntime();
  const abi::CpuImage &Code = *Wrapper->Image;
  if (Code.Magic != abi::CpuImageMagic)
    return reinterpret_cast<void **>(&Units.emplace_back());
  Unit &Home = unitFor(Code);
  Home.Codes.emplace_back(Code.code(), Code.CodeSize);
  Home.ComputeCapability = Code.ComputeCapability;
  NewestCapability = std::max(NewestCapability, Code.ComputeCapability);
  return reinterpret_cast<void **>(&Home);
}

void __cudaRegisterFunction(void **Handle, const void *Stub, const char *Name) {
  const auto Held = lockRuntime();
  Kernels[Stub] = {reinterpret_cast<Unit *>(Handle), Name};
}

void __cudaRegisterVar(void **Handle, const void *Shadow, const char *Name) {
  const auto Held = lockRuntime();
  Variables[Shadow] = {reinterpret_cast<Unit *>(Handle), Name};
}

void __cudaRegisterManagedVar(void **Handle, void **Pointer,
                              const char * /*Address*/, const char *Name) {
  const auto Held = lockRuntime();
  reinterpret_cast<Unit *>(Handle)->ManagedPointers.emplace_back(Name, Pointer);
}

char __cudaInitModule(void **Handle) {
  auto Connect = [&](Device &Current) {
    for (const auto &[Name, Pointer] :
         reinterpret_cast<Unit *>(Handle)->ManagedPointers) {
      *Pointer =
          findVariableOf(Current, static_cast<void *>(Handle), Name).data();
      Variables[*Pointer] = {reinterpret_cast<Unit *>(Handle), Name};
    }
    return cudaSuccess;
  };
  return onDevice(Connect) == cudaSuccess ? 1 : 0;
}

namespace warpheat::cpu {

static Image &imageOf(Unit &Home) {
  if (!Home.Loaded)
    Home.Loaded = std::make_unique<Image>(Home.Codes, hostMachine());
  return *Home.Loaded;
}

static Program &load(Device &On, const Symbol &Wanted) {
  Unit &Home = *Wanted.Home;
  if (Home.Codes.empty())
    stop(demangle(Wanted.Name) +
         " was compiled for a GPU, and other code for the CPU device; compile "
         "every GPU file through warpheat with WARPHEAT_DEVICE=cpu");
  std::unique_ptr<Program> &Loaded = On.Programs[&imageOf(Home)];
  if (!Loaded) {
    Loaded = std::make_unique<Program>(*Home.Loaded);
    for (const MutableArrayRef<char> Bytes : Loaded->variables())
      noteAllocation(
          {.Bytes = Bytes, .Kind = MemoryKind::Variable, .Device = On.Number});
    for (const auto &[Name, Address] : Home.Managed)
      if (const MutableArrayRef<char> Pointer = Loaded->findVariable(Name);
          Pointer.size() == sizeof(Address))
        std::memcpy(Pointer.data(), static_cast<const void *>(&Address),
                    sizeof(Address));
  }
  return *Loaded;
}

const Program::Kernel *findKernel(Device &On, const void *Stub) {
  const auto Found = Kernels.find(Stub);
  if (Found == Kernels.end())
    return nullptr;
  Symbol &Kernel = Found->second;
  // Exit handlers run after a stop, and some of LLVM's may have come first.
  if (isStopping() && !Kernel.IsCompiled)
    return nullptr;
  const Program::Kernel *Compiled = load(On, Kernel).findKernel(Kernel.Name);
  Kernel.IsCompiled = true;
  return Compiled;
}

MutableArrayRef<char> findVariable(Device &On, const void *Shadow) {
  const Symbol Found = Variables.lookup(Shadow);
  return Found.Home ? load(On, Found).findVariable(Found.Name)
                    : MutableArrayRef<char>();
}

bool isLoaded(const Device &On, const void *Shadow) {
  const Unit *Home = Variables.lookup(Shadow).Home;
  const auto Found = On.Programs.find(Home ? Home->Loaded.get() : nullptr);
  return Found != On.Programs.end() && Found->second;
}

void addManaged(void *Handle, StringRef Name, void *Address) {
  static_cast<Unit *>(Handle)->Managed.emplace_back(Name, Address);
}

/// The program may free what it gave.
static StringRef keep(StringRef Text) {
  static BumpPtrAllocator Memory;
  auto *Kept = static_cast<char *>(Memory.Allocate(Text.size(), Align(8)));
  copy(Text, Kept);
  return {Kept, Text.size()};
}

void *addModule(ArrayRef<StringRef> Codes, unsigned ComputeCapability) {
  Unit &Added = Units.emplace_back();
  append_range(Added.Codes, map_range(Codes, keep));
  Added.ComputeCapability = ComputeCapability;
  return &Added;
}

bool isModule(const void *Handle) {
  return any_of(Units, [&](const Unit &Each) {
    return &Each == Handle && !Each.IsRemoved;
  });
}

void removeModule(Device &On, void *Handle) {
  Unit &Home = *static_cast<Unit *>(Handle);
  Home.IsRemoved = true;
  for (const auto &Entry : Home.Named)
    Kernels.erase(&Entry);
  if (const auto Loaded = On.Programs.find(Home.Loaded.get());
      Loaded != On.Programs.end())
    for (const MutableArrayRef<char> Bytes : Loaded->second->variables())
      release(Bytes.data(), MemoryKind::Variable);
}

const void *stubFor(void *Handle, StringRef Name) {
  auto *Home = static_cast<Unit *>(Handle);
  const auto &Entry = *Home->Named.insert(Name).first;
  Kernels.try_emplace(&Entry, Symbol{Home, Entry.getKey()});
  return &Entry;
}

const void *addKernelOf(Device &On, void *Handle, StringRef Name) {
  if (!load(On, {static_cast<Unit *>(Handle), Name}).findKernel(Name))
    return nullptr;
  const void *Stub = stubFor(Handle, Name);
  Kernels[Stub].IsCompiled = true;
  return Stub;
}

MutableArrayRef<char> findVariableOf(Device &On, void *Handle, StringRef Name) {
  return load(On, {static_cast<Unit *>(Handle), Name}).findVariable(Name);
}

const Image *firstHipImage() {
  for (Unit &Each : Units)
    if (!Each.Codes.empty() && Each.ComputeCapability == 0 &&
        !imageOf(Each).architecture().empty())
      return &imageOf(Each);
  return nullptr;
}

const void *moduleOf(const void *Stub) { return Kernels.lookup(Stub).Home; }

const char *nameOf(const void *Stub) { return Kernels.at(Stub).Name.data(); }

bool isCompiled(const void *Stub) { return Kernels.at(Stub).IsCompiled; }

unsigned computeCapabilityOf(const void *Stub) {
  return Kernels.at(Stub).Home->ComputeCapability;
}

unsigned deviceComputeCapability() {
  return NewestCapability != 0 ? NewestCapability : 90;
}

} // namespace warpheat::cpu
