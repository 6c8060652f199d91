// RUN: opkiln-opt %s --outline-kernels --canonicalize | FileCheck %s --implicit-check-not='opkiln.{{operator|kernel|slot}}'

// The header has 15 slots. Then come `scale`, `n`, the four of the view, and the
// locals `tiles` (21) and `twice` (22).
// CHECK-LABEL: func.func @op_kernel0
// CHECK-SAME: (%[[FRAME:.*]]: !llvm.ptr {{.*}}, %[[FIRST:.*]]: i64, %[[END:.*]]: i64)
// CHECK: scf.for %{{.*}} = %[[FIRST]] to %[[END]]
// CHECK: llvm.getelementptr %[[FRAME]][22]
// CHECK-NOT: arith.addf
// CHECK-LABEL: func.func @op_prepare
// CHECK: llvm.getelementptr %{{.*}}[15]
// CHECK: arith.addf
// CHECK: llvm.getelementptr %{{.*}}[21]
// CHECK: llvm.getelementptr %{{.*}}[22]
// CHECK: opkiln.plan @op_prepare, [@op_kernel0] {kernels_can_fail, num_slots = 127 : i32, pool_slot = 23 : i32, tiles_slots = array<i32: 21>}
opkiln.operator @op {
^bb0(%scale: f64, %n: i64, %out: !opkiln.tensor<f64, 1>):
  %twice = arith.addf %scale, %scale : f64
  %tiles = arith.muli %n, %n : i64
  opkiln.kernel %tiles attributes {can_fail} {
  ^bb0(%tile: i64):
    %word = opkiln.slot %tile
    %address = llvm.inttoptr %word : i64 to !llvm.ptr
    llvm.store %twice, %address : f64, !llvm.ptr
  }
}
