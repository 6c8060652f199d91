// RUN: opkiln-opt %s --lower-checks --canonicalize | FileCheck %s --implicit-check-not=opkiln.check
// RUN: opkiln-opt %s --lower-checks=gpu --canonicalize | FileCheck %s --check-prefix=GPU

// CHECK-LABEL: llvm.func internal @record_failure
// CHECK: llvm.atomicrmw umin
// CHECK: scf.while
// CHECK: llvm.atomicrmw xchg
// CHECK-COUNT-2: llvm.fence

// The key is (stage 2, position 5, check 3).
// CHECK-LABEL: @keyed_by_stage_then_position
// CHECK-DAG: %[[KEY:.*]] = arith.constant [[#0x0200000000005003]] : i64
// CHECK: opkiln.kernel %{{.*}} attributes {can_fail}
// CHECK: scf.if
// CHECK: %[[BITS:.*]] = arith.bitcast %{{.*}} : f64 to i64
// CHECK: llvm.call @record_failure(%{{.*}}, %[[KEY]], %[[BITS]],
opkiln.operator @keyed_by_stage_then_position {
^bb0(%scale: f64, %n: i64):
  %five = arith.constant 5 : i64
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %ok = arith.cmpi slt, %tile, %five : i64
    opkiln.check %ok, 3 stage 2 at %five (%scale : f64)
  }
}

// GPU-LABEL: @no_stage_runs_after_a_failure
// GPU: opkiln.kernel
// GPU-NOT: opkiln.slot
// GPU: opkiln.kernel
// GPU: %[[STAGE:.*]] = arith.shrui %{{.*}}, %c56_i64
// GPU: arith.cmpi slt, %[[STAGE]], %c2_i64
// GPU: scf.if
// GPU-NEXT: opkiln.store
opkiln.operator @no_stage_runs_after_a_failure {
^bb0(%n: i64, %out: !opkiln.tensor<i64, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %ok = arith.cmpi slt, %tile, %n : i64
    opkiln.check %ok, 0 stage 1 at %tile
  }
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.store %tile, %out[%tile] : <i64, 1>
  }
}
