#include "workflow/Run.h"

#include "launcher/LaunchOptions.h"
#include "support/Messages.h"
#include "support/Toolkits.h"
#include "workflow/DriverJobs.h"

using namespace llvm;

namespace warpheat {

static Error applyProfile(StringRef ProfileFolder) {
  Expected<Profile> Contents = readProfile(ProfileFolder);
  if (!Contents)
    return Contents.takeError();
  const TableRequests Requests = requestsFor(*Contents, variantSetOfUser());
  if (Requests.empty())
    return failure("{0} has no variants of CUDA kernels", ProfileFolder);
  Expected<DriverJob> Job = DriverJob::cached(Requests);
  if (!Job)
    return Job.takeError();
  Expected<Environment> Variables = Job->variables();
  if (!Variables)
    return Variables.takeError();
  for (const auto &[Name, Value] : *Variables)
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
