#include "ptx/Images.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/ELFTypes.h"
#include "llvm/Support/Compression.h"

#include <gmock/gmock.h>
#include <lz4.h>

using namespace llvm;
using testing::HasSubstr;

constexpr unsigned Ptx = 1;
constexpr unsigned MachineCode = 2;
constexpr unsigned LtoIr = 8;
constexpr unsigned Lz4 = 0x2000;
constexpr unsigned Zstd = 0x8000;
constexpr unsigned ArchSpecific = 0x100000;
constexpr unsigned FamilySpecific = 0x200000;

static std::string textFor(unsigned Architecture) {
  return "// A comment.\n.version 8.0\n.target sm_" + utostr(Architecture) +
         std::string(100, '\n');
}

static std::string compressed(const std::string &Text, unsigned Flags) {
  if (Flags & Zstd) {
    SmallVector<uint8_t> Bytes;
    compression::zstd::compress(arrayRefFromStringRef(Text), Bytes);
    return toStringRef(Bytes).str();
  }
  std::string Bytes(1000, '\0');
  Bytes.resize(LZ4_compress_default(Text.data(), Bytes.data(),
                                    static_cast<int>(Text.size()), 1000));
  return Bytes;
}

static std::string entry(unsigned Kind, unsigned Architecture,
                         unsigned Flags = 0, std::string Payload = "") {
  std::string Header(80, '\0');
  if (Payload.empty())
    Payload = textFor(Architecture) + '\0';
  if (Flags & (Lz4 | Zstd)) {
    support::endian::write64le(&Header[56], Payload.size());
    Payload = compressed(Payload, Flags);
    support::endian::write32le(&Header[16], Payload.size());
  }
  Payload.resize(alignTo(Payload.size() + 1, 8));
  support::endian::write16le(Header.data(), Kind);
  support::endian::write32le(&Header[4], Header.size());
  support::endian::write64le(&Header[8], Payload.size());
  support::endian::write32le(&Header[28], Architecture);
  support::endian::write64le(&Header[40], Flags);
  return Header + Payload;
}

static std::string fatBinary(const std::string &Entries) {
  std::string Header(16, '\0');
  support::endian::write64le(Header.data(), 0x0010'0001'ba55ed50);
  support::endian::write64le(&Header[8], Entries.size());
  return Header + Entries;
}

/// Returns a cubin with a string table and one other section.
static std::string cubin(const std::string &Name, const std::string &Contents) {
  struct {
    object::ELF64LE::Ehdr File;
    object::ELF64LE::Shdr Sections[3];
  } Headers = {};
  std::memcpy(Headers.File.e_ident, "\177ELF\2\1\1", 7);
  Headers.File.e_machine = ELF::EM_CUDA;
  Headers.File.e_shoff = sizeof(Headers.File);
  Headers.File.e_shentsize = sizeof(Headers.Sections[0]);
  Headers.File.e_shnum = 3;
  Headers.File.e_shstrndx = 1;
  const std::string Names = '\0' + Name + '\0';
  Headers.Sections[1].sh_type = ELF::SHT_STRTAB;
  Headers.Sections[1].sh_offset = sizeof(Headers);
  Headers.Sections[1].sh_size = Names.size();
  Headers.Sections[2].sh_name = 1;
  Headers.Sections[2].sh_offset = sizeof(Headers) + Names.size();
  Headers.Sections[2].sh_size = Contents.size();
  return std::string(reinterpret_cast<char *>(&Headers), sizeof(Headers)) +
         Names + Contents;
}

static std::string ptxOrError(StringRef Image, unsigned Architecture = 90) {
  Expected<std::string> Text = warpheat::ptx::findPtx(Image, Architecture);
  return Text ? *Text : toString(Text.takeError());
}

TEST(Images, ReadsEachCompression) {
  for (const unsigned Flags : {0U, Lz4, Zstd})
    EXPECT_EQ(ptxOrError(fatBinary(entry(Ptx, 90, Flags)) + "more"),
              textFor(90));
}

