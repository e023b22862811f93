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
  DataExtractor::Cursor At(0);
  while (At && !Data.eof(At)) {
    const StringRef Target = Data.getCStrRef(At);
    const uint64_t Size = Data.getULEB128(At);
    Entries.push_back({Target.str(), Data.getBytes(At, Size).str()});
  }
  return At.takeError();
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
    Expected<std::string> Own = readFile(File);
    if (!Own)
      return Own;
    Entries += *Own;
  }
  return Entries;
}

/// Each of the three parts is a list, so that they can be joined end to end.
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
    DataExtractor::Cursor At(MagicAndVersionBytes);
    const uint64_t NamesSize = Data.getULEB128(At);
    Data.getULEB128(At);
    Names += Data.getBytes(At, NamesSize);
    const uint64_t FilesSize = Data.getULEB128(At);
    At.seek(alignTo(At.tell(), Alignment));
    Files += Data.getBytes(At, FilesSize);
    Functions += StringRef(Entry.Bytes).substr(alignTo(At.tell(), Alignment));
    if (Error Failure = At.takeError())
      return failure("a coverage mapping is damaged ({0}); build again",
                     toString(std::move(Failure)));
  }
  std::string Joined;
  raw_string_ostream Out(Joined);
  coverage::TestingFormatWriter(0, Names, Files, Functions).write(Out);
  return Joined;
}

std::vector<std::string> withHostMappings(ArrayRef<std::string> Paths) {
  const std::string Wanted = getInstrProfSectionName(IPSK_covfun, Triple::ELF);
  std::vector<std::string> Found;
  for (const std::string &Path : Paths) {
    const auto Object =
        expectedToOptional(object::ObjectFile::createObjectFile(Path));
    if (Object && any_of(Object->getBinary()->sections(),
                         [&](object::SectionRef Section) {
                           return expectedToOptional(Section.getName()) ==
                                  Wanted;
                         }))
      Found.push_back(Path);
  }
  return Found;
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
    if (expectedToOptional(Section.getName()) != MappingSection)
      continue;
    Expected<StringRef> Bytes = Section.getContents();
    if (Error Failure = Bytes ? decode(*Bytes, Entries) : Bytes.takeError())
      return Unreadable(std::move(Failure));
  }
  return Entries;
}

} // namespace warpheat
