// RUN: opkiln-opt %s --stop-failed-tiles --canonicalize | FileCheck %s

// The loop no longer carries whether it is alive, and its store needs no such guard.
// CHECK: scf.for %[[I:[a-z0-9]*]] = {{[^(]*}} {
// CHECK: scf.if
// CHECK-NEXT: opkiln.check %false
// CHECK-NEXT: llvm.intr.trap
// CHECK: opkiln.store %[[I]], %{{.*}}[%[[I]]] if %true
// CHECK: opkiln.parallel
// CHECK-NOT: trap
opkiln.operator @scalar_loop {
^bb0(%n: i64, %m: i64, %out: !opkiln.tensor<i64, 1>):
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %true = arith.constant true
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    scf.for %i = %zero to %n step %one iter_args(%alive = %true) -> i1 : i64 {
      %inside = arith.cmpi ult, %i, %m : i64
      %dead = arith.xori %alive, %true : i1
      %passes = arith.ori %inside, %dead : i1
      opkiln.check %passes, 0 stage 1 at %tile
      %still = arith.andi %alive, %inside : i1
      opkiln.store %i, %out[%i] if %still : <i64, 1>
      scf.yield %still : i1
    }
    opkiln.parallel %n {
    ^bb0(%j: i64):
      %inside = arith.cmpi ult, %j, %m : i64
      opkiln.check %inside, 0 stage 1 at %j
    }
  }
}
