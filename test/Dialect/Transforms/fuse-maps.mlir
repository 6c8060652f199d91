// RUN: opkiln-opt %s --fuse-maps --canonicalize | FileCheck %s

// CHECK-LABEL: @a_draw_used_twice_is_one_value
// CHECK-NOT: opkiln.temporary
// CHECK: opkiln.map
// CHECK: %[[DRAWN:.*]] = opkiln.draw
// CHECK-NOT: opkiln.{{draw|map|load}}
// CHECK: arith.muli %[[DRAWN]], %[[DRAWN]]
opkiln.operator @a_draw_used_twice_is_one_value {
^bb0(%n: i64, %out: !opkiln.tensor<i32, 1>):
  %first = arith.constant 0 : i32
  %t = opkiln.temporary [%n] : <i32, 1>
  opkiln.map [%n] {
  ^bb0(%i: i64, %flat: i64):
    %v = opkiln.draw %n, %n, %flat, %first : i32 {
    ^bb0(%a: i32, %b: i32, %c: i32, %d: i32):
      opkiln.yield %a : i32
    }
    opkiln.store %v, %t[%i] : <i32, 1>
  }
  opkiln.map [%n] {
  ^bb0(%i: i64, %flat: i64):
    %x = opkiln.load %t[%i] : <i32, 1>
    %y = opkiln.load %t[%i] : <i32, 1>
    %product = arith.muli %x, %y : i32
    opkiln.store %product, %out[%i] : <i32, 1>
  }
}

// CHECK-LABEL: @a_gather_computes_what_it_reads
// CHECK-NOT: opkiln.temporary
// CHECK: opkiln.map [%arg1]
// CHECK: %[[ID:.*]] = opkiln.load %arg2
// CHECK: scf.if
// CHECK-NEXT: opkiln.load %arg3[%[[ID]]]
// CHECK-NEXT: arith.negf
opkiln.operator @a_gather_computes_what_it_reads {
^bb0(%n: i64, %m: i64, %ids: !opkiln.tensor<i64, 1>, %x: !opkiln.tensor<f32, 1>, %out: !opkiln.tensor<f32, 1>):
  %t = opkiln.temporary [%n] : <f32, 1>
  opkiln.map [%n] {
  ^bb0(%i: i64, %flat: i64):
    %v = opkiln.load %x[%i] : <f32, 1>
    %negated = arith.negf %v : f32
    opkiln.store %negated, %t[%i] : <f32, 1>
  }
  opkiln.map [%m] {
  ^bb0(%j: i64, %flat: i64):
    %id = opkiln.load %ids[%j] : <i64, 1>
    %ok = arith.cmpi ult, %id, %n : i64
    %v = opkiln.load %t[%id] if %ok : <f32, 1>
    opkiln.store %v, %out[%j] : <f32, 1>
  }
}

// Fusion would skip the checks of elements that nothing reads.
// CHECK-LABEL: @checked_values_read_elsewhere
// CHECK: opkiln.temporary
// CHECK: opkiln.map {{.*}} {opkiln.apart = ""}
// CHECK: opkiln.map {{.*}} {opkiln.apart = "it reads other elements than its own from that stage"}
opkiln.operator @checked_values_read_elsewhere {
^bb0(%n: i64, %x: !opkiln.tensor<i1, 1>, %out: !opkiln.tensor<i1, 1>):
  %zero = arith.constant 0 : i64
  %t = opkiln.temporary [%n] : <i1, 1>
  opkiln.map [%n] {
  ^bb0(%i: i64, %flat: i64):
    %v = opkiln.load %x[%i] : <i1, 1>
    opkiln.check %v, 0 stage 1 at %flat
    opkiln.store %v, %t[%i] : <i1, 1>
  }
  opkiln.map [%n] {
  ^bb0(%i: i64, %flat: i64):
    %v = opkiln.load %t[%zero] : <i1, 1>
    opkiln.store %v, %out[%i] : <i1, 1>
  }
}

// CHECK-LABEL: @halves_round_in_memory
// CHECK: opkiln.apart = "it reads that stage's output after conversion to its dtype"
opkiln.operator @halves_round_in_memory {
^bb0(%n: i64, %half: !opkiln.tensor<f32, 1, [float16]>, %out: !opkiln.tensor<f32, 1>):
  opkiln.map [%n] {
  ^bb0(%i: i64, %flat: i64):
    %v = arith.sitofp %i : i64 to f32
    opkiln.store %v, %half[%i] : <f32, 1, [float16]>
  }
  opkiln.map [%n] {
  ^bb0(%i: i64, %flat: i64):
    %v = opkiln.load %half[%i] : <f32, 1, [float16]>
    opkiln.store %v, %out[%i] : <f32, 1>
  }
}

// CHECK-LABEL: @repeated_checks_go
// CHECK: opkiln.check %{{.*}}, 0 stage 1
// CHECK-NOT: opkiln.check
opkiln.operator @repeated_checks_go {
^bb0(%n: i64, %limit: i64):
  opkiln.map [%n] {
  ^bb0(%i: i64, %flat: i64):
    %ok = arith.cmpi slt, %i, %limit : i64
    opkiln.check %ok, 0 stage 1 at %flat
  }
  opkiln.map [%n] {
  ^bb0(%i: i64, %flat: i64):
    %ok = arith.cmpi slt, %i, %limit : i64
    opkiln.check %ok, 1 stage 2 at %flat
  }
}

// CHECK-LABEL: @an_operator_can_ask_to_stay_unfused
// CHECK: opkiln.temporary
// CHECK-COUNT-2: opkiln.map
opkiln.operator @an_operator_can_ask_to_stay_unfused attributes {unfused} {
^bb0(%n: i64, %out: !opkiln.tensor<i64, 1>):
  %t = opkiln.temporary [%n] : <i64, 1>
  opkiln.map [%n] {
  ^bb0(%i: i64, %flat: i64):
    opkiln.store %i, %t[%i] : <i64, 1>
  }
  opkiln.map [%n] {
  ^bb0(%i: i64, %flat: i64):
    %x = opkiln.load %t[%i] : <i64, 1>
    opkiln.store %x, %out[%i] : <i64, 1>
  }
}
