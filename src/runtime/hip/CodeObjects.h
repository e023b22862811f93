#ifndef WARPHEAT_RUNTIME_HIP_CODEOBJECTS_H
#define WARPHEAT_RUNTIME_HIP_CODEOBJECTS_H

namespace warpheat::runtime {

// After HIP has loaded a module: notes each instrumented source file in it.
void findCountsInImage(void *Module, const void *Image);
void findCountsInFile(void *Module, const char *Path);

} // namespace warpheat::runtime

#endif
