// RUN: opkiln-opt %s --unswitch-loops --canonicalize | FileCheck %s

// CHECK-LABEL: @each_method_gets_a_loop
// CHECK: scf.if %0
// CHECK-NEXT: opkiln.parallel
// CHECK-NOT: scf.while
// CHECK: } else {
// CHECK-NEXT: opkiln.parallel
// CHECK-NOT: scf.if
// CHECK: scf.while
opkiln.operator @each_method_gets_a_loop {
^bb0(%n: i64, %flag: i64, %out: !opkiln.tensor<i64, 1>):
  %quick = arith.cmpi ne, %flag, %n : i64
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 8 : i32} {
    ^bb0(%j: i64):
      %found = scf.if %quick -> i64 {
        scf.yield %j : i64
      } else {
        %doubled = scf.while (%x = %j) : (i64) -> i64 {
          %more = arith.cmpi slt, %x, %n : i64
          scf.condition(%more) %x : i64
        } do {
        ^bb0(%x: i64):
          %twice = arith.addi %x, %x : i64
          scf.yield %twice : i64
        }
        scf.yield %doubled : i64
      }
      opkiln.store %found, %out[%j] : <i64, 1>
    }
  }
}

// CHECK-LABEL: @a_cheap_branch_stays
// CHECK: opkiln.parallel
// CHECK: scf.if %0
// CHECK-NOT: opkiln.parallel
opkiln.operator @a_cheap_branch_stays {
^bb0(%n: i64, %flag: i64, %out: !opkiln.tensor<i64, 1>):
  %first = arith.cmpi ne, %flag, %n : i64
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    opkiln.parallel %n attributes {lanes = 8 : i32} {
    ^bb0(%j: i64):
      scf.if %first {
        opkiln.store %j, %out[%j] : <i64, 1>
      } else {
        opkiln.store %n, %out[%j] : <i64, 1>
      }
    }
  }
}
