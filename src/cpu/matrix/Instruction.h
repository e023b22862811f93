// A matrix instruction belongs to a whole warp. Each lane puts its registers in
// memory and waits, and one of them then does the work of all.

#ifndef WARPHEAT_CPU_MATRIX_INSTRUCTION_H
#define WARPHEAT_CPU_MATRIX_INSTRUCTION_H

#include "cpu/matrix/Fragments.h"
#include "cpu/run/Thread.h"

#include <array>

namespace warpheat::cpu::matrix {

class Instruction;

/// One lane's operands for an instruction.
struct Lane {
  Thread &Self;
  /// Null once the instruction is done.
  const Instruction *Awaited;
  /// Holds the source registers in order, and afterwards the results.
  uint32_t *Words;
  char *Address;
  /// The stride in elements.
  uint32_t Stride;
  /// The message for an access outside a shared variable.
  const char *OutOfRange;

  /// Stops the program if \p Bytes at Address overrun a shared variable.
  void checkAccess(uint64_t Bytes) const;
};

using Lanes = std::array<Lane *, NumLanes>;

class Instruction {
public:
  virtual ~Instruction() = default;
  virtual void run(const Lanes &Warp) const = 0;

  /// The number of words that each lane passes in and gets back.
  unsigned NumSources = 0, NumResults = 0;
};

/// Generated code calls this in each lane.
void execute(Thread &Self, const char *Where, const Instruction &Inst,
             uint32_t *Words, char *Address, uint32_t Stride,
             const char *OutOfRange);

} // namespace warpheat::cpu::matrix

#endif
