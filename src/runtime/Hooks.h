#ifndef WARPHEAT_RUNTIME_HOOKS_H
#define WARPHEAT_RUNTIME_HOOKS_H

namespace warpheat::runtime {

/// Ends what __warpheat_before_launch began.
void afterLaunch(bool Started, void *Stream);

} // namespace warpheat::runtime

#endif
