#include "launcher/intercept/Products.h"

#include "abi/GcovFolder.h"
#include "launcher/intercept/Paths.h"

#include <ctype.h>
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

namespace warpheat {
namespace {

struct Bytes {
  const char *Data;
  size_t Size;

  const char *find(const char *Text, const char *From) const {
    return static_cast<const char *>(
        memmem(From, Data + Size - From, Text, strlen(Text)));
  }
  bool has(const char *Text) const { return find(Text, Data) != nullptr; }
  bool startsWith(const char *Text) const {
    return Size >= strlen(Text) && memcmp(Data, Text, strlen(Text)) == 0;
  }
  /// Finds "hip" in hipMalloc, but not in relationshipId.
  bool hasCall(const char *Prefix) const {
    const size_t Length = strlen(Prefix);
    for (const char *At = find(Prefix, Data); At; At = find(Prefix, At + 1))
      if (At != Data && At + Length != Data + Size && !isalpha(At[-1]) &&
          isupper(At[Length]))
        return true;
    return false;
  }
};

} // namespace

static void addMarks(Product &Found, Bytes Names) {
  Found.HasHostCode |= Names.has("clang version") || Names.has("GCC: (");
  Found.UsesGcov |= Names.has("__gcov_init");
  Found.IsCovered |= Names.has("__llvm_covfun") ||
                     Names.has("__warpheat_dump") ||
                     Names.has(WARPHEAT_GCOV_FOLDER);
  Found.HoldsKernels |= Names.has("nv_fatbin") || Names.has("nv_relfatbin") ||
                        Names.has("hip_fatbin") ||
                        Names.has(".llvm.offloading");
  Found.UsesGpu |= Found.HoldsKernels || Names.hasCall("cuda") ||
                   Names.hasCall("hip") || Names.has("__tgt_") ||
                   Names.has("OFFLOAD_BUNDLE");
}

/// Reads only the names and the compilers' signatures, since make also looks at
/// libraries of a gigabyte.
static Product ofElf(Bytes File) {
  constexpr size_t MaxSignatureBytes = 4096;
  const auto &Header = *reinterpret_cast<const Elf64_Ehdr *>(File.Data);
  if (Header.e_machine == EM_CUDA || Header.e_machine == EM_AMDGPU)
    return {.What = Product::Object, .UsesGpu = true};
  Product Found = {Header.e_type == ET_REL ? Product::Object : Product::Linked};
  // With 65,280 sections or more, the header has no room for their number.
  if (Header.e_ident[EI_CLASS] != ELFCLASS64 || Header.e_shnum == 0 ||
      Header.e_shoff > File.Size ||
      Header.e_shnum > (File.Size - Header.e_shoff) / sizeof(Elf64_Shdr)) {
    addMarks(Found, File);
    return Found;
  }
  for (size_t I = 0; I < Header.e_shnum; ++I) {
    Elf64_Shdr Section;
    memcpy(&Section, File.Data + Header.e_shoff + (I * sizeof(Section)),
           sizeof(Section));
    if ((Section.sh_type == SHT_STRTAB ||
         (Section.sh_flags == (SHF_MERGE | SHF_STRINGS) &&
          Section.sh_size <= MaxSignatureBytes)) &&
        Section.sh_offset <= File.Size &&
        Section.sh_size <= File.Size - Section.sh_offset)
      addMarks(Found, {File.Data + Section.sh_offset, Section.sh_size});
  }
  return Found;
}

static Product ofBytes(Bytes File) {
  if (File.startsWith(ELFMAG) && File.Size >= sizeof(Elf64_Ehdr))
    return ofElf(File);
  // These are Clang's bundles, plain and compressed, and a fat binary.
  if (File.startsWith("__CLANG_OFFLOAD_BUNDLE__") || File.startsWith("CCOB") ||
      File.startsWith("\x50\xed\x55\xba"))
    return {.What = Product::Object, .UsesGpu = true};
  const bool IsBitcode = File.startsWith("BC\xc0\xde");
  if (IsBitcode || File.startsWith("!<arch>\n") ||
      File.startsWith("!<thin>\n")) {
    Product Found = {.What = IsBitcode ? Product::Object : Product::Archive,
                     .HasHostCode = IsBitcode};
    addMarks(Found, File);
    return Found;
  }
  constexpr size_t HeadBytes = 1024;
  return {memchr(File.Data, 0, File.Size < HeadBytes ? File.Size : HeadBytes)
              ? Product::OtherData
              : Product::Text};
}

/// Returns what \p Read makes of the file, or else a default value.
template <typename Result>
static Result readMapped(const char *Path, Result (*Read)(Bytes)) {
  const int File = open(Path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (File < 0)
    return {};
  const auto Size = static_cast<size_t>(lseek(File, 0, SEEK_END));
  void *Data = mmap(nullptr, Size, PROT_READ, MAP_PRIVATE, File, 0);
  close(File);
  if (Data == MAP_FAILED)
    return {};
  const Result Found = Read({static_cast<const char *>(Data), Size});
  munmap(Data, Size);
  return Found;
}

bool isGpuSource(const char *Path) {
  // CMake would configure again if the source of its own probe changed.
  if (matches("CMake*Compiler*", basename(Path)))
    return false;
  return matches("*.@(cu|hip)", Path) ||
         (matches("*.@(c|cc|cpp|cxx|C)", Path) &&
          readMapped<bool>(Path, [](Bytes File) {
            return File.has("__global__") || File.has("__device__") ||
                   File.has("omp target") || File.has("declare target");
          }));
}

Product Product::at(const char *Path) {
  // Libtool shows make only a note, which stands for the object.
  if (matches("*.lo", Path)) {
    const char *Name = basename(Path);
    const int Stem = static_cast<int>(strlen(Name) - strlen(".lo"));
    const int Folder = static_cast<int>(Name - Path);
    Product Found = at(PathText("%.*s%.*s.o", Folder, Path, Stem, Name));
    if (!Found.isCompiled())
      Found = at(PathText("%.*s.libs/%.*s.o", Folder, Path, Stem, Name));
    // If both are missing, `cover` has removed them.
    return Found.isCompiled() ? Found : Product{Object, /*UsesGpu=*/true};
  }
  return readMapped(Path, ofBytes);
}

} // namespace warpheat
