#include "profile/GcovCompile.h"

#include "profile/Json.h"
#include "support/Text.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace warpheat {

static constexpr StringLiteral RecordName = "compile.json";

/// Returns \p Compile with \p Convert applied to each path. Paths are escaped
/// because they may be any bytes, and JSON holds only UTF-8.
static GcovCompile withPaths(GcovCompile Compile,
                             std::string (*Convert)(StringRef)) {
  for (std::string *Text : {&Compile.Folder, &Compile.Source,
                            &Compile.WorkingFolder, &Compile.Excluded})
    *Text = Convert(*Text);
  return Compile;
}

Error GcovCompile::write() const {
  return writeFile(
      joinPath(Folder, RecordName),
      formatv("{0}", json::Value(withPaths(*this, cLiteral))).str());
}

Expected<std::vector<GcovCompile>> GcovCompile::readAll(StringRef Parent) {
  Expected<std::vector<std::string>> Records = findFiles(Parent, RecordName);
  if (!Records)
    return Records.takeError();
  std::vector<GcovCompile> Compiles;
  for (const std::string &Record : *Records) {
    Expected<GcovCompile> Written = readJson<GcovCompile>(Record);
    if (!Written)
      return Written.takeError();
    Compiles.push_back(withPaths(std::move(*Written), unquoted));
  }
  return Compiles;
}

} // namespace warpheat
