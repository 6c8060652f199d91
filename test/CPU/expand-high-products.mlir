// RUN: opkiln-opt %s --expand-high-products --canonicalize | FileCheck %s

// CHECK-LABEL: @words
// CHECK-COUNT-2: arith.muli %{{.*}} : vector<2xi64>
// CHECK: vector.shuffle %{{.*}} [1, 5, 3, 7]
// CHECK-NOT: arith.mului_extended
func.func @words(%a: vector<4xi32>, %b: vector<4xi32>) -> vector<4xi32> {
  %low, %high = arith.mului_extended %a, %b : vector<4xi32>
  return %high : vector<4xi32>
}

// (2^64 - 1)^2 has every carry.
// CHECK-LABEL: @longs
// CHECK: %[[HIGH:.*]] = arith.constant dense<[-2, 1]>
// CHECK: return %[[HIGH]]
func.func @longs() -> vector<2xi64> {
  %a = arith.constant dense<[-1, 0x100000000]> : vector<2xi64>
  %low, %high = arith.mului_extended %a, %a : vector<2xi64>
  return %high : vector<2xi64>
}

// CHECK-LABEL: @scalars_stay
// CHECK: arith.mului_extended
func.func @scalars_stay(%a: i64, %b: i64) -> i64 {
  %low, %high = arith.mului_extended %a, %b : i64
  return %high : i64
}
