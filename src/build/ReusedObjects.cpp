#include "build/ReusedObjects.h"

#include "build/Store.h"
#include "launcher/ObjectFiles.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace warpheat {

/// Returns the kernels that a compile defines, and the undefined symbols that
/// it refers to. Fails if an output is not an object file.
static Expected<StringSet<>> namesIn(const CompileRecord &Record,
                                     StringRef Store) {
  StringSet<> Names(from_range, Record.Kernels);
  for (size_t Index = 0; Index < Record.Outputs.size(); ++Index) {
    Expected<StringSet<>> Undefined =
        undefinedSymbols(storedOutput(Store, Record.Key, Index));
    if (!Undefined)
      return Undefined.takeError();
    Names.insert_range(Undefined->keys());
  }
  return Names;
}

Error ReusedObjects::prepare(const BuildConfig &Config,
                             const std::string &Store) {
  if (FirstStore.empty())
    FirstStore = Store;
  if (Config.Changes.empty())
    return Error::success();
  Expected<std::vector<CompileRecord>> Records = readRecords(FirstStore);
  if (!Records)
    return Records.takeError();
  for (const CompileRecord &Record : *Records) {
    // A kernel in another file may call relocatable code, so for heat such
    // code always needs counters.
    if (!Record.ListsKernels || (Record.IsRelocatable && Config.Options.Heat))
      continue;
    const std::optional<StringSet<>> Names =
        expectedToOptional(namesIn(Record, FirstStore));
    if (!Names)
      continue;
    std::string Changes;
    for (const auto &[Name, Change] : Config.Changes)
      if (Names->contains(Name))
        Changes += formatv("{0} {1}\n", Name, Change);
    const auto [Entry, IsNew] = Stores.try_emplace(
        {Record.Key, Changes}, Changes.empty() ? FirstStore : Store);
    if (Entry->second != Store)
      if (Error Failure = writeFile(joinPath(Store, Record.Key + ReuseSuffix),
                                    Entry->second))
        return Failure;
  }
  return Error::success();
}

} // namespace warpheat
