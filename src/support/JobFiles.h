// Writes and reads the job files that abi/JobFile.h describes.

#ifndef WARPHEAT_SUPPORT_JOBFILES_H
#define WARPHEAT_SUPPORT_JOBFILES_H

#include "abi/RunJob.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <optional>

namespace warpheat {

/// The member types of a job that owns its values.
struct JobValues {
  using Text = std::optional<std::string>;
  using List = std::vector<std::string>;
};

using RunJob = abi::RunJobOf<JobValues>;

/// Prints the members of a job, leaving out those that are zero or empty.
class JobPrinter {
public:
  void operator()(llvm::StringRef Key, const std::string &Value) {
    if (!Value.empty())
      addLine(Key, Value);
  }
  void operator()(llvm::StringRef Key, const JobValues::Text &Value) {
    if (Value)
      addLine(Key, *Value);
  }
  void operator()(llvm::StringRef Key, const JobValues::List &Values) {
    for (const std::string &Value : Values)
      addLine(Key, Value);
  }
  void operator()(llvm::StringRef Key, long Number) {
    if (Number != 0)
      addLine(Key, std::to_string(Number));
  }
  template <typename Enum>
  void operator()(llvm::StringRef Key, Enum Value,
                  llvm::ArrayRef<const char *> Names) {
    if (Value != Enum())
      addLine(Key, Names[static_cast<size_t>(Value)]);
  }

  std::string Text;

private:
  void addLine(llvm::StringRef Key, llvm::StringRef Value);
};

template <typename Job> std::string printJob(Job Printed) {
  JobPrinter Printer;
  Printed.members(Printer);
  return std::move(Printer.Text);
}

/// Writes \p Text to a file in \p Folder that is named after its hash, and
/// returns the path. So a job never changes under a process that reads it, and
/// any number of processes may write the same job at once.
llvm::Expected<std::string> writeJobText(llvm::StringRef Folder,
                                         llvm::StringRef Text);

template <typename Job>
llvm::Expected<std::string> writeJobFile(llvm::StringRef Folder,
                                         const Job &Written) {
  return writeJobText(Folder, printJob(Written));
}

/// Opens the file, and calls \p ReadMembers to read it.
llvm::Error readJobText(const std::string &Path,
                        llvm::function_ref<void(abi::JobReader &)> ReadMembers);

/// Sets those members of \p Into that the file has.
template <typename Job>
llvm::Error readJobFile(const std::string &Path, Job &Into) {
  return readJobText(Path,
                     [&](abi::JobReader &Reader) { Into.members(Reader); });
}

} // namespace warpheat

#endif
