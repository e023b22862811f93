#ifndef WARPHEAT_SUPPORT_HEARTBEAT_H
#define WARPHEAT_SUPPORT_HEARTBEAT_H

#include <chrono>
#include <string>
#include <thread>

namespace warpheat {

/// While it lives, it says now and then that a long step still goes on, and
/// for how long it has. A short step prints nothing.
class Heartbeat {
public:
  /// \p Step is a phrase such as "building the candidates".
  explicit Heartbeat(std::string Step, std::chrono::milliseconds Interval =
                                           std::chrono::seconds(20));

private:
  std::jthread Speaker;
};

} // namespace warpheat

#endif
