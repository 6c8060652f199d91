#include "compiler/Emit/Descriptor.h"

#include "compiler/Emit/Constants.h"
#include "compiler/Emit/Inference.h"
#include "dialect/IR/Ops.h"
#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace opkiln {
namespace {

Constant *addTensors(ConstantPool &Pool, ArrayRef<TensorDecl> Tensors) {
  Table<opkiln_tensor> Rows(Tensors.size());
  for (auto [Index, Tensor] : enumerate(Tensors)) {
    opkiln_tensor &Row = Rows[Index];
    Rows.point(Row.name, Pool.addString(Tensor.Name));
    Rows.point(Row.doc, Pool.addString(Tensor.Doc));
    Row.type_variable = Tensor.TypeVariable;
    Row.broadcasts = Tensor.Broadcasts;
    Row.role = Tensor.Role;
    Row.partner = Tensor.Partner;
    Row.num_dimensions = Tensor.Dimensions.size();
    Rows.point(Row.dimensions, Pool.addArray(Tensor.Dimensions));
  }
  return Pool.add(Rows);
}

void setDefault(opkiln_value &Value, const Param &P) {
  // A shape is left out, and inference applies its default last.
  if (P.Kind == OPKILN_PARAM_SHAPE)
    Value.shape.rank = OPKILN_UNKNOWN;
  else if (const auto *Real = std::get_if<double>(&P.Default))
    Value.real = *Real;
  else if (const auto *Integer = std::get_if<int64_t>(&P.Default))
    Value.integer = P.Kind == OPKILN_PARAM_DTYPE ? 0 : *Integer;
}

Constant *addParams(ConstantPool &Pool, ArrayRef<Param> Params) {
  Table<opkiln_param> Rows(Params.size());
  for (auto [Index, P] : enumerate(Params)) {
    opkiln_param &Row = Rows[Index];
    Rows.point(Row.name, Pool.addString(P.Name));
    Rows.point(Row.doc, Pool.addString(P.Doc));
    Row.kind = P.Kind;
    Row.required = P.isRequired();
    setDefault(Row.default_value, P);
    Row.num_choices = P.Choices.size();
    Rows.point(Row.choices, Pool.addStrings(P.Choices));
    Row.binds = P.Binds;
    Row.tensor = P.Tensor;
    Row.may_be_tensor = P.MayBeTensor;
  }
  return Pool.add(Rows);
}

Constant *addTypeVariables(ConstantPool &Pool,
                           ArrayRef<TypeVariable> Variables) {
  Table<opkiln_type_variable> Rows(Variables.size());
  for (auto [Index, Variable] : enumerate(Variables)) {
    Rows.point(Rows[Index].name, Pool.addString(Variable.Name));
    Rows[Index].allowed = Variable.Allowed;
    Rows[Index].fallback = Variable.Fallback;
  }
  return Pool.add(Rows);
}

Constant *addDimensions(ConstantPool &Pool, ArrayRef<Dimension> Dimensions) {
  Table<opkiln_dimension> Rows(Dimensions.size());
  for (auto [Index, D] : enumerate(Dimensions)) {
    Rows.point(Rows[Index].name, Pool.addString(D.Name));
    Rows[Index].is_group = D.IsGroup;
    Rows[Index].is_sum = D.IsSum;
    Rows[Index].num_terms = D.Terms.size();
    Rows.point(Rows[Index].terms, Pool.addArray(D.Terms));
    Rows[Index].constant = D.Constant;
    Rows[Index].is_row = D.IsRow;
  }
  return Pool.add(Rows);
}

Constant *addArguments(ConstantPool &Pool,
                       ArrayRef<Gradient::Argument> Arguments) {
  Table<opkiln_gradient_argument> Rows(Arguments.size());
  for (auto [Index, Argument] : enumerate(Arguments)) {
    opkiln_gradient_argument &Row = Rows[Index];
    Rows.point(Row.name, Pool.addString(Argument.Name));
    Row.source = Argument.Source;
    Row.index = Argument.Index;
    setDefault(Row.constant, {.Default = Argument.Constant});
  }
  return Pool.add(Rows);
}

bool isUnread(const Spec &Operator, unsigned Input) {
  return all_of(Operator.Module.get().getOps<OperatorOp>(), [&](OperatorOp Op) {
    auto Tensors =
        Op.getBody()->getArguments().take_back(Operator.Tensors.size());
    return Tensors[Input].use_empty();
  });
}

/// The spec's, then one with no callee for each other input that only gives its
/// type.
std::vector<Gradient> listGradients(const Spec &Operator) {
  std::vector<Gradient> All = Operator.Gradients;
  for (int32_t Input = 0; std::cmp_less(Input, Operator.NumInputs); ++Input)
    if (isUnread(Operator, Input) &&
        none_of(All, [&](const Gradient &G) { return G.Input == Input; }))
      All.push_back({.Input = Input});
  return All;
}

Constant *addGradients(ConstantPool &Pool, ArrayRef<Gradient> Gradients) {
  Table<opkiln_gradient> Rows(Gradients.size());
  for (auto [Index, G] : enumerate(Gradients)) {
    opkiln_gradient &Row = Rows[Index];
    Row.input = G.Input;
    if (!G.Callee.empty())
      Rows.point(Row.callee, Pool.addString(G.Callee));
    Row.output = G.Output;
    Row.num_arguments = G.Arguments.size();
    Rows.point(Row.arguments, addArguments(Pool, G.Arguments));
  }
  return Pool.add(Rows);
}

Constant *addChecks(ConstantPool &Pool, ArrayRef<Check> Checks) {
  Table<opkiln_check> Rows(Checks.size());
  for (auto [Index, C] : enumerate(Checks)) {
    opkiln_check &Row = Rows[Index];
    Rows.point(Row.name, Pool.addString(C.Name));
    Row.status = C.Status;
    Row.num_subjects = C.Subjects.size();
    Rows.point(Row.subjects, Pool.addArray(C.Subjects));
    Rows.point(Row.text, Pool.addStrings(C.Text));
  }
  return Pool.add(Rows);
}

Constant *addSteps(ConstantPool &Pool, ArrayRef<LaunchStep> Steps,
                   const Target &Machine) {
  Table<opkiln_step> Rows(Steps.size());
  for (auto [Index, Step] : enumerate(Steps)) {
    opkiln_step &Row = Rows[Index];
    if (!Machine.isGPU())
      Rows.point(Row.cpu_kernel, Pool.declareFunction(Step.Kernel));
    Rows.point(Row.name, Pool.addString(Step.Kernel));
    Row.tiles_slot = Step.TilesSlot;
    Row.threads = Step.Threads;
    Row.loop_steps = Step.LoopSteps;
    Row.loop_slot = Step.LoopSlot;
  }
  return Pool.add(Rows);
}

Constant *addPlans(ConstantPool &Pool, ArrayRef<LaunchPlan> Plans,
                   const Target &Machine) {
  Table<opkiln_plan> Rows(Plans.size());
  for (auto [Index, Plan] : enumerate(Plans)) {
    opkiln_plan &Row = Rows[Index];
    Rows.point(Row.prepare, Pool.declareFunction(Plan.Prepare));
    Row.pool_slot = Plan.PoolSlot;
    Row.num_slots = Plan.NumSlots;
    Row.kernels_can_fail = Plan.KernelsCanFail;
    Row.num_steps = Plan.Steps.size();
    Rows.point(Row.steps, addSteps(Pool, Plan.Steps, Machine));
  }
  return Pool.add(Rows);
}

Constant *addTargets(ConstantPool &Pool, ArrayRef<Target> Targets,
                     ArrayRef<TargetCode> AllCode) {
  Table<opkiln_target> Rows(Targets.size());
  for (auto [Index, Machine, Code] : enumerate(Targets, AllCode)) {
    opkiln_target &Row = Rows[Index];
    Rows.point(Row.name, Pool.addString(Machine.Name));
    Row.architecture = Machine.Architecture;
    Row.compute_capability = Machine.ComputeCapability;
    if (!Code.Image.empty())
      Rows.point(Row.image, Pool.declareData(Code.Image));
    if (!Code.Cubin.empty())
      Rows.point(Row.cubin, Pool.declareData(Code.Cubin));
    Rows.point(Row.plans, addPlans(Pool, Code.Plans, Machine));
  }
  return Pool.add(Rows);
}

Constant *addImplementation(ConstantPool &Pool, const Spec &Operator,
                            ArrayRef<Target> Targets,
                            ArrayRef<TargetCode> Code) {
  std::vector<opkiln_dtype_set> VariantDTypes;
  for (const std::vector<opkiln_dtype_set> &Variant : Operator.Variants)
    append_range(VariantDTypes, Variant);

  Table<opkiln_implementation> Row;
  Row.point(Row->apply_rules, Pool.declareFunction(getRulesName(Operator)));
  Row->num_variants = Operator.Variants.size();
  Row.point(Row->variant_dtypes, Pool.addArray(VariantDTypes));
  Row->num_targets = Targets.size();
  Row.point(Row->targets, addTargets(Pool, Targets, Code));
  Row->num_checks = Operator.Checks.size();
  Row.point(Row->checks, addChecks(Pool, Operator.Checks));
  Row->shardable = Operator.Shardable;
  Row.point(Row->loaded_images, Pool.addWord());
  if (any_of(Operator.Tensors, [](const TensorDecl &Tensor) {
        return Tensor.isOptional() || Tensor.isOnRequest();
      }))
    Row.point(Row->variant_absences, Pool.addArray(Operator.VariantAbsences));
  return Pool.add(Row);
}

} // namespace

