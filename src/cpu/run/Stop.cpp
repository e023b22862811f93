#include "cpu/run/Stop.h"

#include "support/Messages.h"

#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace warpheat::cpu {

void stop(const llvm::Twine &Message) {
  static std::mutex FirstOnly;
  FirstOnly.lock();
  std::ignore = std::fflush(stdout);
  say("{0}", Message.str());
  // Exit handlers would call the device, which is in the middle of a kernel.
  std::_Exit(EXIT_FAILURE);
}

} // namespace warpheat::cpu
