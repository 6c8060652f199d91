// Finds the variant that serves a call, to interpret it or compile it alone.
#include "compiler/Tools/Backend.h"

#include "compiler/Interpreter/Interpreter.h"

using namespace llvm;

namespace opkiln {
namespace {

size_t findVariant(const Spec &Operator, const Call &Arguments) {
  std::vector<opkiln_dtype> Chosen;
  for (const TypeVariable &Variable : Operator.TypeVariables)
    Chosen.push_back(Variable.Fallback ? Variable.Fallback
                                       : getMembers(Variable.Allowed).front());
  for (auto [P, Value] : zip_equal(Operator.Params, Arguments.Params))
    if (P.Kind == OPKILN_PARAM_DTYPE && std::holds_alternative<int64_t>(Value))
      Chosen[P.Binds] = static_cast<opkiln_dtype>(std::get<int64_t>(Value));
  uint64_t Absent = 0;
  for (auto [Index, Declared, Tensor] :
       enumerate(Operator.Tensors, Arguments.Tensors)) {
    if (Tensor.isAbsent())
      Absent |= uint64_t{1} << Index;
    else
      Chosen[Declared.TypeVariable] = Tensor.getDType();
  }

  auto Serves = [](opkiln_dtype_set Set, opkiln_dtype DType) {
    return (Set & setOf(DType)) != 0;
  };
  for (auto [Index, Variant] : enumerate(Operator.Variants))
    if (Operator.VariantAbsences[Index] == Absent &&
        all_of_zip(Variant, Chosen, Serves))
      return Index;
  reportFatalInternalError("no variant serves dtypes that inference allows");
}

SmallVector<OperatorOp> getVariants(const Spec &Operator) {
  return to_vector(Operator.Module.get().getOps<OperatorOp>());
}

/// A descriptor with one target, whose one step interprets one variant.
class InterpretedOperator : public opkiln_operator {
public:
  static constexpr const char *TargetName = "interpreter";

  InterpretedOperator(const opkiln_operator &Compiled, const Spec &Operator,
                      size_t Index)
      : opkiln_operator(Compiled), RunCall(Compiled.call), Operator(Operator),
        Variant(getVariants(Operator)[Index]),
        Implementation(*Compiled.implementation) {
    int32_t FirstLocal = OPKILN_HEADER_SLOTS + num_params + num_dimensions;
    for (const opkiln_tensor &Tensor :
         ArrayRef(tensors, num_inputs + num_outputs))
      FirstLocal += OPKILN_VIEW_DIMENSIONS +
                    OPKILN_VIEW_SLOTS_PER_DIMENSION * Tensor.num_dimensions;
    Step = {runTile, TargetName, FirstLocal};
    Plan = {prepare, FirstLocal + 1, OPKILN_MAX_SLOTS, true, 1, &Step};
    Machine = {TargetName, OPKILN_BASELINE, 0, nullptr, nullptr, &Plan};
    Implementation.num_variants = 1;
    Implementation.variant_dtypes = Operator.Variants[Index].data();
    Implementation.variant_absences = nullptr;
    Implementation.num_targets = 1;
    Implementation.targets = &Machine;
    implementation = &Implementation;
    call = enter;
  }
  InterpretedOperator(const InterpretedOperator &) = delete;

private:
  static opkiln_status enter(const opkiln_operator *Op, opkiln_context *Context,
                             const DLTensor *const *Tensors,
                             const opkiln_value *Params, opkiln_rng *Rng) {
    Current = static_cast<const InterpretedOperator *>(Op);
    return Current->RunCall(Op, Context, Tensors, Params, Rng);
  }

  static void prepare(uint64_t *Frame) {
    Frame[OPKILN_SLOT_WORKSPACE_SIZE] = 0;
    Frame[Current->Step.tiles_slot] = 1;
  }

  static void runTile(const uint64_t *Frame, int64_t /*FirstTile*/,
                      int64_t /*EndTile*/) {
    interpret(Current->Operator, Current->Variant, Frame);
  }

  /// A plan's functions carry no data, and the command makes one call at a
  /// time.
  static inline const InterpretedOperator *Current = nullptr;

  decltype(opkiln_operator::call) RunCall;
  const Spec &Operator;
  OperatorOp Variant;
  opkiln_implementation Implementation;
  opkiln_target Machine;
  opkiln_plan Plan;
  opkiln_step Step;
};

} // namespace

Backend getInterpreter(const Spec &Operator, const opkiln_operator &Descriptor,
                       const Call &Arguments) {
  return {InterpretedOperator::TargetName, kDLCPU,
          std::make_shared<InterpretedOperator>(
              Descriptor, Operator, findVariant(Operator, Arguments))};
}

void keepOnlyVariant(Spec &Operator, const Call &Arguments) {
  size_t Kept = findVariant(Operator, Arguments);
  for (auto [Index, Variant] : enumerate(getVariants(Operator)))
    if (Index != Kept)
      Variant.erase();
  Operator.Variants = {Operator.Variants[Kept]};
  Operator.VariantAbsences = {Operator.VariantAbsences[Kept]};
}

} // namespace opkiln
