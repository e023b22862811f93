#include "profile/Mappings.h"

#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/Object/ObjectFile.h"
#include "llvm/ProfileData/Coverage/CoverageMappingWriter.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/LEB128.h"

using namespace llvm;

namespace warpheat {

Expected<std::string> packMapping(const CounterLayout &Layout, StringRef Files,
                                  StringRef Functions) {
  Expected<std::string> Names = packNames(Layout);
  if (!Names)
    return Names;
  std::string Bytes;
  raw_string_ostream Out(Bytes);
  coverage::TestingFormatWriter(0, *Names, Files, Functions).write(Out);
  return Bytes;
}

std::string encode(const Mapping &Entry) {
  std::string Encoded;
  raw_string_ostream Out(Encoded);
  Out << Entry.Target << '\0';
  encodeULEB128(Entry.Bytes.size(), Out);
  Out << Entry.Bytes;
  return Encoded;
}

static Error decode(StringRef Section, std::vector<Mapping> &Entries) {
  DataExtractor Data(Section, /*IsLittleEndian=*/true, sizeof(void *));
  DataExtractor::Cursor Cursor(0);
  while (Cursor && !Data.eof(Cursor)) {
    const StringRef Target = Data.getCStrRef(Cursor);
    const uint64_t Size = Data.getULEB128(Cursor);
    Entries.push_back({Target.str(), Data.getBytes(Cursor, Size).str()});
  }
  return Cursor.takeError();
}

Expected<std::vector<Mapping>> decodeMappings(StringRef Entries) {
  std::vector<Mapping> Decoded;
  if (Error Failure = decode(Entries, Decoded))
    return Failure;
  return Decoded;
}

Expected<std::string> gatherMappings(StringRef Folder) {
  Expected<std::vector<std::string>> Files = findFiles(Folder, MappingsSuffix);
  if (!Files)
    return Files.takeError();
  std::string Entries;
  for (const std::string &File : *Files) {
    Expected<std::string> Contents = readFile(File);
    if (!Contents)
      return Contents;
    Entries += *Contents;
  }
  return Entries;
}

/// A mapping's names, files and functions are each a list, so each can be
/// concatenated with those of other mappings.
Expected<std::string> joinMappings(ArrayRef<Mapping> All, StringRef Target) {
  constexpr unsigned Alignment = 8;
  constexpr unsigned MagicAndVersionBytes = 16;
  std::string Names;
  std::string Files;
  std::string Functions;
  for (const Mapping &Entry : All) {
    if (Entry.Target != Target || Entry.Bytes.empty())
      continue;
    DataExtractor Data(Entry.Bytes, /*IsLittleEndian=*/true, sizeof(void *));
    DataExtractor::Cursor Cursor(MagicAndVersionBytes);
    const uint64_t NamesSize = Data.getULEB128(Cursor);
    Data.getULEB128(Cursor);
    Names += Data.getBytes(Cursor, NamesSize);
    const uint64_t FilesSize = Data.getULEB128(Cursor);
    Cursor.seek(alignTo(Cursor.tell(), Alignment));
    Files += Data.getBytes(Cursor, FilesSize);
    Functions +=
        StringRef(Entry.Bytes).substr(alignTo(Cursor.tell(), Alignment));
    if (Error Failure = Cursor.takeError())
      return failure("a coverage mapping is damaged ({0}); build again",
                     toString(std::move(Failure)));
  }
  std::string Joined;
  raw_string_ostream Out(Joined);
  coverage::TestingFormatWriter(0, Names, Files, Functions).write(Out);
  return Joined;
}

std::vector<std::string> withHostMappings(ArrayRef<std::string> Paths) {
  const std::string SectionName =
      getInstrProfSectionName(IPSK_covfun, Triple::ELF);
  std::vector<std::string> Mapped;
  for (const std::string &Path : Paths) {
    const auto Object =
        expectedToOptional(object::ObjectFile::createObjectFile(Path));
    if (Object && any_of(Object->getBinary()->sections(),
                         [&](object::SectionRef Section) {
                           return expectedToOptional(Section.getName()) ==
                                  SectionName;
                         }))
      Mapped.push_back(Path);
  }
  return Mapped;
}

Expected<std::vector<Mapping>> readMappings(StringRef Path) {
  auto Unreadable = [&](Error Cause) {
    return failure("cannot read the coverage mappings of {0}: {1}", Path,
                   toString(std::move(Cause)));
  };
  auto Object = object::ObjectFile::createObjectFile(Path);
  if (!Object)
    return Unreadable(Object.takeError());
  std::vector<Mapping> Entries;
  for (const object::SectionRef Section : Object->getBinary()->sections()) {
    if (expectedToOptional(Section.getName()) != abi::MappingSection)
      continue;
    Expected<StringRef> Bytes = Section.getContents();
    if (Error Failure = Bytes ? decode(*Bytes, Entries) : Bytes.takeError())
      return Unreadable(std::move(Failure));
  }
  return Entries;
}

} // namespace warpheat
