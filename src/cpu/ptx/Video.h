#ifndef WARPHEAT_CPU_PTX_VIDEO_H
#define WARPHEAT_CPU_PTX_VIDEO_H

#include "cpu/ptx/Translator.h"

namespace warpheat::cpu::ptx {

// These functions return false, and take no modifier, for other instructions.

/// Translates instructions such as vadd, vmad and vabsdiff4.
bool translateVideo(Translator &T);
/// Translates instructions such as max.s16x2.
bool translateIntegerPair(Translator &T);

} // namespace warpheat::cpu::ptx

#endif
