#include "cli/Run.h"

#include "cli/DriverJobs.h"
#include "launcher/Variants.h"
#include "support/Messages.h"
#include "support/Toolkits.h"

using namespace llvm;

namespace warpheat {

static Error applyProfile(StringRef ProfileFolder) {
  Expected<Profile> Contents = readProfile(ProfileFolder);
  if (!Contents)
    return Contents.takeError();
  const TableOrders Orders = ordersFor(*Contents, variantSetOfBuild());
  if (Orders.empty())
    return failure("{0} has no variants of CUDA kernels", ProfileFolder);
  Expected<std::string> Job = cachedJob(Orders);
  if (!Job)
    return Job.takeError();
  Environment Variables;
  useJob(*Job, Variables);
  for (const auto &[Name, Value] : Variables)
    setenv(Name.c_str(), Value.c_str(), /*replace=*/1);
  return Error::success();
}

Error runWithProfile(StringRef ProfileFolder, const Command &Words) {
  noteToolkitsOf(Words);
  if (Error Failure = applyProfile(ProfileFolder))
    say("running without variants: {0}", toString(std::move(Failure)));
  return execute(Words);
}

} // namespace warpheat
