// A program hands the driver PTX text, a cubin, or a fat binary that holds
// several of each. NVIDIA does not document the last two, so what follows was
// learned from the output of nvcc 13.0.
//
// A fat binary is a header and a row of entries. Each entry has a header and a
// payload, which may be compressed. The driver prefers machine code that suits
// the GPU, and compiles PTX only if there is none. We must return the PTX of
// the code that it picks: an sm_80 entry may run beside sm_90 machine code just
// as well, but it was compiled with another __CUDA_ARCH__ and may do other
// things.
//
// A cubin is an ELF file. With -lineinfo or -G, ptxas keeps its input in a
// section, with a NUL after each line. It empties the comment lines, the .loc
// and .file lines and the data of debug sections; what remains is valid PTX.

#include "ptx/Images.h"

#include "support/Messages.h"
#include "support/Text.h"

#include "llvm/Object/ELF.h"
#include "llvm/Support/Compression.h"

#include <lz4.h>

using namespace llvm;
using namespace llvm::support;

namespace warpheat::ptx {

constexpr StringLiteral FatMagic = "\x50\xed\x55\xba";
constexpr uint64_t MaxPtxBytes = 1U << 30;

namespace {

struct FatHeader {
  ulittle32_t Magic;
  ulittle16_t Version;
  ulittle16_t HeaderBytes;
  ulittle64_t EntriesBytes;
};

struct EntryHeader {
  enum : uint8_t { Ptx = 1, MachineCode = 2, LtoIr = 8 };
  enum : uint32_t {
    Lz4 = 0x2000,
    Zstd = 0x8000,
    /// The target is like sm_90a, whose code runs on that GPU alone.
    ArchSpecific = 0x100000,
    /// The target is like sm_100f, whose code also runs on later GPUs of that
    /// major version.
    FamilySpecific = 0x200000,
  };

  ulittle16_t Kind;
  ulittle16_t Version;
  /// This includes the name and options that may follow these fields.
  ulittle32_t HeaderBytes;
  /// This includes padding, which CompressedBytes does not.
  ulittle64_t PayloadBytes;
  ulittle32_t CompressedBytes;
  ulittle32_t OptionsOffset;
  ulittle32_t CodeVersion;
  ulittle32_t Architecture;
  ulittle32_t NameOffset;
  ulittle32_t NameBytes;
  ulittle64_t Flags;
  ulittle64_t Reserved;
  ulittle64_t DecompressedBytes;
};

struct Entry : EntryHeader {
  StringRef Payload;

