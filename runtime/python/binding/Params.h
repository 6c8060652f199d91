// Turns Python's values into an operator's parameters.
#ifndef OPKILN_PYTHON_PARAMS_H
#define OPKILN_PYTHON_PARAMS_H

#include "Support.h"

#include <array>

namespace opkiln::python {

using ShapeStorage = std::array<int64_t, OPKILN_MAX_RANK>;

/// A shape's sizes go to `Storage`. A dtype that belongs to one library of
/// arrays sets `ImpliedKind`.
opkiln_value readParam(const opkiln_param &Param, Argument Where,
                       nb::handle Value, ShapeStorage *Storage,
                       nb::object &ImpliedKind);

/// For an input that may be a count, and is no array.
int64_t readCount(Argument Where, nb::handle Value);

struct Shard {
  ShapeStorage WholeShape;
  ShapeStorage Origin;
  opkiln_shard View;
};

/// Reads a pair of the whole shape and the origin.
const opkiln_shard *readShard(const char *Operator, nb::handle Value,
                              Shard &Storage);

} // namespace opkiln::python

#endif // OPKILN_PYTHON_PARAMS_H
