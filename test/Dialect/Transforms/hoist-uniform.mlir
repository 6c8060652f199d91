// RUN: opkiln-opt %s --hoist-uniform | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: opkiln-opt %s --hoist-uniform=gpu | FileCheck %s --check-prefixes=CHECK,GPU

// CHECK-LABEL: @out_of_branches
// GPU: math.sqrt
// CHECK: opkiln.kernel
// CHECK: opkiln.rng_state
// CPU: math.sqrt
// CHECK: opkiln.parallel
// CHECK-NOT: math.sqrt
opkiln.operator @out_of_branches {
^bb0(%scale: f64, %n: i64, %out: !opkiln.tensor<f64, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n {
    ^bb0(%j: i64):
      %seed, %offset = opkiln.rng_state
      %taken = arith.cmpi slt, %j, %seed : i64
      scf.if %taken {
        %root = math.sqrt %scale : f64
        opkiln.store %root, %out[%j] : <f64, 1>
      }
    }
  }
}

// CHECK-LABEL: @loads_and_checks_of_a_row
// CHECK: ^bb0(%[[N:.*]]: i64, %[[IDS:.*]]: !opkiln.tensor<i64, 1>, %[[OUT:.*]]: !opkiln.tensor<i64, 1>):
// CHECK: ^bb0(%[[TILE:.*]]: i64):
// CHECK: arith.cmpi sgt, %[[N]]
// CHECK: scf.if
// CHECK-NEXT: opkiln.load %[[IDS]]
// CHECK: scf.if
// CHECK-NEXT: opkiln.check %{{.*}}, 0 stage 1 at %[[TILE]]
// CHECK: opkiln.parallel
// CHECK: opkiln.load %[[OUT]]
opkiln.operator @loads_and_checks_of_a_row {
^bb0(%n: i64, %ids: !opkiln.tensor<i64, 1>, %out: !opkiln.tensor<i64, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n {
    ^bb0(%j: i64):
      %flat = arith.addi %tile, %j : i64
      %id = opkiln.load %ids[%tile] : <i64, 1>
      %ok = arith.cmpi ult, %id, %n : i64
      opkiln.check %ok, 0 stage 1 at %flat
      %written = opkiln.load %out[%tile] : <i64, 1>
      opkiln.store %written, %out[%flat] : <i64, 1>
    }
  }
}
