// One object's counts, in the shape of `gcov --json-format`.

#ifndef WARPHEAT_REPORT_COVERAGE_GCOVOBJECT_H
#define WARPHEAT_REPORT_COVERAGE_GCOVOBJECT_H

#include "profile/GcovCompile.h"
#include "support/Files.h"

namespace warpheat {

struct NotedEdge {
  int64_t Count = 0;
  bool FallsThrough = false;
  bool Throws = false;

  void members(auto &Map) {
    Map("count", Count);
    Map("fallthrough", FallsThrough);
    Map("throw", Throws);
  }
};

struct NotedLine {
  unsigned Number = 0;
  int64_t Count = 0;
  std::string Function;
  std::vector<NotedEdge> Edges;

  void members(auto &Map) {
    Map("line_number", Number);
    Map("count", Count);
    Map.optional("function_name", Function);
    Map("branches", Edges);
  }
};

struct NotedFunction {
  std::string Symbol;
  unsigned FirstLine = 0;
  unsigned LastLine = 0;
  int64_t Count = 0;

  void members(auto &Map) {
    Map("name", Symbol);
    Map("start_line", FirstLine);
    Map("end_line", LastLine);
    Map("execution_count", Count);
  }
};

struct NotedFile {
  std::string Name;
  std::vector<NotedFunction> Functions;
  std::vector<NotedLine> Lines;

  void members(auto &Map) {
    Map("file", Name);
    Map("functions", Functions);
    Map("lines", Lines);
  }
};

struct NotedObject {
  std::vector<NotedFile> Files;

  void members(auto &Map) { Map("files", Files); }
};

// These read one file of counts. Without \p CountsFile, every count is zero.
// Their errors can follow "since".
llvm::Expected<NotedObject> readWithGcov(const GcovCompile &Compile,
                                         llvm::StringRef CountsFile,
                                         const ScratchFolder &Scratch);
llvm::Expected<NotedObject> readClangsNotes(const GcovCompile &Compile,
                                            llvm::StringRef CountsFile);

} // namespace warpheat

#endif
