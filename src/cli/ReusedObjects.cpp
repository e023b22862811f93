#include "cli/ReusedObjects.h"

#include "launcher/Orders.h"

using namespace llvm;

namespace warpheat {

/// Returns a text that stands for what the recipe changes in that compile.
static Expected<std::string> changesIn(const Receipt &Made, const Recipe &How,
                                       StringRef Store) {
  std::string Objects;
  for (size_t Index = 0; Index < Made.Outputs.size(); ++Index) {
    Expected<std::string> Bytes =
        readFile(storedOutput(Store, Made.Key, Index));
    if (!Bytes)
      return Bytes.takeError();
    Objects += *Bytes;
  }
  std::string Changes;
  for (const auto &[Name, Change] : How.Changes)
    if (is_contained(Made.Kernels, Name) || StringRef(Objects).contains(Name))
      Changes += Name + " " + Change + "\n";
  return Changes;
}

Error ReusedObjects::prepare(const Recipe &How, const std::string &Store) {
  if (FirstStore.empty())
    FirstStore = Store;
  if (How.Changes.empty())
    return Error::success();
  Expected<std::vector<Receipt>> Receipts = readReceipts(FirstStore);
  if (!Receipts)
    return Receipts.takeError();
  for (const Receipt &Made : *Receipts) {
    // Another file's kernel may run the lines of relocatable code.
    if (!Made.ListsKernels || (Made.IsRelocatable && How.Options.Heat))
      continue;
    Expected<std::string> Changes = changesIn(Made, How, FirstStore);
    if (!Changes)
      return Changes.takeError();
    const auto [Known, IsNew] = Stores.try_emplace(
        {Made.Key, *Changes}, Changes->empty() ? FirstStore : Store);
    if (Known->second != Store)
      if (Error Failure =
              writeFile(joinPath(Store, Made.Key + ReuseSuffix), Known->second))
        return Failure;
  }
  return Error::success();
}

} // namespace warpheat
