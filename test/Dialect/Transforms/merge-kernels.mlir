// RUN: opkiln-opt %s --merge-kernels | FileCheck %s --implicit-check-not=@same

// CHECK: func.func @first
// CHECK: func.func @other
// CHECK: opkiln.plan @prepare, [@first] {num_slots = 90
// CHECK: opkiln.plan @prepare, [@other, @first] {num_slots = 90
func.func @first(%frame: !llvm.ptr, %tile: i64, %end: i64) {
  llvm.store %tile, %frame : i64, !llvm.ptr
  return
}
func.func @other(%frame: !llvm.ptr, %tile: i64, %end: i64) {
  llvm.store %end, %frame : i64, !llvm.ptr
  return
}
func.func @same(%frame: !llvm.ptr, %tile: i64, %end: i64) {
  llvm.store %tile, %frame : i64, !llvm.ptr
  return
}
opkiln.plan @prepare, [@first] {num_slots = 80 : i32, pool_slot = 21 : i32, tiles_slots = array<i32: 20>}
opkiln.plan @prepare, [@other, @same] {num_slots = 90 : i32, pool_slot = 22 : i32, tiles_slots = array<i32: 20, 21>}
