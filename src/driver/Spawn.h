#ifndef WARPHEAT_DRIVER_SPAWN_H
#define WARPHEAT_DRIVER_SPAWN_H

#include <string>
#include <vector>

namespace warpheat::driver {

enum class Output : bool { Inherited, Discarded };

/// Runs a command and waits for it. The program gets no SIGCHLD for the
/// command, and the program's own calls of wait do not find it.
void runHidden(std::vector<std::string> Words,
               Output Printed = Output::Inherited);

} // namespace warpheat::driver

#endif
