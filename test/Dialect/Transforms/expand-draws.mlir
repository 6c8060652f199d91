// RUN: opkiln-opt %s --expand-draws --canonicalize | FileCheck %s --implicit-check-not=opkiln.draw

// CHECK-LABEL: @neighbours_share_one_block
// CHECK: %[[DRAWN:.*]] = opkiln.scratch 272 {padded, per_thread} : <i32, 1>
// CHECK: scf.while
// CHECK: opkiln.position
// CHECK: opkiln.parallel %{{.*}} attributes {dense, lanes = 32 : i32}
// CHECK: opkiln.philox
// CHECK: opkiln.store_group %{{.*}} to %[[DRAWN]]
// CHECK: opkiln.parallel %{{.*}} attributes {dense, lanes = 8 : i32}
// CHECK: opkiln.philox
// CHECK: opkiln.store_group %{{.*}} to %[[DRAWN]]
// CHECK: opkiln.parallel %{{.*}} attributes {lanes = 8 : i32}
// CHECK-NOT: opkiln.{{philox|position}}
// CHECK: %[[VALUE:.*]] = opkiln.load %[[DRAWN]]
// CHECK-NOT: opkiln.{{philox|position}}
// CHECK: opkiln.store %[[VALUE]]
opkiln.operator @neighbours_share_one_block {
^bb0(%n: i64, %out: !opkiln.tensor<i32, 1>):
  %first = arith.constant 0 : i32
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %seed, %offset = opkiln.rng_state
    opkiln.parallel %n attributes {lanes = 8 : i32} {
    ^bb0(%j: i64):
      %flat = arith.addi %tile, %j : i64
      %element = opkiln.position %flat
      %v = opkiln.draw %seed, %offset, %element, %first : i32 {
      ^bb0(%a: i32, %b: i32, %c: i32, %d: i32):
        opkiln.yield %a, %b, %c, %d : i32, i32, i32, i32
      }
      opkiln.store %v, %out[%flat] : <i32, 1>
    }
  }
}

// CHECK-LABEL: @a_thread_takes_one_block
// CHECK: opkiln.scratch 2 {per_thread}
// CHECK-NOT: scf.while
// CHECK: opkiln.philox
// CHECK-NEXT: opkiln.store_group
// CHECK-NEXT: opkiln.parallel
// CHECK-NOT: opkiln.philox
opkiln.operator @a_thread_takes_one_block {
^bb0(%n: i64, %out: !opkiln.tensor<i32, 1>):
  %first = arith.constant 0 : i32
  %two = arith.constant 2 : i64
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %two attributes {dense, lanes = 2 : i32} {
    ^bb0(%j: i64):
      %v = opkiln.draw %n, %n, %j, %first : i32 {
      ^bb0(%a: i32, %b: i32, %c: i32, %d: i32):
        opkiln.yield %a, %b : i32, i32
      }
      opkiln.store %v, %out[%j] : <i32, 1>
    }
  }
}

// CHECK-LABEL: @retries_are_drawn_alone
// CHECK-NOT: opkiln.scratch
// CHECK: scf.for
// CHECK: %[[W0:.*]], %[[W1:.*]], %{{.*}}, %{{.*}} = opkiln.philox
// CHECK: arith.select %{{.*}}, %[[W1]], %[[W0]]
opkiln.operator @retries_are_drawn_alone {
^bb0(%n: i64, %out: !opkiln.tensor<i32, 1>):
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %tries = arith.constant 3 : i32
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 8 : i32} {
    ^bb0(%j: i64):
      scf.for %attempt = %zero to %tries step %one : i32 {
        %v = opkiln.draw %n, %n, %j, %attempt : i32 {
        ^bb0(%a: i32, %b: i32, %c: i32, %d: i32):
          opkiln.yield %a, %b : i32, i32
        }
        opkiln.store %v, %out[%j] : <i32, 1>
      }
    }
  }
}
