#ifndef WARPHEAT_SUPPORT_HEARTBEAT_H
#define WARPHEAT_SUPPORT_HEARTBEAT_H

#include <chrono>
#include <string>
#include <thread>

namespace warpheat {

/// While this object lives, it periodically prints that a long activity is
/// still running, and for how long. A short activity prints nothing.
class Heartbeat {
public:
  /// \p Activity is a phrase such as "building the candidates".
  explicit Heartbeat(std::string Activity, std::chrono::milliseconds Interval =
                                               std::chrono::seconds(20));

private:
  std::jthread Printer;
};

} // namespace warpheat

#endif
