// With constant trip counts, LLVM may unroll a whole nest of loops into tens of
// thousands of instructions. Some of its passes then take minutes, for a
// variant that would not fit the instruction cache anyway.

#include "passes/variants/SizeLimit.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral LimitAttribute = "warpheat-size-limit";
/// This leaves room for deep unrolling, and for a copy of the kernel at each
/// level of settings in memory.
static constexpr uint64_t AddedInstructions = 16000;
static constexpr uint64_t GrowthFactor = 4;

static bool hasOutgrown(const Function &F) {
  return F.hasFnAttribute(LimitAttribute) &&
         F.getInstructionCount() >
             F.getFnAttributeAsParsedInteger(LimitAttribute);
}

SizeLimit::SizeLimit(Function &Body) : Body(Body) {
  Body.addFnAttr(
      LimitAttribute,
      utostr(AddedInstructions + (GrowthFactor * Body.getInstructionCount())));
}

SizeLimit::~SizeLimit() { Body.removeFnAttr(LimitAttribute); }

bool SizeLimit::isExceeded() const { return hasOutgrown(Body); }

void SizeLimit::enforce(PassInstrumentationCallbacks &Hooks) {
  // Loop passes rely on function passes before them, and so must stop too.
  Hooks.registerShouldRunOptionalPassCallback(
      [Stopped = static_cast<const Function *>(nullptr)](
          StringRef, const Any &Unit) mutable {
        if (const auto *const *F = any_cast<const Function *>(&Unit))
          Stopped = hasOutgrown(**F) ? *F : nullptr;
        else if (!any_cast<const Loop *>(&Unit))
          Stopped = nullptr;
        return !Stopped;
      });
}

} // namespace warpheat
