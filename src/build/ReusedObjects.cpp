#include "build/ReusedObjects.h"

#include "build/Store.h"
#include "launcher/ObjectFiles.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace warpheat {

/// Returns the names that a compile defines as kernels, or takes from
/// elsewhere. Fails for an output that is not an object file.
static Expected<StringSet<>> namesIn(const CompileRecord &Made,
                                     StringRef Store) {
  StringSet<> Names(from_range, Made.Kernels);
  for (size_t Index = 0; Index < Made.Outputs.size(); ++Index) {
    Expected<StringSet<>> Undefined =
        undefinedSymbols(storedOutput(Store, Made.Key, Index));
    if (!Undefined)
      return Undefined.takeError();
    Names.insert_range(Undefined->keys());
  }
  return Names;
}

Error ReusedObjects::prepare(const Recipe &How, const std::string &Store) {
  if (FirstStore.empty())
    FirstStore = Store;
  if (How.Changes.empty())
    return Error::success();
  Expected<std::vector<CompileRecord>> Records = readRecords(FirstStore);
  if (!Records)
    return Records.takeError();
  for (const CompileRecord &Made : *Records) {
    // Another file's kernel may run the lines of relocatable code.
    if (!Made.ListsKernels || (Made.IsRelocatable && How.Options.Heat))
      continue;
    const std::optional<StringSet<>> Names =
        expectedToOptional(namesIn(Made, FirstStore));
    if (!Names)
      continue;
    std::string Changes;
    for (const auto &[Name, Change] : How.Changes)
      if (Names->contains(Name))
        Changes += formatv("{0} {1}\n", Name, Change);
    const auto [Known, IsNew] = Stores.try_emplace(
        {Made.Key, Changes}, Changes.empty() ? FirstStore : Store);
    if (Known->second != Store)
      if (Error Failure =
              writeFile(joinPath(Store, Made.Key + ReuseSuffix), Known->second))
        return Failure;
  }
  return Error::success();
}

} // namespace warpheat
