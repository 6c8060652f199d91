// RUN: opkiln-opt %s --legalize-arithmetic --canonicalize | FileCheck %s --check-prefixes=CHECK,NATIVE --implicit-check-not=math.
// RUN: opkiln-opt %s --legalize-arithmetic=baseline --canonicalize | FileCheck %s --check-prefixes=CHECK,SOFT --implicit-check-not=math.

// SOFT: llvm.func internal @fma_{{.*}} -> vector<2xf64>
// SOFT-COUNT-2: llvm.call @opkiln_fma
// SOFT: llvm.func internal @fma_{{.*}} -> vector<4xf32>
// SOFT: arith.mulf %{{.*}} : vector<4xf64>

// CHECK-LABEL: func.func @fma(
// NATIVE-COUNT-2: llvm.call_intrinsic "llvm.fma"
// SOFT-COUNT-2: llvm.call @fma_
func.func @fma(%a: vector<4xf32>, %b: vector<2xf64>) -> (vector<4xf32>, vector<2xf64>) {
  %single = math.fma %a, %a, %a : vector<4xf32>
  %double = math.fma %b, %b, %b : vector<2xf64>
  return %single, %double : vector<4xf32>, vector<2xf64>
}

// CHECK-LABEL: @floor
// NATIVE: llvm.call_intrinsic "llvm.floor"
// SOFT-NOT: llvm.call
func.func @floor(%x: f64) -> f64 {
  %y = math.floor %x : f64
  return %y : f64
}

// CHECK-LABEL: @halves
// CHECK: arith.truncf %{{.*}} : f64 to f32
// NATIVE: arith.truncf %{{.*}} : f32 to f16
// SOFT-NOT: arith.truncf %{{.*}} to f16
// CHECK-NOT: arith.truncf %{{.*}} to bf16
func.func @halves(%x: f64, %y: f32) -> (f16, bf16) {
  %half = arith.truncf %x : f64 to f16
  %brain = arith.truncf %y : f32 to bf16
  return %half, %brain : f16, bf16
}
