#ifndef WARPHEAT_DRIVER_SPAWN_H
#define WARPHEAT_DRIVER_SPAWN_H

#include <string>
#include <vector>

namespace warpheat::driver {

/// Runs a command to its end. The program gets no SIGCHLD for it, and its own
/// calls of wait do not find it.
void runUnseen(std::vector<std::string> Words);

} // namespace warpheat::driver

#endif
