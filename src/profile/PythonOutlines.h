// What the Python part (python/) tells `cover` about kernels that are written
// in Python.
//
// Optimized PTX cannot tell whether a Python statement ran: it may have been
// folded, hoisted or predicated. So the Python part has the framework put a
// marker before each statement. A marker is inline PTX that only declares a
// register, and that no optimizer may move or drop:
//
//   { .reg .b32 warpheat_ran_5d1c0f3e9a7b2468_7_3_128; }
//
// This is statement 3 of the 7 in the function with that ID, and 128 threads
// pass it for each execution. The function's outline, a JSON file, says how the
// counts of its lines and branches follow from those of the markers.

#ifndef WARPHEAT_PROFILE_PYTHONOUTLINES_H
#define WARPHEAT_PROFILE_PYTHONOUTLINES_H

#include "profile/Json.h"
#include "profile/Profile.h"

namespace warpheat {

constexpr llvm::StringLiteral MarkerPrefix = "warpheat_ran_";

struct StatementMarker {
  llvm::StringRef Function;
  unsigned NumStatements = 0;
  unsigned Index = 0;
  unsigned Threads = 0;

  /// Returns the marker whose register is named in \p Text, if there is one.
  static std::optional<StatementMarker> in(llvm::StringRef Text);
  /// Returns the name of the function's counters in a profile.
  std::string counterName() const;
};

/// Maps each function's ID to how often each of its statements ran.
using StatementCounts = std::map<std::string, std::vector<uint64_t>>;

/// Adds up the counts of all specializations, on all targets.
llvm::Expected<StatementCounts> statementCountsIn(const Profile &Counted);

/// A count, as a sum and difference of statements' counts.
struct MarkerSum {
  std::vector<uint64_t> Plus;
  std::vector<uint64_t> Minus;

  uint64_t valueFor(llvm::ArrayRef<uint64_t> Counts) const;
  void members(auto &Map) {
    Map("plus", Plus);
    Map("minus", Minus);
  }
};

struct PythonOutline {
  struct Statement {
    uint64_t Line = 0;
    uint64_t Column = 0;
    MarkerSum Runs;

    void members(auto &Map) {
      Map("line", Line);
      Map("column", Column);
      Map("runs", Runs);
    }
  };
  struct Branch {
    uint64_t Line = 0;
    uint64_t Column = 0;
    MarkerSum Taken;
    MarkerSum NotTaken;

    void members(auto &Map) {
      Map("line", Line);
      Map("column", Column);
      Map("taken", Taken);
      Map("notTaken", NotTaken);
    }
  };

  std::string Id;
  std::string Path;
  std::string Name;
  uint64_t Line = 0;
  uint64_t LastLine = 0;
  bool IsKernel = false;
  MarkerSum Entries;
  std::vector<Statement> Statements;
  std::vector<Branch> Branches;
  /// Why the function has no markers, in words that can follow "since".
  std::string LeftOut;

  void members(auto &Map) {
    Map("id", Id);
    Map("path", Path);
    Map("name", Name);
    Map("line", Line);
    Map("lastLine", LastLine);
    Map("isKernel", IsKernel);
    Map("entries", Entries);
    Map("statements", Statements);
    Map("branches", Branches);
    Map("leftOut", LeftOut);
  }
};

/// These read the outlines below the folder of abi/LoadedModules.h.
llvm::Expected<PythonOutline> readOutline(llvm::StringRef Folder,
                                          llvm::StringRef Id);
llvm::Expected<std::vector<PythonOutline>> readOutlines(llvm::StringRef Folder);

} // namespace warpheat

#endif
