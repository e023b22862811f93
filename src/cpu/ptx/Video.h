#ifndef WARPHEAT_CPU_PTX_VIDEO_H
#define WARPHEAT_CPU_PTX_VIDEO_H

#include "cpu/ptx/Translator.h"

namespace warpheat::cpu::ptx {

// Each returns false, and takes nothing, if the instruction is not of its kind.

/// Such as vadd, vmad and vabsdiff4.
bool translateVideo(Translator &T);
/// Such as max.s16x2.
bool translateIntegerPair(Translator &T);

} // namespace warpheat::cpu::ptx

#endif
