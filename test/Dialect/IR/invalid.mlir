// RUN: opkiln-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{takes i64, f64 and tensors, but not 'f32'}}
opkiln.operator @op {
^bb0(%x: f32):
}

// -----

opkiln.operator @op {
// expected-error @below {{unknown dtype 'int4'}}
^bb0(%x: !opkiln.tensor<i32, 1, [int4]>):
}

// -----

opkiln.operator @op {
// expected-error @below {{integer elements cannot be stored as float32}}
^bb0(%x: !opkiln.tensor<i32, 1, [float32]>):
}

// -----

opkiln.operator @op {
// expected-error @below {{elements must be integers, f32 or f64}}
^bb0(%x: !opkiln.tensor<f16, 1>):
}

// -----

opkiln.operator @op {
^bb0(%n: i64, %x: !opkiln.tensor<i64, 1>):
  // expected-error @below {{has 1 dimensions, but its tensor has 2}}
  %t = opkiln.temporary [%n] : <i64, 2>
}

// -----

opkiln.operator @op {
^bb0(%n: i64, %x: !opkiln.tensor<i64, 1>):
  // expected-error @below {{must store its element type}}
  %t = opkiln.temporary [%n] : <i64, 1, [int32]>
}

// -----

opkiln.operator @op {
^bb0(%n: i64, %x: !opkiln.tensor<i64, 1>):
  // expected-error @below {{needs a block with 2 i64 indices}}
  opkiln.map [%n] {
  ^bb0(%i: i64):
  }
}

// -----

opkiln.operator @op {
^bb0(%n: i64, %x: !opkiln.tensor<i64, 1>):
  // expected-error @below {{has no dimension 1}}
  opkiln.map [%n] attributes {groups = array<i32: 1>} {
  ^bb0(%i: i64, %flat: i64):
  }
}

// -----

opkiln.operator @op {
^bb0(%n: i64, %x: !opkiln.tensor<i64, 1>):
  // expected-error @below {{must be inside a map or a kernel}}
  %v = opkiln.load %x[%n] : <i64, 1>
}

// -----

opkiln.operator @op {
^bb0(%n: i64, %x: !opkiln.tensor<i64, 1>):
  // expected-error @below {{must be inside a map or a kernel}}
  %seed, %offset = opkiln.rng_state
}

// -----

opkiln.operator @op {
^bb0(%n: i64, %x: !opkiln.tensor<i64, 1>):
  // expected-error @below {{must be inside a kernel}}
  %s = opkiln.scratch 4 : <i64, 1>
}

// -----

opkiln.operator @op {
^bb0(%n: i64, %x: !opkiln.tensor<i64, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    // expected-error @below {{has 2 dimensions, but its tensor has 1}}
    opkiln.store %n, %x[%n, %n] : <i64, 1>
  }
}

// -----

opkiln.operator @op {
^bb0(%n: i64, %x: !opkiln.tensor<i64, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    // expected-error @below {{needs a scratch array}}
    %sum = opkiln.reduce addi %x, %n : <i64, 1>
  }
}

// -----

opkiln.operator @op {
^bb0(%n: i64, %x: !opkiln.tensor<i64, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %s = opkiln.scratch 4 : <i64, 1>
    opkiln.parallel %n {
    ^bb0(%j: i64):
      // expected-error @below {{must be outside parallel loops}}
      %sum = opkiln.scan %s, %n : <i64, 1>
    }
  }
}

// -----

opkiln.operator @op {
^bb0(%n: i64, %x: !opkiln.tensor<i64, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    // expected-error @below {{needs a power of two for its lanes}}
    opkiln.parallel %n attributes {lanes = 3 : i32} {
    ^bb0(%j: i64):
    }
  }
}

// -----

opkiln.operator @op {
^bb0(%n: i64, %x: !opkiln.tensor<i64, 1>):
  %ok = arith.constant false
  // expected-error @below {{has a number or stage too large}}
  opkiln.check %ok, 4096 stage 0 at %n
}

// -----

opkiln.operator @op {
^bb0(%n: i64, %x: !opkiln.tensor<i64, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %attempt = arith.trunci %n : i64 to i32
    // expected-error @below {{must yield a power-of-two number of values}}
    %v = opkiln.draw %n, %n, %n, %attempt : i32 {
    ^bb0(%a: i32, %b: i32, %c: i32, %d: i32):
      opkiln.yield %a, %b, %c : i32, i32, i32
    }
  }
}

// -----

opkiln.operator @op {
^bb0(%n: i64, %x: !opkiln.tensor<i64, 1>):
  opkiln.kernel %n {
  ^bb0(%tile: i64):
    %attempt = arith.trunci %n : i64 to i32
    // expected-error @below {{may use only its words and constants}}
    %v = opkiln.draw %n, %n, %n, %attempt : i32 {
    ^bb0(%a: i32, %b: i32, %c: i32, %d: i32):
      opkiln.yield %attempt : i32
    }
  }
}
