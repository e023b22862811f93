// A HIP library, for Linux and Windows, that loads real code objects and cannot
// run them. A launch adds its threads to each slot of its module's tables, and
// a variant takes half the time. It is as strict as HIP: every call replaces
// the last error, an unknown kernel aborts, and memory outside a variable that
// was asked for cannot be reached.
//
// A kernel also adds its second argument to where its first points, unless that
// is null. The variant that STAND_IN_WRONG names adds nothing, and is the
// fastest. Fewer blocks of a variant fit on a device than of a generic kernel.
//
// With STAND_IN_SPINS, a kernel never ends.
// STAND_IN_GPUS names the devices, such as "gfx90a gfx1100".

#include "abi/HipApi.h"
#include "abi/Manifest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

using namespace warpheat::abi;

namespace {

struct Dim3 {
  unsigned X, Y, Z;
};

struct Symbol {
  uint32_t Name;
  uint32_t Kinds;
  uint64_t Offset;
  uint64_t Size;
};

/// A code object, laid out in memory.
struct Loaded {
  char *Base;
  size_t Size;
  const Symbol *Symbols;
  size_t NumSymbols;
  const char *Names;
};

constexpr int MostDevices = 4;

struct Module {
  const char *Bundle;
  Loaded On[MostDevices];
};

/// A kernel or a variable. If Home is null, it is a range of accessible memory.
struct Entry {
  Entry *Next;
  const void *Handle;
  Module *Home;
  const char *Name;
  size_t Size;
};

struct Event {
  float Time;
  void *Stream;
};

} // namespace

static Entry *Entries;
static int Current;
static int LastError;
static float Clock;
static void *DestroyedStream;
static bool Captures;

template <typename T> static T at(const char *Bytes, size_t Offset) {
  T Value;
  memcpy(static_cast<void *>(&Value), Bytes + Offset, sizeof(T));
  return Value;
}

static void require(bool Holds, const char *What) {
  if (Holds)
    return;
  (void)fprintf(stderr, "stand-in: %s\n", What);
  _Exit(99);
}

static const char *architecture(int Device) {
  static char Names[MostDevices][16];
  const char *Listed = getenv("STAND_IN_GPUS");
  // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion)
  (void)sscanf(Listed ? Listed : "gfx90a", "%15s %15s %15s", Names[0], Names[1],
               Names[2]);
  return Device >= 0 && Device < MostDevices && *Names[Device] ? Names[Device]
                                                               : nullptr;
}

static Entry *add(const void *Handle, Module *Home, const char *Name,
                  size_t Size = 0) {
  auto *Added = static_cast<Entry *>(malloc(sizeof(Entry)));
  *Added = {Entries, Handle, Home, Name, Size};
  return Entries = Added;
}

static const Entry &find(const void *Handle) {
  const Entry *Found = Entries;
  while (Found && (!Found->Home || Found->Handle != Handle))
    Found = Found->Next;
  require(Found, "an unknown handle");
  return *Found;
}

static void requireReachable(const void *Address, size_t Size) {
  const auto *Start = static_cast<const char *>(Address);
  bool Found = Size == 0;
  for (const Entry *Each = Entries; Each; Each = Each->Next)
    Found |=
        Each->Size != 0 && Start >= Each->Handle &&
        Start + Size <= static_cast<const char *>(Each->Handle) + Each->Size;
  require(Found, "memory that HIP would take for the host's");
}

static void layOut(const char *Elf, Loaded &Into) {
  enum : uint8_t { NoBits = 8, Relocations = 4, Dynamic = 11, Relative = 13 };
  const char *First = Elf + at<uint64_t>(Elf, 40);
  const char *End = First + (size_t{64} * at<uint16_t>(Elf, 60));
  auto Address = [](const char *Section) { return at<uint64_t>(Section, 16); };
  auto Size = [](const char *Section) { return at<uint64_t>(Section, 32); };
  for (const char *Each = First; Each != End; Each += 64)
    Into.Size =
        __builtin_elementwise_max(Into.Size, Address(Each) + Size(Each));
  Into.Base = static_cast<char *>(calloc(Into.Size + 1, 1));
  for (const char *Each = First; Each != End; Each += 64) {
    if (Address(Each) != 0 && at<uint32_t>(Each, 4) != NoBits)
      memcpy(Into.Base + Address(Each), Elf + at<uint64_t>(Each, 24),
             Size(Each));
    if (at<uint32_t>(Each, 4) != Dynamic)
      continue;
    Into.Symbols = reinterpret_cast<Symbol *>(Into.Base + Address(Each));
    Into.NumSymbols = Size(Each) / sizeof(Symbol);
    Into.Names =
        Into.Base + Address(First + (size_t{64} * at<uint32_t>(Each, 40)));
  }
  for (const char *Each = First; Each != End; Each += 64) {
    const char *Next = Into.Base + Address(Each);
    for (size_t Left = at<uint32_t>(Each, 4) == Relocations ? Size(Each) : 0;
         Left != 0; Left -= 24, Next += 24) {
      require(at<uint32_t>(Next, 8) == Relative, "an unknown relocation");
      const char *Target = Into.Base + at<uint64_t>(Next, 16);
      memcpy(Into.Base + at<uint64_t>(Next, 0), static_cast<void *>(&Target),
             8);
    }
  }
}

