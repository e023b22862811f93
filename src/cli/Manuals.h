// Made from the description of the commands, so that they cannot go stale.

#ifndef WARPHEAT_CLI_MANUALS_H
#define WARPHEAT_CLI_MANUALS_H

#include "llvm/Support/raw_ostream.h"

#include <CLI/CLI.hpp>

namespace warpheat {

void printManPage(llvm::raw_ostream &Out, const CLI::App &App);

/// For bash, and for zsh after bashcompinit.
void printCompletion(llvm::raw_ostream &Out, const CLI::App &App);

} // namespace warpheat

#endif
