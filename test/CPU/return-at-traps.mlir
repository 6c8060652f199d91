// RUN: opkiln-opt %s --lower-to-llvm | FileCheck %s --implicit-check-not=intr.trap

// CHECK: llvm.cond_br %arg0, ^[[FAILED:bb[0-9]*]],
// CHECK-NEXT: ^[[FAILED]]:
// CHECK-NEXT: llvm.return
func.func @kernel(%failed: i1) {
  scf.if %failed {
    llvm.intr.trap
  }
  return
}
