// `cover` gives each object with gcov's counters a folder. The launcher makes
// it (launcher/gcov/Object.cpp), the program saves its counts there
// (runtime/GcovFiles.cpp), and the report reads it (report/coverage/Gcov.cpp).

#ifndef WARPHEAT_ABI_GCOVFOLDER_H
#define WARPHEAT_ABI_GCOVFOLDER_H

/// What the launcher defines in the object: the folder's path, and a byte that
/// is 1 if the user's own flags ask for a file of counts.
#define WARPHEAT_GCOV_FOLDER "__gcov_warpheat_folder"
#define WARPHEAT_GCOV_IS_USERS "__gcov_warpheat_is_users"
/// What the object's libgcov calls in place of open.
#define WARPHEAT_GCOV_OPEN "__gcov_warpheat_open"
/// Its functions that save and that reset the counts of this object alone.
#define WARPHEAT_GCOV_DUMP "__gcov_warpheat_dump"
#define WARPHEAT_GCOV_RESET "__gcov_warpheat_reset"

namespace warpheat::abi {

constexpr char GcovNotesName[] = "notes.gcno";
/// The files of counts add up. Each may be a link to a file of the user's.
constexpr char GcovCountsSuffix[] = ".gcda";

} // namespace warpheat::abi

#endif
