// RUN: opkiln-opt %s --vectorize --permute-look-ups | FileCheck %s

// CHECK-LABEL: @small_arrays_are_permuted
// CHECK: %[[SMALL:.*]] = opkiln.scratch 64
// CHECK: %[[LARGE:.*]] = opkiln.scratch 1024
// CHECK: %[[PICKS:.*]] = arith.trunci %{{.*}} to vector<16xi32>
// CHECK-COUNT-2: llvm.x86.avx512.vpermi2var.d.512"(%{{.*}}, %[[PICKS]], %
// CHECK: arith.constant dense<32>
// CHECK: arith.select
// CHECK-NOT: vpermi2var
// CHECK: opkiln.load_lanes %[[LARGE]][%{{.*}} : vector<16xi64>]
opkiln.operator @small_arrays_are_permuted {
^bb0(%n: i64, %picks: !opkiln.tensor<i64, 1>, %out: !opkiln.tensor<f32, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %small = opkiln.scratch 64 : <f32, 1>
    %large = opkiln.scratch 1024 : <f32, 1>
    opkiln.parallel %n attributes {lanes = 16 : i32} {
    ^bb0(%j: i64):
      %index = opkiln.load %picks[%j] : <i64, 1>
      %x = opkiln.load %small[%index] : <f32, 1>
      %y = opkiln.load %large[%index] : <f32, 1>
      %sum = arith.addf %x, %y : f32
      opkiln.store %sum, %out[%j] : <f32, 1>
    }
  }
}
