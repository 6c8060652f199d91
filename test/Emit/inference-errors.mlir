// RUN: opkiln-opt %s --split-input-file --verify-diagnostics

opkiln.inference @axis_outside_its_rule {
  // expected-error @below {{`at` is a position in the dimensions}}
  opkiln.unify_axis 0 = tensor 0 [0, 1] at 2
}

// -----

opkiln.inference @negative_size {
  // expected-error @below {{attribute 'sizes' failed to satisfy constraint}}
  opkiln.default_group 0 = [2, -1]
}

// -----

// expected-error @below {{expects parent op 'opkiln.inference'}}
opkiln.unify_dtype tensor 0 = variable 0
