#ifndef WARPHEAT_SUPPORT_REACH_H
#define WARPHEAT_SUPPORT_REACH_H

#include <cstdint>

namespace warpheat {

/// Which threads a GPU operation involves, from the fewest to the most.
enum class Reach : uint8_t { Thread, Warp, Block, Anything };

} // namespace warpheat

#endif
