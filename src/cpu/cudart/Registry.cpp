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

/// The code of one source file, or of all the relocatable files of an
/// executable or library.
struct Unit {
  /// The PTX or bitcode, which is empty if the unit was built for a GPU.
  SmallVector<StringRef> Codes;
  /// This is zero for HIP.
  unsigned ComputeCapability = 0;
  std::unique_ptr<Image> Loaded;
  /// The device variables that point to managed memory, each with its address.
  SmallVector<std::pair<StringRef, void *>> Managed;
  /// nvcc's __managed__ variables, each with the host's pointer to it.
  SmallVector<std::pair<StringRef, void **>> ManagedPointers;
  /// The kernels that were looked up by name. An entry's address is its stub.
  StringSet<> NamedKernels;
  bool IsRemoved = false;
};

struct Symbol {
  Unit *Owner = nullptr;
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
  const auto Lock = lockRuntime();
  const abi::CpuImage &Code = *Wrapper->Image;
  if (Code.Magic != abi::CpuImageMagic)
    return reinterpret_cast<void **>(&Units.emplace_back());
  Unit &Owner = unitFor(Code);
  Owner.Codes.emplace_back(Code.code(), Code.CodeSize);
  Owner.ComputeCapability = Code.ComputeCapability;
  NewestCapability = std::max(NewestCapability, Code.ComputeCapability);
  return reinterpret_cast<void **>(&Owner);
}

void __cudaRegisterFunction(void **Handle, const void *Stub, const char *Name) {
  const auto Lock = lockRuntime();
  Kernels[Stub] = {reinterpret_cast<Unit *>(Handle), Name};
}

void __cudaRegisterVar(void **Handle, const void *Shadow, const char *Name) {
  const auto Lock = lockRuntime();
  Variables[Shadow] = {reinterpret_cast<Unit *>(Handle), Name};
}

void __cudaRegisterManagedVar(void **Handle, void **Pointer,
                              const char * /*Address*/, const char *Name) {
  const auto Lock = lockRuntime();
  reinterpret_cast<Unit *>(Handle)->ManagedPointers.emplace_back(Name, Pointer);
}

char __cudaInitModule(void **Handle) {
  auto SetPointers = [&](Device &Current) {
    for (const auto &[Name, Pointer] :
         reinterpret_cast<Unit *>(Handle)->ManagedPointers) {
      *Pointer =
          findVariableOf(Current, static_cast<void *>(Handle), Name).data();
      Variables[*Pointer] = {reinterpret_cast<Unit *>(Handle), Name};
    }
    return cudaSuccess;
  };
  return onDevice(SetPointers) == cudaSuccess ? 1 : 0;
}

