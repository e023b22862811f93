#include "tune/timer/Totals.h"

#include "tune/TimerProtocol.h"

#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace warpheat {

const abi::RunJobView &runJob() {
  static const abi::RunJobView Job = abi::viewRunJob();
  return Job;
}

void saveForTuner(const char *Suffix, const std::string &Text) {
  const char *Folder = runJob().TimesFolder;
  if (!Folder)
    return;
  // The nodes of a cluster may share the folder.
  char Host[256] = "";
  gethostname(Host, sizeof(Host) - 1);
  const std::string Path = std::string(Folder) + "/" + Host + "." +
                           std::to_string(getpid()) + Suffix;
  FILE *Out = std::fopen(Path.c_str(), "a");
  if (Out)
    (void)std::fputs(Text.c_str(), Out);
  if (!Out || std::fclose(Out) != 0)
    std::perror(("warpheat: cannot write " + Path).c_str());
}

void saveForTuner(const Totals &ByKernel) {
  std::string Text;
  for (const auto &[Name, ByShape] : ByKernel) {
    for (const auto &[Shape, Sum] : ByShape) {
      Text += std::to_string(Sum.Nanoseconds) + " " +
              std::to_string(Sum.Launches) + " ";
      for (const int64_t Size : Shape)
        Text += std::to_string(Size) + " ";
      Text += Name + "\n";
    }
  }
  saveForTuner(TimesSuffix, Text);
}

} // namespace warpheat
