// RUN: opkiln-opt %s --expand-philox --canonicalize | FileCheck %s --check-prefixes=CHECK,CPU --implicit-check-not=opkiln.philox
// RUN: opkiln-opt %s --expand-philox=gpu --canonicalize | FileCheck %s --check-prefixes=CHECK,GPU --implicit-check-not=opkiln.philox
// RUN: opkiln-opt %s --expand-philox=most-lanes=4 | FileCheck %s --check-prefix=HALVES

// Philox4x32-10's published answer for a counter and key of all ones.
// CHECK-LABEL: @all_ones
// CHECK-DAG: %[[W0:.*]] = arith.constant [[#%d,0x408f276d]] : i32
// CHECK-DAG: %[[W1:.*]] = arith.constant [[#%d,0x41c83b0e]] : i32
// CHECK-DAG: %[[W2:.*]] = arith.constant [[#%d,0xa20bc7c6 - 0x100000000]] : i32
// CHECK-DAG: %[[W3:.*]] = arith.constant [[#%d,0x6d5451fd]] : i32
// CHECK: return %[[W0]], %[[W1]], %[[W2]], %[[W3]]
func.func @all_ones() -> (i32, i32, i32, i32) {
  %ones = arith.constant -1 : i64
  %word = arith.constant -1 : i32
  %w:4 = opkiln.philox %ones, %ones, %word, %word : i64, i64, i32, i32 -> i32
  return %w#0, %w#1, %w#2, %w#3 : i32, i32, i32, i32
}

// CHECK-LABEL: @lanes
// CHECK-NOT: scf.for
// CPU: arith.muli %{{.*}} : vector<4xi64>
// CPU: vector.shuffle %{{.*}} [1, 3, 9, 11, 5, 7, 13, 15]
// HALVES-LABEL: @lanes
// HALVES: vector.shuffle %{{.*}} [1, 3, 5, 7]
// HALVES: vector.shuffle %{{.*}} [0, 1, 2, 3, 4, 5, 6, 7]
// GPU: arith.muli %{{.*}} : vector<8xi64>
// GPU-NOT: vector.shuffle
func.func @lanes(%seed: i64, %blocks: vector<8xi32>, %high: i32) -> vector<8xi32> {
  %w:4 = opkiln.philox %seed, %seed, %blocks, %high : i64, i64, vector<8xi32>, i32 -> vector<8xi32>
  return %w#0 : vector<8xi32>
}

// With many draws, rounds 3 to 10 of each are a loop.
// CHECK-LABEL: @many_draws
// CPU-COUNT-5: scf.for %{{.*}} = %c2_i64 to %c10_i64 step %c2_i64
// GPU-NOT: scf.for
opkiln.operator @many_draws {
^bb0(%n: i64, %out: !opkiln.tensor<i32, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %low = arith.trunci %tile : i64 to i32
    %blocks = vector.broadcast %low : i32 to vector<8xi32>
    %first = arith.constant 0 : i32
    %a:4 = opkiln.philox %n, %n, %blocks, %first : i64, i64, vector<8xi32>, i32 -> vector<8xi32>
    %b:4 = opkiln.philox %n, %n, %blocks, %a#0 : i64, i64, vector<8xi32>, vector<8xi32> -> vector<8xi32>
    %c:4 = opkiln.philox %n, %n, %blocks, %b#0 : i64, i64, vector<8xi32>, vector<8xi32> -> vector<8xi32>
    %d:4 = opkiln.philox %n, %n, %blocks, %c#0 : i64, i64, vector<8xi32>, vector<8xi32> -> vector<8xi32>
    %e:4 = opkiln.philox %n, %n, %blocks, %d#0 : i64, i64, vector<8xi32>, vector<8xi32> -> vector<8xi32>
    opkiln.store_lanes %e#0, %out[%tile : i64] {along = 0 : i32} : vector<8xi32> -> <i32, 1>
  }
}