  /// The driver prefers the entry for which this is greatest.
  std::tuple<unsigned, bool, bool> rank() const {
    return {Architecture, Flags & ArchSpecific, Flags & FamilySpecific};
  }
  bool runsOn(unsigned Gpu) const {
    if (Flags & ArchSpecific)
      return Architecture == Gpu;
    const bool RunsOnLaterMajors = Kind == Ptx && !(Flags & FamilySpecific);
    return Architecture <= Gpu &&
           (RunsOnLaterMajors || Architecture / 10 == Gpu / 10);
  }
  /// Returns what follows "sm_" in the name of its target, such as "90a".
  std::string target() const {
    const std::string Number = utostr(Architecture);
    if (Flags & ArchSpecific)
      return Number + "a";
    return Flags & FamilySpecific ? Number + "f" : Number;
  }
};

} // namespace

static Error damaged(StringRef Format) {
  return failure("its module is a truncated or damaged {0}", Format);
}

/// Returns false if \p Bytes is too short.
template <typename Header> static bool readInto(Header &Into, StringRef Bytes) {
  if (Bytes.size() < sizeof(Header))
    return false;
  std::memcpy(&Into, Bytes.begin(), sizeof(Header));
  return Into.HeaderBytes >= sizeof(Header) && Into.HeaderBytes <= Bytes.size();
}

static Expected<std::vector<Entry>> readEntries(StringRef Image) {
  FatHeader Fat = {};
  if (!readInto(Fat, Image) ||
      Fat.EntriesBytes > Image.size() - Fat.HeaderBytes)
    return damaged("fat binary");
  if (Fat.Version != 1)
    return failure("its module is a fat binary of unknown version {0}",
                   Fat.Version.value());
  std::vector<Entry> Entries;
  for (StringRef Rest = Image.substr(Fat.HeaderBytes, Fat.EntriesBytes);
       !Rest.empty();) {
    Entry &Current = Entries.emplace_back();
    if (!readInto<EntryHeader>(Current, Rest) ||
        Current.PayloadBytes > Rest.size() - Current.HeaderBytes)
      return damaged("fat binary");
    Current.Payload = Rest.substr(Current.HeaderBytes, Current.PayloadBytes);
    Rest = Rest.drop_front(Current.HeaderBytes + Current.PayloadBytes);
  }
  return Entries;
}

static Error checkSize(uint64_t Bytes) {
  if (Bytes > MaxPtxBytes)
    return failure("its module has {0} bytes of PTX, and the limit is 1 GiB",
                   Bytes);
  return Error::success();
}

/// Returns \p Bytes up to a NUL. Fails with \p NotPtxMessage if that text is
/// not PTX.
static Expected<std::string> readText(StringRef Bytes,
                                      const char *NotPtxMessage) {
  const StringRef Text = Bytes.split('\0').first;
  if (Error Failure = checkSize(Text.size()))
    return Failure;
  if (!StringRef(withoutComments(Text)).ltrim().starts_with(".version"))
    return createStringError(NotPtxMessage);
  return Text.str();
}

using PayloadReader = Expected<std::string> (*)(StringRef);

static Expected<std::string> readStoredText(StringRef Bytes) {
  return readText(Bytes, "its module's PTX is stored in an unknown encoding");
}

static Expected<std::string> readPayload(const Entry &Stored,
                                         PayloadReader Read) {
  if (!(Stored.Flags & (Entry::Lz4 | Entry::Zstd)))
    return Read(Stored.Payload);
  size_t Size = Stored.DecompressedBytes;
  if (Error Failure =
          checkSize(std::max<uint64_t>(Size, Stored.CompressedBytes)))
    return Failure;
  if (Stored.CompressedBytes > Stored.Payload.size())
    return damaged("fat binary");
  const StringRef Compressed =
      Stored.Payload.take_front(Stored.CompressedBytes);
  // A damaged size costs no memory, because the pages stay untouched.
  SmallVector<char, 0> Bytes;
  Bytes.resize_for_overwrite(Size);
  if (Stored.Flags & Entry::Lz4) {
    // A failure returns a negative number, which fails the size check below.
    Size = LZ4_decompress_safe(Compressed.begin(), Bytes.data(),
                               static_cast<int>(Compressed.size()),
                               static_cast<int>(Size));
  } else if (!compression::zstd::isAvailable()) {
    return failure("its module is compressed with zstd, which this LLVM lacks; "
                   "build it with --compress-mode=speed");
  } else if (errorToBool(compression::zstd::decompress(
                 arrayRefFromStringRef(Compressed),
                 reinterpret_cast<uint8_t *>(Bytes.data()), Size))) {
    return damaged("fat binary");
  }
  if (Size != Bytes.size())
    return damaged("fat binary");
  return Read({Bytes.data(), Size});
}

/// Returns null if no entry of that kind runs on the GPU.
static const Entry *bestOf(ArrayRef<Entry> Entries, unsigned Kind,
                           unsigned Gpu) {
  const Entry *Best = nullptr;
  for (const Entry &Current : Entries)
    if (Current.Kind == Kind && Current.runsOn(Gpu) &&
        (!Best || Current.rank() > Best->rank()))
      Best = &Current;
  return Best;
}

static Expected<std::string> readCubin(StringRef Image) {
  constexpr StringLiteral PtxSection = ".nv_debug_ptx_txt";
  const auto File = expectedToOptional(object::ELF64LEFile::create(Image));
  if (!File)
    return damaged("cubin");
  if (File->getHeader().e_machine != ELF::EM_CUDA ||
      File->getHeader().getFileClass() != ELF::ELFCLASS64)
    return failure("its module is an ELF file, but not a 64-bit cubin");
  const auto Sections = expectedToOptional(File->sections());
  if (!Sections)
    return damaged("cubin");
  for (const auto &Section : *Sections) {
    const auto Name = expectedToOptional(File->getSectionName(Section));
    if (!Name)
      return damaged("cubin");
    if (!Name->starts_with(PtxSection))
      continue;
    // Each relocatable object gives its section a suffix.
    if (*Name != PtxSection)
      return failure("its module is relocatable code, whose PTX may be "
                     "incomplete; build it without -rdc=true");
    const auto Lines = expectedToOptional(File->getSectionContents(Section));
    if (!Lines)
      return damaged("cubin");
    if (Error Failure = checkSize(Lines->size()))
      return Failure;
    std::string Text = toStringRef(*Lines).str();
    replace(Text, '\0', '\n');
    return readText(Text, "its module is a cubin whose PTX is damaged");
  }
  return failure("its module is a cubin with no PTX; build it with -lineinfo");
}

static Expected<std::string> readFatBinary(StringRef Image, unsigned Gpu) {
  Expected<std::vector<Entry>> Entries = readEntries(Image);
  if (!Entries)
    return Entries.takeError();
  const Entry *Selected = bestOf(*Entries, Entry::MachineCode, Gpu);
  if (!Selected)
    Selected = bestOf(*Entries, Entry::Ptx, Gpu);
  SmallVector<const Entry *> Matches;
  for (const Entry &Current : *Entries)
    if (Selected && Current.Kind == Entry::Ptx &&
        Current.rank() == Selected->rank())
      Matches.push_back(&Current);
  if (Matches.size() == 1)
    return readPayload(*Matches.front(), readStoredText);
  if (!Matches.empty())
    return failure("its module has {0} pieces of PTX for the driver to link; "
                   "build it without -rdc=true",
                   Matches.size());
  if (auto Embedded =
          Selected ? expectedToOptional(readPayload(*Selected, readCubin))
                   : std::nullopt)
    return std::move(*Embedded);
  return failure("its module has no PTX for sm_{0}; build it with -gencode "
                 "arch=compute_{0},code=compute_{0}{1}",
                 Selected ? Selected->target() : utostr(Gpu),
                 bestOf(*Entries, Entry::LtoIr, Gpu) ? " and without -dlto"
                                                     : "");
}

std::string findCubin(StringRef Image, unsigned Architecture) {
  const auto Entries = Image.starts_with(FatMagic)
                           ? expectedToOptional(readEntries(Image))
                           : std::nullopt;
  const Entry *Selected =
      Entries ? bestOf(*Entries, Entry::MachineCode, Architecture) : nullptr;
  auto Copy = [](StringRef Bytes) {
    return Expected<std::string>(Bytes.str());
  };
  return Selected
             ? expectedToOptional(readPayload(*Selected, Copy)).value_or("")
             : "";
}

Expected<std::string> findPtx(StringRef Image, unsigned Architecture) {
  if (Image.starts_with(FatMagic))
    return readFatBinary(Image, Architecture);
  if (Image.starts_with(ELF::ElfMagic))
    return readCubin(Image);
  return readText(Image, "its module is not a fat binary, a cubin or PTX");
}

} // namespace warpheat::ptx