/// Returns the module's code for the device, or null if it has none.
static const Loaded *load(Module &Home, int Device) {
  const char *Next = Home.Bundle + 32;
  const char *Wanted = architecture(Device);
  for (auto Left = at<uint64_t>(Home.Bundle, 24);
       Left != 0 && !Home.On[Device].Base; --Left) {
    const char *Entry = Next;
    Next += 24 + at<uint64_t>(Entry, 16);
    if (memcmp(Next - strlen(Wanted), Wanted, strlen(Wanted)) != 0)
      continue;
    (void)printf("loaded on device %d\n", Device);
    layOut(Home.Bundle + at<uint64_t>(Entry, 0), Home.On[Device]);
  }
  return Home.On[Device].Base ? &Home.On[Device] : nullptr;
}

static const Symbol *lookUp(const Loaded &Code, const char *Name) {
  for (size_t I = 0; I < Code.NumSymbols; ++I)
    if (strcmp(Code.Names + Code.Symbols[I].Name, Name) == 0)
      return Code.Symbols + I;
  return nullptr;
}

/// Reads the limit from the ELF notes, where it precedes the kernel's name.
static int largestBlock(const Loaded &Code, const char *Kernel) {
  require(lookUp(Code, Kernel), "a registered kernel is missing");
  constexpr char Key[] = ".max_flat_workgroup_size";
  for (const char *Next = Code.Base;; ++Next) {
    if (memcmp(Next, Key, sizeof(Key) - 1) != 0)
      continue;
    const auto *Value =
        reinterpret_cast<const uint8_t *>(Next) + sizeof(Key) - 1;
    const int Extra = Value[0] < 0x80 ? 0 : Value[0] - 0xcb;
    const uint8_t *Name = Value + Extra + sizeof("\xa5.name");
    const size_t Length = *Name == 0xd9 ? *++Name : *Name & 31;
    if (Length == strlen(Kernel) && memcmp(Name + 1, Kernel, Length) == 0)
      return (Extra == 2 ? Value[1] << 8 : 0) + Value[Extra];
  }
}

/// A stream is its device's number, plus a multiple of 10.
static int deviceOf(void *Stream) {
  const auto Number = static_cast<int>(reinterpret_cast<uintptr_t>(Stream));
  return Number < 10 ? Current : Number % 10;
}

static bool isVariant(const Entry &Kernel) {
  return strstr(Kernel.Name, "__warpheat_");
}

static void run(const Entry &Kernel, void **Arguments) {
  // A variant's handle is its record, which starts with its name.
  const char *Wrong = getenv("STAND_IN_WRONG");
  if (Wrong && isVariant(Kernel) &&
      strcmp(*static_cast<const char *const *>(Kernel.Handle), Wrong) == 0) {
    Clock += 0.125F;
    return;
  }
  if (int *Out = Arguments ? *static_cast<int **>(Arguments[0]) : nullptr)
    *Out += *static_cast<int *>(Arguments[1]);
  Clock += isVariant(Kernel) ? 0.5F : 1.0F;
}

static int launch(const void *Kernel, Dim3 Grid, Dim3 Block, void *Stream,
                  void **Arguments = nullptr) {
  const Entry &Known = find(Kernel);
  const Loaded *Code = load(*Known.Home, deviceOf(Stream));
  if (!Code)
    return LastError = hip::NoBinaryForGpu;
  if (Block.X == 0 ||
      static_cast<int>(Block.X) > largestBlock(*Code, Known.Name))
    return LastError = 9;
  for (size_t I = 0; I < Code->NumSymbols; ++I) {
    const Symbol &Each = Code->Symbols[I];
    const auto *Counted = strstr(Code->Names + Each.Name, ModuleSymbolPrefix)
                              ? at<const Manifest *>(Code->Base, Each.Offset)
                              : nullptr;
    for (size_t Slot = 0; Counted && Slot < Counted->SlotsPerShard; ++Slot)
      static_cast<uint64_t *>(Counted->Table)[Slot] +=
          uint64_t{Grid.X} * Block.X;
  }
  run(Known, Arguments);
  return LastError = 0;
}

