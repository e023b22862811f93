// The PTX that counters are made of; as src/device/Counters.cpp, each piece
// works with whichever lanes happen to arrive together.

#ifndef WARPHEAT_PTX_COUNTERCODE_H
#define WARPHEAT_PTX_COUNTERCODE_H

#include "counting/SlotTable.h"
#include "ptx/Plan.h"

#include "llvm/Support/FormatVariadic.h"

namespace warpheat::ptx {

constexpr char TableName[] = "__warpheat_table";

/// Gathers instructions for one function. Its own registers are %wh_ and a
/// letter; the words of fields are %wh_w0 and on.
class CounterCode {
public:
  CounterCode(const Module &M, const TableShape &Shape) : M(M), Shape(Shape) {}

  template <typename... Values>
  void operator()(const char *Format, Values &&...Arguments) {
    Text += llvm::formatv(Format, std::forward<Values>(Arguments)...);
    Text += Text.back() == ':' ? "\n\t" : ";\n\t";
  }
  /// What was gathered since the last call.
  std::string take();
  std::string newLabel() { return "$wh_" + std::to_string(NumLabels++); }

  void declare();
  /// Sets %wh_first in one lane, and %wh_split there if \p Own's lanes will
  /// part.
  void vote(const Block &Own);
  /// Adds a 64-bit register or a number, if \p Guard, such as "@p ", holds.
  void add(llvm::StringRef Guard, uint64_t Slot, llvm::StringRef Amount);
  /// Adds one for each lane that is here, to each slot times its weight.
  void addLanes(const Weights &Slots);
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
