#include "build/intercept/Products.h"

#include "abi/GcovFolder.h"
#include "abi/HostHooks.h"
#include "abi/Manifest.h"
#include "build/intercept/Paths.h"

#include <ar.h>
#include <ctype.h>
#include <elf.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

namespace warpheat {
namespace {

struct Bytes {
  const char *Data;
  size_t Size;

  bool has(const char *Text) const {
    return memmem(Data, Size, Text, strlen(Text)) != nullptr;
  }
  bool startsWith(const char *Text) const {
    return Size >= strlen(Text) && memcmp(Data, Text, strlen(Text)) == 0;
  }
  /// Returns a part of the bytes, or none if that part lies outside them.
  Bytes part(size_t Offset, size_t Count) const {
    return Offset <= Size && Count <= Size - Offset
               ? Bytes{Data + Offset, Count}
               : Bytes{Data, 0};
  }
  /// Returns the record at \p Offset, or zeros if it lies outside the bytes.
  template <typename T> T read(size_t Offset) const {
    T Record = {};
    const Bytes Source = part(Offset, sizeof(T));
    memcpy(&Record, Source.Data, Source.Size);
    return Record;
  }
  /// Returns the string at \p Offset of a string table.
  Bytes stringAt(size_t Offset) const {
    return part(Offset,
                Offset < Size ? strnlen(Data + Offset, Size - Offset) : 0);
  }
};

} // namespace

static bool startsWithGpuCall(Bytes Text) {
  return (Text.startsWith("cuda") && isupper(Text.read<unsigned char>(4))) ||
         (Text.startsWith("hip") && isupper(Text.read<unsigned char>(3))) ||
         Text.startsWith("__tgt_");
}

/// Returns true for a function of CUDA, HIP or OpenMP's offloading, such as
/// hipMalloc or __cudaRegisterVar, also under the name that the launcher gives
/// it.
static bool namesGpuCall(Bytes Name) {
  for (size_t Start = 0; Start < Name.Size; ++Start)
    if ((Start == 0 || Name.Data[Start - 1] == '_') &&
        startsWithGpuCall(Name.part(Start, Name.Size - Start)))
      return true;
  return false;
}

static void addSymbol(Product &Info, Bytes Name) {
  // For the CPU device, nvcc's kernels are in no section of their own.
  Info.HoldsKernels |= Name.startsWith("__warpheat_image");
  Info.UsesGpu |= namesGpuCall(Name);
  Info.UsesGcov |= Name.startsWith("__gcov_init");
  Info.IsCovered |= Name.startsWith("__warpheat_dump") ||
                    Name.startsWith(WARPHEAT_GCOV_FOLDER);
}

static void addSection(Product &Info, Bytes Name) {
  Info.IsCovered |= Name.has("__llvm_covfun");
  Info.HasDeviceMappings |= Name.has(abi::MappingSection);
  Info.HoldsKernels |= Name.has("nv_fatbin") || Name.has("nv_relfatbin") ||
                       Name.has("hip_fatbin") || Name.has(".llvm.offloading");
  Info.UsesGpu |= Info.HoldsKernels || Name.has("OFFLOAD_BUNDLE");
}

static bool namesCompiler(Bytes Text) {
  return Text.has("clang version") || Text.has("GCC: (");
}

/// Each object with counters has this note, which outlasts `strip`.
static bool hasNoteOfCounters(Bytes Notes) {
  const abi::RuntimeNote Sought = {.Kind = abi::RuntimeKind::Signals};
  return memmem(Notes.Data, Notes.Size, &Sought,
                offsetof(abi::RuntimeNote, Offset)) != nullptr;
}

/// Adds what a file shows whose symbols this library cannot list, such as
/// bitcode, which only LLVM can read. Any part of the file may then match.
static void addUnparsed(Product &Info, Bytes File) {
  addSection(Info, File);
  for (size_t Offset = 0; Offset < File.Size && !Info.UsesGpu; ++Offset)
    Info.UsesGpu = startsWithGpuCall(File.part(Offset, File.Size - Offset));
  Info.UsesGcov |= File.has("__gcov_init");
  Info.IsCovered |= File.has("__warpheat_dump");
}

/// Adds what an ELF file shows. It reads only the names and the compilers'
/// signatures, since make also looks at libraries of a gigabyte.
static void addElf(Product &Info, Bytes File) {
  const auto Header = File.read<Elf64_Ehdr>(0);
  if (Header.e_shoff == 0)
    return;
  auto SectionAt = [&](size_t Index) {
    return File.read<Elf64_Shdr>(Header.e_shoff + (Index * sizeof(Elf64_Shdr)));
  };
  auto ContentsOf = [&](const Elf64_Shdr &Section) {
    return File.part(Section.sh_offset, Section.sh_size);
  };
  // Numbers that are too large for the header are in the first section.
  const size_t Count = Header.e_shnum ? Header.e_shnum : SectionAt(0).sh_size;
  const Bytes SectionNames = ContentsOf(
      SectionAt(Header.e_shstrndx == SHN_XINDEX ? SectionAt(0).sh_link
                                                : Header.e_shstrndx));
  for (size_t I = 0; I < Count && I < File.Size / sizeof(Elf64_Shdr); ++I) {
    const Elf64_Shdr Section = SectionAt(I);
    const Bytes Name = SectionNames.stringAt(Section.sh_name);
    const Bytes Contents = ContentsOf(Section);
    addSection(Info, Name);
    if (Name.startsWith(".comment"))
      Info.HasHostCode |= namesCompiler(Contents);
    if (Section.sh_type == SHT_NOTE)
      Info.IsCovered |= hasNoteOfCounters(Contents);
    // GCC's link-time optimization keeps an object's real symbols here.
    if (Name.startsWith(".gnu.lto_.symtab"))
      for (size_t Offset = 0; Offset < Contents.Size;
           Offset += Contents.stringAt(Offset).Size + 1)
        addSymbol(Info, Contents.stringAt(Offset));
    if (Section.sh_type != SHT_SYMTAB && Section.sh_type != SHT_DYNSYM)
      continue;
    const Bytes SymbolNames = ContentsOf(SectionAt(Section.sh_link));
    for (size_t Offset = 0; Offset < Contents.Size; Offset += sizeof(Elf64_Sym))
      if (const auto Symbol = Contents.read<Elf64_Sym>(Offset);
          ELF64_ST_TYPE(Symbol.st_info) != STT_FILE)
        addSymbol(Info, SymbolNames.stringAt(Symbol.st_name));
  }
}

static bool isBitcode(Bytes File) { return File.startsWith("BC\xc0\xde"); }

static void addObject(Product &Info, Bytes File) {
  if (File.startsWith(ELFMAG) && File.read<char>(EI_CLASS) == ELFCLASS64)
    return addElf(Info, File);
  Info.HasHostCode |= isBitcode(File) || namesCompiler(File);
  addUnparsed(Info, File);
}

static void addArchive(Product &Info, Bytes File) {
  for (size_t Offset = SARMAG; Offset + sizeof(ar_hdr) <= File.Size;) {
    auto Header = File.read<ar_hdr>(Offset);
    // This ends the digits of the size.
    Header.ar_fmag[0] = '\0';
    const Bytes Member = File.part(Offset + sizeof(ar_hdr),
                                   strtoul(Header.ar_size, nullptr, 10));
    if (Member.startsWith(ELFMAG) || isBitcode(Member))
      addObject(Info, Member);
    Offset += sizeof(ar_hdr) + Member.Size + (Member.Size % 2);
  }
}

static Product classify(Bytes File) {
  if (File.startsWith(ELFMAG) && File.Size >= sizeof(Elf64_Ehdr)) {
    const auto Header = File.read<Elf64_Ehdr>(0);
    if (Header.e_machine == EM_CUDA || Header.e_machine == EM_AMDGPU)
      return {.Type = Product::Object, .UsesGpu = true};
    Product Info = {Header.e_type == ET_REL ? Product::Object
                                            : Product::Linked};
    addObject(Info, File);
    return Info;
  }
  // These are Clang's bundles, plain and compressed, and a fat binary.
  if (File.startsWith("__CLANG_OFFLOAD_BUNDLE__") || File.startsWith("CCOB") ||
      File.startsWith("\x50\xed\x55\xba"))
    return {.Type = Product::Object, .UsesGpu = true};
  if (isBitcode(File) || File.startsWith(ARMAG) ||
      File.startsWith("!<thin>\n")) {
    Product Info = {isBitcode(File) ? Product::Object : Product::Archive};
    // A thin archive has no members, but only an index of their symbols.
    (File.startsWith(ARMAG) ? addArchive : addObject)(Info, File);
    return Info;
  }
  constexpr size_t HeadBytes = 1024;
  return {memchr(File.Data, 0, File.Size < HeadBytes ? File.Size : HeadBytes)
              ? Product::OtherData
              : Product::Text};
}

/// Maps the file and returns the result of \p Read, or a default value if the
/// file cannot be mapped.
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
  const Result Value = Read({static_cast<const char *>(Data), Size});
  munmap(Data, Size);
  return Value;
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
  // With Libtool, make sees only a .lo file, which stands for the object.
  if (matches("*.lo", Path)) {
    const char *Name = basename(Path);
    const int Stem = static_cast<int>(strlen(Name) - strlen(".lo"));
    const int Folder = static_cast<int>(Name - Path);
    Product Info = at(PathText("%.*s%.*s.o", Folder, Path, Stem, Name));
    if (!Info.isCompiled())
      Info = at(PathText("%.*s.libs/%.*s.o", Folder, Path, Stem, Name));
    // If both are missing, `cover` has removed them.
    return Info.isCompiled() ? Info : Product{Object, /*UsesGpu=*/true};
  }
  return readMapped(Path, classify);
}

} // namespace warpheat
