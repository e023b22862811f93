#ifndef WARPHEAT_PTX_EMIT_H
#define WARPHEAT_PTX_EMIT_H

#include "ptx/CounterCode.h"

namespace warpheat::ptx {

/// Has a function count as \p Planned says, in the slots from \p FirstSlot on.
/// The one after its fields' is for Plan::PerThread.
void emitInRegisters(const CountedFunction &Function, const Plan &Planned,
                     uint64_t FirstSlot, CounterCode Code, Edits &Changes);

/// Has it add to the table as it enters each block. \p SlotsOf gives the slots
/// for a block's or a vote's worth.
void emitInPlace(const CountedFunction &Function, CounterUpdate Update,
                 llvm::function_ref<Weights(const Weights &)> SlotsOf,
                 CounterCode Code, Edits &Changes);

} // namespace warpheat::ptx

#endif
