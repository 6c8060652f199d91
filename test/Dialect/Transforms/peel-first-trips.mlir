// RUN: opkiln-opt %s --peel-first-trips --canonicalize | FileCheck %s

// CHECK-LABEL: @rejection_loop
// CHECK: opkiln.draw %{{.*}}, %c0_i32 : i32
// CHECK: scf.if
// CHECK: scf.while
// CHECK: %[[RETRY:.*]] = arith.addi
// CHECK: opkiln.draw %{{.*}}, %[[RETRY]] : i32
func.func @rejection_loop(%n: i64) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %kept:2 = scf.while (%attempt = %zero) : (i32) -> (i32, i32) {
    %v = opkiln.draw %n, %n, %n, %attempt : i32 {
    ^bb0(%a: i32, %b: i32, %c: i32, %d: i32):
      opkiln.yield %a : i32
    }
    %rejected = arith.cmpi slt, %v, %zero : i32
    scf.condition(%rejected) %attempt, %v : i32, i32
  } do {
  ^bb0(%attempt: i32, %v: i32):
    %next = arith.addi %attempt, %one : i32
    scf.yield %next : i32
  }
  return %kept#1 : i32
}

// CHECK-LABEL: @no_draw
// CHECK-NOT: scf.if
func.func @no_draw(%n: i64) -> i64 {
  %last = scf.while (%x = %n) : (i64) -> i64 {
    %square = arith.muli %x, %x : i64
    %more = arith.cmpi sgt, %square, %n : i64
    scf.condition(%more) %square : i64
  } do {
  ^bb0(%x: i64):
    scf.yield %x : i64
  }
  return %last : i64
}
