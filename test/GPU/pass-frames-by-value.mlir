// RUN: opkiln-opt %s --lower-to-llvm=target=cuda:sm_80 | FileCheck %s --implicit-check-not=frame_slots

// CHECK: llvm.func @kernel(%{{.*}}: !llvm.ptr {llvm.align = 8 : i64, llvm.byval = !llvm.array<20 x i64>, nvvm.grid_constant})
gpu.module @kernels {
  gpu.func @kernel(%frame: !llvm.ptr) kernel attributes {opkiln.frame_slots = 20} {
    gpu.return
  }
}
