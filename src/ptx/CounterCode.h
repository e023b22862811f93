// The pieces of PTX that update counters. As in src/device/Counters.cpp, each
// piece works with whichever lanes happen to be active.

#ifndef WARPHEAT_PTX_COUNTERCODE_H
#define WARPHEAT_PTX_COUNTERCODE_H

#include "counting/SlotTable.h"
#include "ptx/Plan.h"

#include "llvm/Support/FormatVariadic.h"

namespace warpheat::ptx {

constexpr char TableName[] = "__warpheat_table";

/// Collects instructions for one function. The names of its registers start
/// with %wh_, and the words that hold the fields are %wh_w0, %wh_w1 and so on.
class CounterCode {
public:
  CounterCode(const Module &M, const TableShape &Shape) : M(M), Shape(Shape) {}

  template <typename... Values>
  void operator()(const char *Format, Values &&...Arguments) {
    Text += llvm::formatv(Format, std::forward<Values>(Arguments)...);
    Text += Text.back() == ':' ? "\n\t" : ";\n\t";
  }
  /// Returns the code collected since the last call.
  std::string take();
  std::string newLabel() { return "$wh_" + std::to_string(NumLabels++); }

  void declare();
  /// Sets %wh_first in the first active lane. Also sets %wh_split in that lane
  /// if the warp will diverge at the end of \p Block.
  void vote(const Block &Block);
  /// Adds a 64-bit register or a number to a slot, if \p Guard, such as "@p ",
  /// holds.
  void add(llvm::StringRef Guard, uint64_t Slot, llvm::StringRef Amount);
  /// Adds the number of active lanes, times the slot's weight, to each slot.
  void addLanes(const Weights &Slots);
  /// Adds the number of threads in the grid to a slot, once for each launch.
  void addGrid(uint64_t Slot);
  /// Moves the fields to the table, as passes/count/Flush.cpp does.
  void flush(const FieldLayout &Layout, uint64_t FirstSlot);

private:
  void findShard();
  void findLanes();
  void sumAcrossLanes(const std::string &Sum);
  void pickSum(llvm::ArrayRef<WordPart> Parts);
  void flushParts(llvm::ArrayRef<WordPart> Parts, uint64_t FirstSlot);

  const Module &M;
  const TableShape &Shape;
  std::string Text;
  unsigned NumLabels = 0;
};

} // namespace warpheat::ptx

#endif
