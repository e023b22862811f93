// What `optimize`, `run` and `cover` ask of the parts of Warpheat that are
// inside the user's program: the runtime, the timers and the driver library.

#ifndef WARPHEAT_ABI_RUNJOB_H
#define WARPHEAT_ABI_RUNJOB_H

#include "abi/JobFile.h"

#include <stdint.h>

namespace warpheat::abi {

/// Names the file of the RunJob.
constexpr char RunJobVariable[] = "WARPHEAT_RUN_JOB";

/// What the library in front of the driver does.
enum class DriverMode : uint8_t {
  /// It passes all calls on.
  Off,
  /// It saves the modules whose kernels the program uses, and changes nothing.
  Survey,
  /// It records launch facts or serves rehearsals, so a graph's kernels are
  /// launched one by one.
  Tune,
  /// It launches variants.
  Apply,
  /// It loads each module with counters (driver/count/Substitutes.h).
  Cover
};

template <typename Types> struct RunJobOf {
  /// The folder in which the timers leave their results (tune/TimerProtocol.h).
  Types::Text TimesFolder = {};
  /// Whether launches are handed to the timer, to be tried with each variant.
  bool Rehearses = false;
  /// Whether the variants with the listed IDs run, in place of the chosen ones.
  bool SelectsVariants = false;
  Types::List Variants = {};

  /// Unless this is Off, the next two members are set.
  DriverMode Driver = DriverMode::Off;
  /// The folder with the files of abi/ModuleTable.h, or of abi/LoadedModules.h.
  Types::Text TablesFolder = {};
  /// The path of `warpheat`, which compiles the tables that are missing.
  Types::Text Tool = {};
  /// The folder with the files of abi/CodeRecords.h, if any are to be written.
  Types::Text RecordsFolder = {};
  bool CountsDivergence = false;
  /// The stable names of the kernels that a table may have.
  Types::List Kernels = {};
  /// The toolkits that the user's commands name, in which to look for ptxas.
  Types::List Toolkits = {};

  void members(auto &Map) {
    Map("times-folder", TimesFolder);
    Map("rehearses", Rehearses);
    Map("selects-variants", SelectsVariants);
    Map("variant", Variants);
    Map("driver", Driver, {"off", "survey", "tune", "apply", "cover"});
    Map("tables-folder", TablesFolder);
    Map("tool", Tool);
    Map("records-folder", RecordsFolder);
    Map("counts-divergence", CountsDivergence);
    Map("kernel", Kernels);
    Map("toolkit", Toolkits);
  }
};

using RunJobView = RunJobOf<JobViews>;

/// Returns the job of this process, whose memory is never freed.
inline RunJobView viewRunJob() {
  return JobReader().viewInherited<RunJobView>(RunJobVariable);
}

} // namespace warpheat::abi

#endif
