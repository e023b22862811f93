// HIP finds a loaded module's variables only by name, and each file of
// relocatable code names its manifest differently. So the image is searched for
// those names. That also avoids a failing lookup in each module of HIP's
// libraries.

#include "runtime/hip/CodeObjects.h"

#include "abi/HipCalls.h"
#include "abi/Manifest.h"
#include "runtime/Backend.h"
#include "runtime/Hooks.h"
#include "runtime/Support.h"
#include "runtime/hip/LastError.h"

namespace warpheat::runtime {

static constexpr size_t PrefixLength = sizeof(abi::ModuleSymbolPrefix) - 1;
static constexpr size_t LongestName =
    PrefixLength + 1 + abi::ModuleSymbolDigits;

template <typename T> static uint64_t numberAt(const char *Bytes) {
  T Number;
  memcpy(&Number, Bytes, sizeof(T));
  return Number;
}

/// Returns the size of a code object or of a bundle of them, and zero for any
/// other kind of image.
static uint64_t sizeOf(const char *Image) {
  if (strncmp(Image, "\177ELF", 4) == 0)
    // The section headers come last.
    return numberAt<uint64_t>(Image + 40) +
           (numberAt<uint16_t>(Image + 58) * numberAt<uint16_t>(Image + 60));
  constexpr char Bundle[] = "__CLANG_OFFLOAD_BUNDLE__";
  if (strncmp(Image, Bundle, sizeof(Bundle) - 1) != 0)
    return 0;
  // A count comes first. Each entry then has an offset, a size, a name's
  // length, and the name.
  const char *Next = Image + sizeof(Bundle) - 1 + 8;
  uint64_t Size = 0;
  for (uint64_t Left = numberAt<uint64_t>(Next - 8); Left != 0; --Left) {
    const uint64_t End =
        numberAt<uint64_t>(Next) + numberAt<uint64_t>(Next + 8);
    Size = End > Size ? End : Size;
    Next += 24 + numberAt<uint64_t>(Next + 16);
  }
  return Size;
}

static void noteIfDefined(void *Module, const char *Name) {
  const bool HadError = backend::hasError();
  void *Address = nullptr;
  size_t Size = 0;
  if (hipModuleGetGlobal(&Address, &Size, Module, Name) == 0)
    noteLoaded(Module, Address);
  else if (!HadError)
    backend::clearError();
}

void findCountsInImage(void *Module, const void *Image) {
  const auto *Start = static_cast<const char *>(Image);
  const char *End = Start + sizeOf(Start);
  if (End == Start)
    return noteIfDefined(Module, abi::ModuleSymbolPrefix);
  for (const char *Next = Start; End - Next > ptrdiff_t{LongestName}; ++Next)
    if (*Next == '_' &&
        memcmp(Next, abi::ModuleSymbolPrefix, PrefixLength) == 0 &&
        (Next[PrefixLength] == '\0' || Next[LongestName] == '\0'))
      noteIfDefined(Module, Next);
}

void findCountsInFile(void *Module, const char *Path) {
  constexpr size_t ChunkBytes = 1 << 20;
  Buffer Image;
  size_t Size = 0;
  FILE *In = fopen(Path, "rb");
  while (In && Size == Image.size() && Image.grow(ChunkBytes))
    Size += fread(Image.at(Size), 1, ChunkBytes, In);
  if (In)
    (void)fclose(In);
  if (Size != 0 && sizeOf(Image.at()) <= Size)
    findCountsInImage(Module, Image.at());
  else
    noteIfDefined(Module, abi::ModuleSymbolPrefix);
}

} // namespace warpheat::runtime
