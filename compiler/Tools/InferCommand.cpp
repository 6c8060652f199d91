#include "compiler/Tools/Backend.h"
#include "compiler/Tools/Command.h"
#include "compiler/Tools/Installation.h"
#include "compiler/Tools/Literal.h"
#include "compiler/Tools/TypeText.h"
#include "dialect/IR/Ops.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace opkiln {
namespace {

Error runInfer();

Command Infer("infer", "Complete the shapes and dtypes of a call", runInfer);
SpecLoader Loader(Infer);
cl::opt<std::string> SpecName(cl::Positional, cl::desc("SPEC"), cl::sub(Infer));
cl::list<std::string> Words(cl::Positional, cl::sub(Infer),
                            cl::desc("[TENSOR=TYPE | PARAMETER=VALUE]..."));
cl::opt<opkiln_infer_flag> Only(
    "only", cl::desc("Infer one half of the types"), cl::sub(Infer),
    cl::init(OPKILN_INFER_ALL),
    cl::values(clEnumValN(OPKILN_INFER_SHAPES, "shapes", "Ranks and sizes"),
               clEnumValN(OPKILN_INFER_DTYPES, "dtypes", "Dtypes")));
cl::opt<bool> NoDefaults("no-defaults", cl::sub(Infer),
                         cl::desc("Apply no default shape or dtype"));

/// Constraints on shapes are part of a plan, but need none of its kernels.
Expected<const opkiln_operator *> compileInference(const Spec &Operator) {
  if (none_of(Operator.Checks,
              [](const Check &C) { return C.Status == OPKILN_ERROR_SHAPE; }))
    return compileAndLoad(Operator, {});
  for (OperatorOp Variant : Operator.Module.get().getOps<OperatorOp>())
    for (mlir::Operation &Op :
         make_early_inc_range(reverse(*Variant.getBody())))
      if (isa<MapOp, KernelOp, TemporaryOp, LaunchLoopOp>(Op))
        Op.erase();
  return compileAndLoad(Operator, cantFail(parseTarget("x86-64")));
}

Error runInfer() {
  Spec Operator;
  Example Named;
  Arguments Given;
  if (Error E = Loader.load(SpecName).moveInto(Operator))
    return E;
  if (Error E = splitAssignments(Words).moveInto(Named))
    return E;
  chooseForm(Operator, Named);
  Expected<const opkiln_operator *> Descriptor = compileInference(Operator);
  if (!Descriptor)
    return Descriptor.takeError();
  if (Error E = sortArguments(Operator, **Descriptor, Named).moveInto(Given))
    return E;
  for (auto [P, Value] : zip_equal(Operator.Params, Given.Params))
    if (Only != OPKILN_INFER_DTYPES && P.isRequired() && P.Binds >= 0 &&
        std::holds_alternative<std::monostate>(Value))
      return createStringError("no value for '" + P.Name +
                               "', which shapes depend on");
  std::vector<opkiln_type> Types;
  for (auto [Tensor, Text] : zip_equal(Operator.Tensors, Given.Tensors)) {
    opkiln_type &Type = Types.emplace_back();
    if (std::optional<HostTensor> StandIn = readStandIn(Tensor, Text))
      Type = StandIn->getType();
    else if (Tensor.Role == OPKILN_TENSOR_OR_SCALAR && Text &&
             parseNumber(*Text))
      Type = {static_cast<opkiln_dtype>(Tensor.Partner), 0};
    else if (Error E = parseType(Text.value_or("?")).moveInto(Type))
      return blame(Tensor.Name, std::move(E));
  }

  uint32_t Flags =
      NoDefaults ? Only & ~OPKILN_INFER_DEFAULTS : Only | OPKILN_INFER_DEFAULTS;
  Expected<bool> IsComplete =
      inferTypes(Operator, **Descriptor, Types, Given.Params, Flags);
  if (!IsComplete)
    return IsComplete.takeError();
  for (auto [Tensor, Type] : zip_equal(Operator.Tensors, Types))
    outs() << Tensor.Name << "=" << formatType(Type) << "\n";
  outs().flush();
  if (!*IsComplete)
    WithColor::note() << "the types are incomplete\n";
  return Error::success();
}

} // namespace
} // namespace opkiln
