// RUN: opkiln-opt %s | opkiln-opt --lower-inference | FileCheck %s --implicit-check-not=opkiln.

// CHECK: llvm.func @opkiln_unify_dtype_param(!llvm.ptr, i32, i32)
// CHECK-LABEL: llvm.func @numbers_keep_their_order
// CHECK-SAME: (%[[UNIFIER:.*]]: !llvm.ptr)
opkiln.inference @numbers_keep_their_order {
  // CHECK-NEXT: %[[A:.*]] = llvm.mlir.constant(1 : i32)
  // CHECK-NEXT: %[[B:.*]] = llvm.mlir.constant(2 : i32)
  // CHECK-NEXT: llvm.call @opkiln_unify_dtype_param(%[[UNIFIER]], %[[A]], %[[B]])
  opkiln.unify_dtype_param 1 = variable 2
  // CHECK-NEXT: %[[A:.*]] = llvm.mlir.constant(3 : i32)
  // CHECK-NEXT: %[[B:.*]] = llvm.mlir.constant(4 : i32)
  // CHECK-NEXT: llvm.call @opkiln_unify_shape_param(%[[UNIFIER]], %[[A]], %[[B]])
  opkiln.unify_shape_param 3 = group 4
  // CHECK-NEXT: %[[A:.*]] = llvm.mlir.constant(5 : i32)
  // CHECK-NEXT: %[[B:.*]] = llvm.mlir.constant(6 : i32)
  // CHECK-NEXT: llvm.call @opkiln_unify_dtype(%[[UNIFIER]], %[[A]], %[[B]])
  opkiln.unify_dtype tensor 5 = variable 6
  // CHECK-NEXT: %[[A:.*]] = llvm.mlir.constant(7 : i32)
  // CHECK-NEXT: %[[B:.*]] = llvm.mlir.constant(8 : i32)
  // CHECK-NEXT: llvm.call @opkiln_default_dtype(%[[UNIFIER]], %[[A]], %[[B]])
  opkiln.default_dtype variable 7 = 8
  // CHECK-NEXT: llvm.return
}

// CHECK: llvm.mlir.global private constant @[[RULE:.*]](dense<[4, 5, 6]> : tensor<3xi32>)
// CHECK: llvm.mlir.global private constant @[[SIZES:.*]](dense<[2, 5000000000]> : tensor<2xi64>)
// CHECK: llvm.func @lists_are_constants(%[[UNIFIER:.*]]: !llvm.ptr)
opkiln.inference @lists_are_constants {
  // CHECK-NEXT: %[[PARAM:.*]] = llvm.mlir.constant(0 : i32)
  // CHECK-NEXT: %[[TENSOR:.*]] = llvm.mlir.constant(1 : i32)
  // CHECK-NEXT: %[[LIST:.*]] = llvm.mlir.addressof @[[RULE]]
  // CHECK-NEXT: %[[COUNT:.*]] = llvm.mlir.constant(3 : i32)
  // CHECK-NEXT: %[[AT:.*]] = llvm.mlir.constant(2 : i32)
  // CHECK-NEXT: llvm.call @opkiln_unify_axis(%[[UNIFIER]], %[[PARAM]], %[[TENSOR]], %[[LIST]], %[[COUNT]], %[[AT]])
  opkiln.unify_axis 0 = tensor 1 [4, 5, 6] at 2
  // CHECK-NEXT: %[[GROUP:.*]] = llvm.mlir.constant(4 : i32)
  // CHECK-NEXT: %[[LIST:.*]] = llvm.mlir.addressof @[[SIZES]]
  // CHECK-NEXT: %[[COUNT:.*]] = llvm.mlir.constant(2 : i32)
  // CHECK-NEXT: llvm.call @opkiln_default_group(%[[UNIFIER]], %[[GROUP]], %[[LIST]], %[[COUNT]])
  opkiln.default_group 4 = [2, 5000000000]
  // CHECK-NEXT: %[[TENSOR:.*]] = llvm.mlir.constant(2 : i32)
  // CHECK-NEXT: %[[LIST:.*]] = llvm.mlir.zero
  // CHECK-NEXT: %[[COUNT:.*]] = llvm.mlir.constant(0 : i32)
  // CHECK-NEXT: llvm.call @opkiln_unify_shape(%[[UNIFIER]], %[[TENSOR]], %[[LIST]], %[[COUNT]])
  opkiln.unify_shape tensor 2 = []
}