void addDescriptor(Module &Host, const Spec &Operator, const Names &Naming,
                   ArrayRef<Target> Targets, ArrayRef<TargetCode> Code) {
  ConstantPool Pool(Host);
  Table<opkiln_operator> Row;
  Row->abi_version = OPKILN_ABI_VERSION;
  Row.point(Row->name, Pool.addString(Operator.getPublicName()));
  Row.point(Row->summary, Pool.addString(Operator.Summary));
  Row.point(Row->doc, Pool.addString(Operator.Doc));
  Row->num_inputs = Operator.NumInputs;
  Row->num_outputs = Operator.Tensors.size() - Operator.NumInputs;
  Row.point(Row->tensors, addTensors(Pool, Operator.Tensors));
  Row->num_params = Operator.Params.size();
  Row.point(Row->params, addParams(Pool, Operator.Params));
  Row->num_type_variables = Operator.TypeVariables.size();
  Row.point(Row->type_variables,
            addTypeVariables(Pool, Operator.TypeVariables));
  Row->num_dimensions = Operator.Dimensions.size();
  Row.point(Row->dimensions, addDimensions(Pool, Operator.Dimensions));
  Row->draw_sites = Operator.DrawSites;
  std::vector<Gradient> Gradients = listGradients(Operator);
  Row->num_gradients = Gradients.size();
  Row.point(Row->gradients, addGradients(Pool, Gradients));
  Row.point(Row->call, Pool.declareFunction("opkiln_run_call"));
  Row.point(Row->infer, Pool.declareFunction("opkiln_run_infer"));
  Row.point(Row->workspace_size,
            Pool.declareFunction("opkiln_run_workspace_size"));
  Row.point(Row->implementation,
            addImplementation(Pool, Operator, Targets, Code));

  if (Operator.PrecedesTensorForm)
    Row.point(Row->tensor_form,
              Pool.declareData(Naming.getTensorFormDescriptor(Operator)));

  GlobalVariable *Descriptor = Pool.add(Row);
  Descriptor->setName(Naming.getDescriptor(Operator));
  Descriptor->setLinkage(GlobalValue::ExternalLinkage);
  Descriptor->setDSOLocal(false);
}

void addLibrary(Module &Host, ArrayRef<Spec> Operators, const Names &Naming,
                ArrayRef<std::string> Entries) {
  ConstantPool Pool(Host);
  std::vector<std::string> Descriptors;
  for (const Spec &Operator : Operators)
    if (Operator.FormOf.empty())
      Descriptors.push_back(Naming.getDescriptor(Operator));
  Table<const opkiln_operator *> List(Descriptors.size());
  for (auto [Index, Name] : enumerate(Descriptors))
    List.point(List[Index], Pool.declareData(Name));

  Table<opkiln_library> Row;
  Row->abi_version = OPKILN_ABI_VERSION;
  Row.point(Row->name, Pool.addString(Naming.getPrefix()));
  Row->num_operators = Descriptors.size();
  Row.point(Row->operators, Pool.add(List));
  Constant *Library = Pool.add(Row);

  for (const std::string &Name : Entries) {
    auto *Entry = Function::Create(FunctionType::get(Library->getType(), false),
                                   GlobalValue::ExternalLinkage, Name, Host);
    IRBuilder<>(BasicBlock::Create(Host.getContext(), "", Entry))
        .CreateRet(Library);
  }
}

} // namespace opkiln
