// Records what nvJitLink and the driver's own linker link.

#include "driver/Driver.h"
#include "driver/Files.h"
#include "driver/RunJob.h"
#include "driver/jit/Hooks.h"
#include "driver/jit/Objects.h"
#include "driver/jit/Records.h"

namespace warpheat::driver {
namespace {

struct WatchedLink {
  std::vector<std::string> Options;
  std::vector<std::string> Inputs;
  /// The type of each input, in the linker's own numbering.
  std::vector<int> Types;
};

using Links = WatchedObjects<WatchedLink>;

} // namespace

static int noteInput(int Status, void *Link, int Type, const auto &Read) {
  if (WatchedLink *Watched = Links::all().find(Link); Watched && Status == 0) {
    Watched->Inputs.push_back(Read());
    Watched->Types.push_back(Type);
    noteUse(Watched->Inputs.back());
  }
  return Status;
}

int createLink(const RealLibrary &Linker, void **Link, uint32_t NumOptions,
               const char **Options) {
  const int Status = Linker.call("nvJitLinkCreate", Link, NumOptions, Options);
  if (Status == 0 && recordsCallsFrom(Linker.Caller))
    Links::all().add(*Link, {.Options = {Options, Options + NumOptions}});
  return Status;
}

int addLinkData(const RealLibrary &Linker, void *Link, int Type,
                const char *Data, size_t Size, const char *Name) {
  return noteInput(
      Linker.call("nvJitLinkAddData", Link, Type, Data, Size, Name), Link, Type,
      [&] { return std::string(Data, Size); });
}

int addLinkFile(const RealLibrary &Linker, void *Link, int Type,
                const char *Path) {
  return noteInput(Linker.call("nvJitLinkAddFile", Link, Type, Path), Link,
                   Type, [&] { return contentsOf(Path); });
}

int destroyLink(const RealLibrary &Linker, void **Link) {
  if (Link)
    Links::all().remove(*Link);
  return Linker.call("nvJitLinkDestroy", Link);
}

/// With LTO, the PTX exists only inside the linker. A second link gives it.
static std::string linkToPtx(const RealLibrary &Linker,
                             const WatchedLink &Original) {
  std::vector<const char *> Options = pointersTo(Original.Options);
  Options.push_back("-ptx");
  void *Copy = nullptr;
  bool Works =
      Linker.call("nvJitLinkCreate", &Copy,
                  static_cast<uint32_t>(Options.size()), Options.data()) == 0;
  for (size_t Index = 0; Works && Index < Original.Inputs.size(); ++Index)
    Works = Linker.call("nvJitLinkAddData", Copy, Original.Types[Index],
                        Original.Inputs[Index].data(),
                        Original.Inputs[Index].size(), "input") == 0;
  std::string Ptx = Works && Linker.call("nvJitLinkComplete", Copy) == 0
                        ? Linker.output("nvJitLinkGetLinkedPtx", Copy)
                        : "";
  if (Copy)
    Linker.call("nvJitLinkDestroy", &Copy);
  return Ptx;
}

/// Equal machine code has equivalent PTX, so one record serves for tuning. But
/// the source's lines may have moved. A link of one input may return just that,
/// whose own record must stay.
static bool needsRecord(const std::string &Output, const WatchedLink &Link) {
  if (Link.Inputs.size() == 1 &&
      abi::recordNameOf(Link.Inputs[0]) == abi::recordNameOf(Output))
    return false;
  return mode() == abi::DriverMode::Cover || !hasRecord(Output);
}

int completeLink(const RealLibrary &Linker, void *Link) {
  const int Status = Linker.call("nvJitLinkComplete", Link);
  const WatchedLink *Watched = Links::all().find(Link);
  if (Status != 0 || !Watched)
    return Status;
  const auto Has = [&](const char *Option) {
    return std::ranges::count(Watched->Options, Option) != 0;
  };
  const std::string Output = Linker.output(
      Has("-ptx") ? "nvJitLinkGetLinkedPtx" : "nvJitLinkGetLinkedCubin", Link);
  if (!needsRecord(Output, *Watched))
    return Status;
  abi::CodeRecord Record = {.LinkInputs = Watched->Inputs};
  if (Has("-lto"))
    Record.Ptx = Has("-ptx") ? Output : linkToPtx(Linker, *Watched);
  writeRecord(Output, Record);
  return Status;
}

// NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage)
DRIVER_ENTRY cuLinkCreate_v2(unsigned Count, int *Options, void **Values,
                             void **Link) {
  const int Status = CALL_REAL(cuLinkCreate_v2, Count, Options, Values, Link);
  if (Status == 0 && recordsCallsFrom(__builtin_return_address(0)))
    Links::all().add(*Link, {});
  return Status;
}

DRIVER_ENTRY cuLinkAddData_v2(void *Link, int Type, char *Data, size_t Size,
                              const char *Name, unsigned Count, int *Options,
                              void **Values) {
  return noteInput(CALL_REAL(cuLinkAddData_v2, Link, Type, Data, Size, Name,
                             Count, Options, Values),
                   Link, Type, [&] { return std::string(Data, Size); });
}

DRIVER_ENTRY cuLinkAddFile_v2(void *Link, int Type, const char *Path,
                              unsigned Count, int *Options, void **Values) {
  return noteInput(
      CALL_REAL(cuLinkAddFile_v2, Link, Type, Path, Count, Options, Values),
      Link, Type, [&] { return contentsOf(Path); });
}

DRIVER_ENTRY cuLinkComplete(void *Link, char **Image, size_t *Size) {
  size_t OwnSize = 0;
  Size = Size ? Size : &OwnSize;
  const int Status = CALL_REAL(cuLinkComplete, Link, Image, Size);
  if (const WatchedLink *Watched = Links::all().find(Link);
      Watched && Status == 0 && Image)
    if (const std::string Output(*Image, *Size); needsRecord(Output, *Watched))
      writeRecord(Output, {.LinkInputs = Watched->Inputs});
  return Status;
}

DRIVER_ENTRY cuLinkDestroy(void *Link) {
  Links::all().remove(Link);
  return CALL_REAL(cuLinkDestroy, Link);
}
// NOLINTEND(readability-identifier-naming,misc-use-internal-linkage)

} // namespace warpheat::driver
