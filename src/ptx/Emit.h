#ifndef WARPHEAT_PTX_EMIT_H
#define WARPHEAT_PTX_EMIT_H

#include "ptx/CounterCode.h"

namespace warpheat::ptx {

/// Instruments a function according to \p FunctionPlan, using the slots from
/// \p FirstSlot on. The slot after those of the fields is for Plan::PerThread.
void emitInRegisters(const InstrumentedFunction &Function,
                     const Plan &FunctionPlan, uint64_t FirstSlot,
                     CounterCode Code, Edits &Changes);

/// Instruments a function so that it adds to the table on entering each block.
/// \p SlotsOf maps the counter weights of a block or a vote to slot weights.
void emitInPlace(const InstrumentedFunction &Function, CounterUpdate Update,
                 llvm::function_ref<Weights(const Weights &)> SlotsOf,
                 CounterCode Code, Edits &Changes);

} // namespace warpheat::ptx

#endif
