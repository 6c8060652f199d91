// RUN: opkiln-opt %s --lower-packs=avx512 --canonicalize --cse | FileCheck %s --check-prefixes=CHECK,AVX512 --implicit-check-not='opkiln.{{pack|unpack}}'
// RUN: opkiln-opt %s --lower-packs --canonicalize --cse | FileCheck %s --check-prefixes=CHECK,AVX2 --implicit-check-not='opkiln.{{pack|unpack}}'

// Lanes 1 and 3 of four doubles are the words 2, 3, 6 and 7.
// AVX2: llvm.mlir.global private constant @pack_4("{{.*}}\02\03\06\07\00\00\00\00

// Eight doubles fill one register of AVX-512, and two of AVX2.
// CHECK-LABEL: @there_and_back
// AVX512: "llvm.x86.avx512.mask.expand"
// AVX512: "llvm.x86.avx512.mask.compress"
// AVX512-NEXT: opkiln.store_lanes {{.*}} : vector<8xf64>
// AVX2: scf.if
// AVX2: opkiln.load_lanes %{{.*}}[%[[FIRST:.*]] : i64] {{.*}} -> vector<4xf64>
// AVX2: "llvm.x86.avx2.permd"
// AVX2: %[[TAKEN:.*]] = llvm.intr.ctpop
// AVX2: %[[SECOND:.*]] = arith.addi %[[FIRST]], %[[TAKEN]]
// AVX2: opkiln.load_lanes %{{.*}}[%[[SECOND]] : i64]
// AVX2: opkiln.store_lanes {{.*}}[%[[FIRST]] : i64]
// AVX2: opkiln.store_lanes {{.*}}[%[[SECOND]] : i64]
opkiln.operator @there_and_back {
^bb0(%n: i64, %t: !opkiln.tensor<i1, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %s = opkiln.scratch 520 {padded, per_thread} : <f64, 1>
    %mask = opkiln.load_lanes %t[%tile : i64] {along = 0 : i32} : <i1, 1> -> vector<8xi1>
    %x = opkiln.unpack %s[%n] if %mask : vector<8xf64>, vector<8xi1>, <f64, 1>
    opkiln.pack %x, %s[%n] if %mask : vector<8xf64>, vector<8xi1>, <f64, 1>
  }
}
