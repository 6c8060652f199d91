// Reads the calls that give the gradients of an operator's inputs.
#ifndef OPKILN_COMPILER_SPEC_GRADIENTS_H
#define OPKILN_COMPILER_SPEC_GRADIENTS_H

#include "compiler/Spec/JsonReader.h"
#include "compiler/Spec/Operators.h"

namespace opkiln::spec {

/// Needs the signature and the first file of `Forward`.
void readGradients(const Json &Root, JsonReader &Reader,
                   const OperatorLoader &Operators, Spec &Forward);

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_GRADIENTS_H
