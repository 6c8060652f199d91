// RUN: opkiln-opt %s --compact-lanes --canonicalize --cse | FileCheck %s

// CHECK-LABEL: @retries_are_queued
// CHECK: scf.for %{{.*}} step %c512_i64
// CHECK: opkiln.parallel
// CHECK: %[[X:.*]] = opkiln.load %arg1
// CHECK: %[[RETRY:.*]] = arith.cmpf
// CHECK: %[[PLACE:.*]] = opkiln.enqueue %[[LENGTH:.*]] if %[[RETRY]]
// CHECK: opkiln.store %[[X]], %[[INPUTS:.*]][%[[PLACE]]] if %[[RETRY]]
// CHECK: %[[QUEUED:.*]] = opkiln.load %[[LENGTH]]
// CHECK: opkiln.parallel %[[QUEUED]]
// CHECK-NEXT: ^bb0(%[[Q:.*]]: i64)
// CHECK-NEXT: opkiln.load %[[INPUTS]][%[[Q]]]
// CHECK-NEXT: %[[HALVED:.*]] = scf.while
// CHECK: opkiln.store %[[HALVED]], %[[RESULTS:.*]][%[[Q]]]
// CHECK: opkiln.parallel
// CHECK: %[[BACK:.*]] = opkiln.enqueue %{{.*}} if %[[RETRIED:.*]] :
// CHECK: %[[RESULT:.*]] = opkiln.load %[[RESULTS]][%[[BACK]]] if %[[RETRIED]]
// CHECK: %[[Y:.*]] = arith.select %[[RETRIED]], %[[RESULT]]
// CHECK: opkiln.store %[[Y]], %arg2
opkiln.operator @retries_are_queued {
^bb0(%n: i64, %in: !opkiln.tensor<f32, 1>, %out: !opkiln.tensor<f32, 1>):
  %half = arith.constant 0.5 : f32
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 8 : i32} {
    ^bb0(%j: i64):
      %x = opkiln.load %in[%j] : <f32, 1>
      %large = arith.cmpf ogt, %x, %half : f32
      %y = scf.if %large -> f32 {
        %small = scf.while (%v = %x) : (f32) -> f32 {
          %more = arith.cmpf ogt, %v, %half : f32
          scf.condition(%more) %v : f32
        } do {
        ^bb0(%v: f32):
          %next = arith.mulf %v, %half : f32
          scf.yield %next : f32
        }
        scf.yield %small : f32
      } else {
        scf.yield %x : f32
      }
      opkiln.store %y, %out[%j] : <f32, 1>
    }
  }
}

// A branch that all iterations take needs no queue, but the one inside it does.
// CHECK-LABEL: @inside_a_uniform_branch
// CHECK: %[[COUNT:.*]] = arith.select %{{.*}}, %{{.*}}, %c0_i64
// CHECK: opkiln.parallel %[[COUNT]]
// CHECK-NOT: scf.if
// CHECK: opkiln.enqueue
// CHECK: opkiln.parallel
// CHECK: scf.for
// CHECK: opkiln.store %{{.*}}, %arg1
opkiln.operator @inside_a_uniform_branch {
^bb0(%n: i64, %out: !opkiln.tensor<i64, 1>):
  %one = arith.constant 1 : i64
  %many = arith.cmpi sgt, %n, %one : i64
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 8 : i32} {
    ^bb0(%j: i64):
      scf.if %many {
        %late = arith.cmpi sgt, %j, %tile : i64
        scf.if %late {
          scf.for %k = %one to %j step %one : i64 {
            opkiln.store %k, %out[%j] : <i64, 1>
          }
        }
      }
    }
  }
}

// CHECK-LABEL: @cheap_branches_stay
// CHECK-NOT: opkiln.{{scratch|enqueue}}
opkiln.operator @cheap_branches_stay {
^bb0(%n: i64, %out: !opkiln.tensor<i64, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 8 : i32} {
    ^bb0(%j: i64):
      %late = arith.cmpi sgt, %j, %tile : i64
      scf.if %late {
        opkiln.store %j, %out[%j] : <i64, 1>
      }
    }
  }
}

// CHECK-LABEL: @rare_branches_stay
// CHECK-NOT: opkiln.{{scratch|enqueue}}
opkiln.operator @rare_branches_stay {
^bb0(%n: i64, %out: !opkiln.tensor<i64, 1>):
  %one = arith.constant 1 : i64
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 8 : i32} {
    ^bb0(%j: i64):
      %late = arith.cmpi sgt, %j, %tile : i64
      %seldom = opkiln.rarely %late
      scf.if %seldom {
        scf.for %k = %one to %j step %one : i64 {
          opkiln.store %k, %out[%j] : <i64, 1>
        }
      }
    }
  }
}