TEST(Images, TakesThePtxOfTheMachineCodeThatRuns) {
  const std::string Image =
      fatBinary(entry(Ptx, 75) + entry(MachineCode, 80) + entry(Ptx, 80) +
                entry(Ptx, 86) + entry(MachineCode, 89));
  EXPECT_EQ(ptxOrError(Image, 86), textFor(80));
  EXPECT_EQ(ptxOrError(Image, 89),
            "its module has no PTX for sm_89; build it with "
            "-gencode arch=compute_89,code=compute_89");
  // No machine code runs on another major version, so the newest PTX does.
  EXPECT_EQ(ptxOrError(Image, 90), textFor(86));
  EXPECT_THAT(ptxOrError(Image, 70), HasSubstr("no PTX for sm_70;"));
}

TEST(Images, KnowsWhereSpecificTargetsRun) {
  const std::string Image = fatBinary(entry(Ptx, 90) + entry(MachineCode, 90) +
                                      entry(MachineCode, 90, ArchSpecific) +
                                      entry(Ptx, 100, FamilySpecific) +
                                      entry(Ptx, 120, ArchSpecific));
  EXPECT_THAT(ptxOrError(Image, 90), HasSubstr("code=compute_90a"));
  EXPECT_EQ(ptxOrError(Image, 103), textFor(100));
  EXPECT_EQ(ptxOrError(Image, 120), textFor(120));
  EXPECT_EQ(ptxOrError(Image, 121), textFor(90));
}

TEST(Images, ExplainsCodeThatIsLinkedLater) {
  EXPECT_THAT(ptxOrError(fatBinary(entry(LtoIr, 90))),
              HasSubstr("without -dlto"));
  EXPECT_THAT(ptxOrError(fatBinary(entry(Ptx, 90) + entry(Ptx, 90))),
              HasSubstr("2 pieces of PTX"));
  EXPECT_THAT(ptxOrError(cubin(".nv_debug_ptx_txt.7", ".version 8.0")),
              HasSubstr("without -rdc=true"));
}

TEST(Images, ReadsTheLinesInACubin) {
  EXPECT_EQ(ptxOrError(cubin(".nv_debug_ptx_txt", {"\0.version 8.0\0", 14})),
            "\n.version 8.0\n");
  EXPECT_THAT(ptxOrError(cubin(".text", "")), HasSubstr("with -lineinfo"));
}

TEST(Images, ReadsACubinInAFatBinaryThatHasNoPtx) {
  const std::string Cubin = cubin(".nv_debug_ptx_txt", textFor(90));
  for (const unsigned Flags : {0U, Lz4, Zstd})
    EXPECT_EQ(ptxOrError(fatBinary(entry(Ptx, 80) +
                                   entry(MachineCode, 90, Flags, Cubin))),
              textFor(90));
}

TEST(Images, ReturnsTextUpToItsEnd) {
  EXPECT_EQ(ptxOrError(textFor(80) + '\0' + "more"), textFor(80));
  for (const char *Foreign : {"", "BC\xc0\xde", "int main() {}"})
    EXPECT_THAT(ptxOrError(Foreign),
                HasSubstr("not a fat binary, a cubin or PTX"));
}

TEST(Images, RefusesEveryTruncation) {
  for (const std::string &Image : {fatBinary(entry(Ptx, 90, Lz4)),
                                   cubin(".nv_debug_ptx_txt", textFor(90))})
    // The first four bytes identify the format.
    for (size_t Size = 4; Size < Image.size(); ++Size)
      EXPECT_THAT(ptxOrError(Image.substr(0, Size)), HasSubstr("truncated"));
}

TEST(Images, RefusesWrongAndOversizedLengths) {
  for (const unsigned Flags : {Lz4, Zstd}) {
    std::string Entry = entry(Ptx, 90, Flags);
    for (const unsigned Size : {0, 10, 1000}) {
      support::endian::write64le(&Entry[56], Size);
      EXPECT_THAT(ptxOrError(fatBinary(Entry)), HasSubstr("damaged"));
    }
    support::endian::write64le(&Entry[56], (1U << 30) + 1);
    EXPECT_THAT(ptxOrError(fatBinary(Entry)), HasSubstr("the limit is 1 GiB"));
  }
}
