// RUN: opkiln-opt %s --lower-accesses=gpu --outline-kernels --build-gpu-module --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: func.func @op_prepare
// CHECK: gpu.module @kernels
// CHECK: llvm.mlir.global internal @[[PART:.*]]() {addr_space = 3 : i32{{.*}} : !llvm.array<64 x i64>
// CHECK: gpu.func @op_kernel0(%{{.*}}: !llvm.ptr) kernel
// CHECK-SAME: known_block_size = array<i32: 256, 1, 1>
// CHECK-SAME: opkiln.frame_slots = 68
// CHECK: gpu.block_id x
// CHECK: llvm.mlir.addressof @[[PART]]
// CHECK-NOT: scf.for
// CHECK: gpu.func @advance_rng
opkiln.operator @op {
^bb0(%n: i64):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %part = opkiln.scratch 64 : <i64, 1>
    opkiln.store %tile, %part[%n] : <i64, 1>
  }
}

// -----

// expected-error @below {{scratch arrays take 65536 bytes, but a GPU block has 49152}}
opkiln.operator @too_much_scratch {
^bb0(%n: i64):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %part = opkiln.scratch 8192 : <i64, 1>
    opkiln.store %tile, %part[%n] : <i64, 1>
  }
}