namespace warpheat::cpu {

static Image &imageOf(Unit &Owner) {
  if (!Owner.Loaded)
    Owner.Loaded = std::make_unique<Image>(Owner.Codes, hostMachine());
  return *Owner.Loaded;
}

static Program &load(Device &Dev, const Symbol &Requested) {
  Unit &Owner = *Requested.Owner;
  if (Owner.Codes.empty())
    stop(demangle(Requested.Name) +
         " was compiled for a GPU, but other code was compiled for the CPU "
         "device; compile every GPU file through warpheat with "
         "WARPHEAT_DEVICE=cpu");
  std::unique_ptr<Program> &Loaded = Dev.Programs[&imageOf(Owner)];
  if (!Loaded) {
    Loaded = std::make_unique<Program>(*Owner.Loaded);
    for (const MutableArrayRef<char> Bytes : Loaded->variables())
      noteAllocation({.Bytes = Bytes,
                      .Kind = MemoryKind::Variable,
                      .Device = Dev.Ordinal});
    for (const auto &[Name, Address] : Owner.Managed)
      if (const MutableArrayRef<char> Pointer = Loaded->findVariable(Name);
          Pointer.size() == sizeof(Address))
        std::memcpy(Pointer.data(), static_cast<const void *>(&Address),
                    sizeof(Address));
  }
  return *Loaded;
}

const Program::Kernel *findKernel(Device &Dev, const void *Stub) {
  const auto Entry = Kernels.find(Stub);
  if (Entry == Kernels.end())
    return nullptr;
  Symbol &Kernel = Entry->second;
  // Exit handlers may launch kernels after a stop. LLVM's own exit handlers may
  // already have run, so nothing more can be compiled.
  if (isStopping() && !Kernel.IsCompiled)
    return nullptr;
  const Program::Kernel *Compiled = load(Dev, Kernel).findKernel(Kernel.Name);
  Kernel.IsCompiled = true;
  return Compiled;
}

MutableArrayRef<char> findVariable(Device &Dev, const void *Shadow) {
  const Symbol Variable = Variables.lookup(Shadow);
  return Variable.Owner ? load(Dev, Variable).findVariable(Variable.Name)
                        : MutableArrayRef<char>();
}

bool isLoaded(const Device &Dev, const void *Shadow) {
  const Unit *Owner = Variables.lookup(Shadow).Owner;
  const auto Entry = Dev.Programs.find(Owner ? Owner->Loaded.get() : nullptr);
  return Entry != Dev.Programs.end() && Entry->second;
}

void addManaged(void *Handle, StringRef Name, void *Address) {
  static_cast<Unit *>(Handle)->Managed.emplace_back(Name, Address);
}

/// Returns a permanent copy of \p Text, since the program may free the
/// original.
static StringRef saveCopy(StringRef Text) {
  static BumpPtrAllocator Memory;
  auto *Saved = static_cast<char *>(Memory.Allocate(Text.size(), Align(8)));
  copy(Text, Saved);
  return {Saved, Text.size()};
}

void *addModule(ArrayRef<StringRef> Codes, unsigned ComputeCapability) {
  Unit &Added = Units.emplace_back();
  append_range(Added.Codes, map_range(Codes, saveCopy));
  Added.ComputeCapability = ComputeCapability;
  return &Added;
}

bool isModule(const void *Handle) {
  return any_of(Units, [&](const Unit &Module) {
    return &Module == Handle && !Module.IsRemoved;
  });
}

void removeModule(Device &Dev, void *Handle) {
  Unit &Owner = *static_cast<Unit *>(Handle);
  Owner.IsRemoved = true;
  for (const auto &Entry : Owner.NamedKernels)
    Kernels.erase(&Entry);
  if (const auto Loaded = Dev.Programs.find(Owner.Loaded.get());
      Loaded != Dev.Programs.end())
    for (const MutableArrayRef<char> Bytes : Loaded->second->variables())
      release(Bytes.data(), MemoryKind::Variable);
}

const void *stubFor(void *Handle, StringRef Name) {
  auto *Owner = static_cast<Unit *>(Handle);
  const auto &Entry = *Owner->NamedKernels.insert(Name).first;
  Kernels.try_emplace(&Entry, Symbol{Owner, Entry.getKey()});
  return &Entry;
}

const void *addKernelOf(Device &Dev, void *Handle, StringRef Name) {
  if (!load(Dev, {static_cast<Unit *>(Handle), Name}).findKernel(Name))
    return nullptr;
  const void *Stub = stubFor(Handle, Name);
  Kernels[Stub].IsCompiled = true;
  return Stub;
}

MutableArrayRef<char> findVariableOf(Device &Dev, void *Handle,
                                     StringRef Name) {
  return load(Dev, {static_cast<Unit *>(Handle), Name}).findVariable(Name);
}

const Image *firstHipImage() {
  for (Unit &Module : Units)
    if (!Module.Codes.empty() && Module.ComputeCapability == 0 &&
        !imageOf(Module).architecture().empty())
      return &imageOf(Module);
  return nullptr;
}

const void *moduleOf(const void *Stub) { return Kernels.lookup(Stub).Owner; }

const char *nameOf(const void *Stub) { return Kernels.at(Stub).Name.data(); }

bool isCompiled(const void *Stub) { return Kernels.at(Stub).IsCompiled; }

unsigned computeCapabilityOf(const void *Stub) {
  return Kernels.at(Stub).Owner->ComputeCapability;
}

unsigned deviceComputeCapability() {
  return NewestCapability != 0 ? NewestCapability : 90;
}

} // namespace warpheat::cpu
