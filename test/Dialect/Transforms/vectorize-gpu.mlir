// RUN: opkiln-opt %s --vectorize=gpu --canonicalize | FileCheck %s

// A thread retries only for its lanes that need to, in scalar code.
// CHECK-LABEL: @retries
// CHECK: scf.while {{.*}} : (vector<4xf32>, i32)
// CHECK: math.cttz
// CHECK: scf.while {{.*}} : (f32) -> f32
// CHECK: arith.select {{.*}} : vector<4xi1>, vector<4xf32>
opkiln.operator @retries {
^bb0(%n: i64, %in: !opkiln.tensor<f32, 1>, %out: !opkiln.tensor<f32, 1>):
  %half = arith.constant 0.5 : f32
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {dense, lanes = 4 : i32} {
    ^bb0(%j: i64):
      %x = opkiln.load %in[%j] : <f32, 1>
      %large = arith.cmpf ogt, %x, %half : f32
      %y = scf.if %large -> f32 {
        %small = scf.while (%v = %x) : (f32) -> f32 {
          %next = arith.mulf %v, %half : f32
          %more = arith.cmpf ogt, %next, %half : f32
          scf.condition(%more) %next : f32
        } do {
        ^bb0(%v: f32):
          scf.yield %v : f32
        }
        scf.yield %small : f32
      } else {
        scf.yield %x : f32
      }
      opkiln.store %y, %out[%j] : <f32, 1>
    }
  }
}