static int getVariable(void **Address, Module &Home, const char *Name) {
  const Loaded *Code = load(Home, Current);
  const Symbol *Found = Code ? lookUp(*Code, Name) : nullptr;
  if (!Found)
    return LastError = Code ? hip::NotFound : hip::InvalidKernelFile;
  add(*Address = Code->Base + Found->Offset, nullptr, "", Found->Size);
  return LastError = 0;
}

template <typename T, typename Value> static int give(T *To, Value Given) {
  *To = Given;
  return LastError = 0;
}

static Module *newModule(const void *Bundle) {
  auto *Made = static_cast<Module *>(calloc(1, sizeof(Module)));
  Made->Bundle = static_cast<const char *>(Bundle);
  return Made;
}

// Arguments that are not needed are left off.
// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier,misc-use-internal-linkage)
extern "C" {
Module *__hipRegisterFatBinary(const void *const *Wrapper) {
  return newModule(Wrapper[1]);
}
void __hipRegisterFunction(Module *Home, const void *Handle, const char *Name) {
  add(Handle, Home, Name);
}
void __hipRegisterVar(Module *Home, const void *Handle, const char *Name) {
  add(Handle, Home, Name);
}
void __hipUnregisterFatBinary(Module *Home) {
  for (Entry *Each = Entries; Each; Each = Each->Next)
    Each->Home = Each->Home == Home ? nullptr : Each->Home;
}

static Dim3 PushedGrid, PushedBlock;
static void *PushedStream;
int __hipPushCallConfiguration(Dim3 Grid, Dim3 Block, size_t /*Shared*/,
                               void *Stream) {
  PushedGrid = Grid;
  PushedBlock = Block;
  return give(&PushedStream, Stream);
}
int __hipPopCallConfiguration(Dim3 *Grid, Dim3 *Block, size_t *Shared,
                              void **Stream) {
  return give(Grid, PushedGrid) + give(Block, PushedBlock) + give(Shared, 0) +
         give(Stream, PushedStream);
}
int hipLaunchKernel(const void *Kernel, Dim3 Grid, Dim3 Block, void **Arguments,
                    size_t /*Shared*/, void *Stream) {
  return launch(Kernel, Grid, Block, Stream, Arguments);
}
int hipLaunchKernel_spt(const void *Kernel, Dim3 Grid, Dim3 Block) {
  return launch(Kernel, Grid, Block, nullptr);
}
int hipExtLaunchKernel(const void *Kernel, Dim3 Grid, Dim3 Block,
                       void **Arguments, size_t /*Shared*/, void *Stream,
                       Event *Start, Event *End) {
  *Start = {Clock, Stream};
  launch(Kernel, Grid, Block, Stream, Arguments);
  *End = {Clock, Stream};
  return LastError;
}
int hipOccupancyMaxActiveBlocksPerMultiprocessor(int *Blocks,
                                                 const void *Kernel) {
  return give(Blocks, isVariant(find(Kernel)) ? 3 : 4);
}
int hipFuncGetAttributes(hip::FunctionAttributes *Of, const void *Kernel) {
  const Entry &Known = find(Kernel);
  const Loaded *Code = load(*Known.Home, Current);
  return Code ? give(&Of->MaxThreadsPerBlock, largestBlock(*Code, Known.Name))
              : LastError = hip::NoBinaryForGpu;
}
const char *hipKernelNameRefByPtr(const void *Kernel) {
  return find(Kernel).Name;
}

int hipModuleLoadData(Module **Made, const void *Image) {
  return load(*(*Made = newModule(Image)), Current)
             ? LastError = 0
             : LastError = hip::NoBinaryForGpu;
}
int hipModuleLoadDataEx(Module **Made, const void *Image) {
  return hipModuleLoadData(Made, Image);
}
int hipModuleLoad(Module **Made, const char *Path) {
  static char Image[1 << 22];
  FILE *In = fopen(Path, "rb");
  require(In && fread(Image, 1, sizeof(Image), In) != 0 && fclose(In) == 0,
          Path);
  return hipModuleLoadData(Made, Image);
}
int hipModuleUnload(Module *Home) {
  for (Loaded &Code : Home->On)
    if (Code.Base)
      memset(Code.Base, 0xff, Code.Size);
  return LastError = 0;
}
int hipModuleGetGlobal(void **Address, size_t * /*Size*/, Module *Home,
                       const char *Name) {
  return getVariable(Address, *Home, Name);
}
int hipModuleGetFunction(const void **Kernel, Module *Home, const char *Name) {
  return give(Kernel, add(Name, Home, Name)->Handle);
}
int hipModuleLaunchKernel(const void *Kernel, unsigned Blocks, unsigned /*Y*/,
                          unsigned /*Z*/, unsigned Threads) {
  return launch(Kernel, {Blocks, 1, 1}, {Threads, 1, 1}, nullptr);
}

int hipGetSymbolAddress(void **Address, const void *Handle) {
  const int Result =
      getVariable(Address, *find(Handle).Home, find(Handle).Name);
  require(Result != hip::NotFound, "a registered variable is missing");
  return Result;
}
int hipMemcpyAsync(void *To, const void *From, size_t Size, int Direction) {
  constexpr int FromDevice = 2;
  if (Direction == FromDevice)
    requireReachable(From, Size);
  memcpy(To, From, Size);
  return LastError = 0;
}
int hipMemsetAsync(void *To, int Byte, size_t Size) {
  requireReachable(To, Size);
  memset(To, Byte, Size);
  return LastError = 0;
}
int hipMalloc(void **Start, size_t Size) {
  add(*Start = calloc(Size, 1), nullptr, "allocated", Size);
  return LastError = 0;
}
int hipMemGetAddressRange(const void **Start, size_t *Size,
                          const void *Address) {
  for (const Entry *Each = Entries; Each; Each = Each->Next)
    if (Each->Handle == Address && strcmp(Each->Name, "allocated") == 0)
      return give(Start, Address) + give(Size, Each->Size);
  return LastError = hip::NotFound;
}
int hipMemGetAccess() { return LastError = 1; }
int hipPointerGetAttributes() { return LastError = 1; }

int hipGetDeviceCount(int *Count) { return give(Count, 1); }
int hipGetDeviceProperties(hip::Properties *Of, int Device) {
  (void)snprintf(Of->Name, sizeof(Of->Name), "a stand-in");
  (void)snprintf(Of->Architecture, sizeof(Of->Architecture), "%s:xnack-",
                 architecture(Device));
  return LastError = 0;
}
int hipDeviceGetPCIBusId() { return LastError = 0; }
int hipGetDevice(int *Device) { return give(Device, Current); }
int hipSetDevice(int Device) { return give(&Current, Device); }
int hipGetStreamDeviceId(void *Stream) { return deviceOf(Stream); }
int hipDeviceReset() { return LastError = 0; }
int hipDeviceSynchronize() {
  require(!Captures, "a wait during a capture");
  require(!getenv("STAND_IN_SPINS"), "a wait that would never end");
  return LastError = 0;
}
int hipStreamQuery() {
  return LastError = getenv("STAND_IN_SPINS") ? hip::NotReady : 0;
}
int hipStreamSynchronize() { return LastError = 0; }
int hipStreamDestroy(void *Stream) { return give(&DestroyedStream, Stream); }
int hipStreamBeginCapture() { return give(&Captures, true); }
int hipStreamEndCapture() { return give(&Captures, false); }
int hipStreamGetCaptureInfo() { return LastError = 0; }
int hipThreadExchangeStreamCaptureMode() { return LastError = 0; }
int hipPeekAtLastError() { return LastError; }
int hipGetLastError() {
  const int Last = LastError;
  LastError = 0;
  return Last;
}
const char *hipGetErrorString() { return "an error"; }

int hipEventCreate(void **Made) { return give(Made, malloc(sizeof(Event))); }
int hipEventDestroy(void *Made) {
  free(Made);
  return LastError = 0;
}
int hipEventQuery(const Event *Asked) {
  require(!Asked->Stream || Asked->Stream != DestroyedStream,
          "an event whose stream was destroyed");
  require(!Captures, "a question about an event during a capture");
  return LastError = 0;
}
int hipEventSynchronize(const Event *Asked) { return hipEventQuery(Asked); }
int hipEventElapsedTime(float *Elapsed, const Event *Start, const Event *End) {
  return give(Elapsed, End->Time - Start->Time);
}
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier,misc-use-internal-linkage)
