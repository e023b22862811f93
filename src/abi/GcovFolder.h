// `cover` gives each object with gcov's counters a folder. The launcher makes
// it (launcher/gcov/Object.cpp), the program saves its counts there
// (runtime/GcovFiles.cpp), and the report reads it (report/coverage/Gcov.cpp).

#ifndef WARPHEAT_ABI_GCOVFOLDER_H
#define WARPHEAT_ABI_GCOVFOLDER_H

/// The launcher defines these symbols in the object: the folder's path, and a
/// byte that is 1 if the user's own flags ask for a file of counts.
#define WARPHEAT_GCOV_FOLDER "__gcov_warpheat_folder"
#define WARPHEAT_GCOV_IS_USERS "__gcov_warpheat_is_users"
/// The function that the object's libgcov calls in place of open.
#define WARPHEAT_GCOV_OPEN "__gcov_warpheat_open"
/// The functions that save and reset the counts of this object alone.
#define WARPHEAT_GCOV_DUMP "__gcov_warpheat_dump"
#define WARPHEAT_GCOV_RESET "__gcov_warpheat_reset"

namespace warpheat::abi {

constexpr char GcovNotesName[] = "notes.gcno";
/// The counts in all files with this suffix are added up. Each file may be a
/// link to one of the user's.
constexpr char GcovCountsSuffix[] = ".gcda";

} // namespace warpheat::abi

#endif
