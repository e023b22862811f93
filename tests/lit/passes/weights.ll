; RUN: %scratch
; RUN: %opt -passes=warpheat-even-out-branches -warpheat-job=$(write-job divergent-branch=app.cu:3:7) %s | FileCheck %s --check-prefix=EVEN
; EVEN: !"branch_weights", i32 1, i32 1}

; RUN: %opt -passes=warpheat-report-stale -warpheat-job=$(write-job used-profile=app.heat) %s -disable-output 2>&1 | FileCheck %s --check-prefix=STALE
; STALE: 1 of 2 device functions no longer match app.heat (first: changed)

; RUN: %opt -passes=warpheat-move-weighted -warpheat-job=$(write-job weighted-file=weighted.bc) %s | FileCheck %s --check-prefix=LEFT
; LEFT-NOT: define
; LEFT: declare void @profiled
; RUN: llvm-dis weighted.bc -o - | FileCheck %s --check-prefix=MOVED
; MOVED: !"branch_weights", i32 1, i32 31}

target triple = "nvptx64-nvidia-cuda"

define void @profiled(i1 %isFirstLane) !dbg !2 !prof !{!"function_entry_count", i64 32} {
  br i1 %isFirstLane, label %first, label %others, !dbg !DILocation(line: 3, column: 7, scope: !2), !prof !{!"branch_weights", i32 1, i32 31}
first:
  ret void
others:
  ret void
}

define void @changed() {
  ret void
}

!llvm.module.flags = !{!3}
!llvm.dbg.cu = !{!0}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !1)
!1 = !DIFile(filename: "app.cu", directory: "/project")
!2 = distinct !DISubprogram(name: "profiled", file: !1, unit: !0, spFlags: DISPFlagDefinition)
!3 = !{i32 2, !"Debug Info Version", i32 3}
