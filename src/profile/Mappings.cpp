#include "profile/Mappings.h"

#include "support/Files.h"
#include "support/Messages.h"

#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/LEB128.h"

using namespace llvm;

namespace warpheat {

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
