#include "launcher/ObjectFiles.h"

#include "support/Files.h"
#include "support/Messages.h"
#include "support/Process.h"

#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ObjectFile.h"

using namespace llvm;

namespace warpheat {

Expected<StringSet<>> undefinedSymbols(StringRef Path) {
  auto Object = object::ObjectFile::createObjectFile(Path);
  if (!Object)
    return createFileError(Path, Object.takeError());
  StringSet<> Names;
  for (const object::SymbolRef &Symbol : Object->getBinary()->symbols())
    if (expectedToOptional(Symbol.getFlags()).value_or(0) &
        object::SymbolRef::SF_Undefined)
      Names.insert(expectedToOptional(Symbol.getName()).value_or(""));
  return Names;
}

Error copyWithChanges(StringRef From, StringRef To,
                      objcopy::ConfigManager &Changes) {
  auto Input = object::createBinary(From);
  if (!Input)
    return createFileError(From, Input.takeError());
  Changes.Common.InputFilename = From;
  Changes.Common.OutputFilename = To;
  if (const auto *Archive = dyn_cast<object::Archive>(Input->getBinary()))
    return objcopy::executeObjcopyOnArchive(Changes, *Archive);
  std::string Changed;
  raw_string_ostream Out(Changed);
  if (Error Failure =
          objcopy::executeObjcopyOnBinary(Changes, *Input->getBinary(), Out))
    return createFileError(From, std::move(Failure));
  return writeFile(To, Changed);
}

void addName(objcopy::NameMatcher &Names, StringRef Name) {
  cantFail(Names.addMatcher(objcopy::NameOrPattern::create(
      Name, objcopy::MatchStyle::Literal, nullptr)));
}

Error assembleData(const Twine &Definitions, const std::string &Object) {
  const std::string Assembly = Object + ".s";
  if (Error Failure = writeFile(
          Assembly,
          (".section .note.GNU-stack, \"\"\n.section .rodata\n" + Definitions)
              .str()))
    return Failure;
  Expected<int> Status = run({"as", Assembly, "-o", Object});
  if (Status && *Status != 0)
    return failure("as could not assemble {0}", Assembly);
  return Status.takeError();
}

} // namespace warpheat
