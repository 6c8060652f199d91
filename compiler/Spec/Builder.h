// Builds one variant's `opkiln.operator` by evaluating the syntax tree. What is
// known at compile time is computed, calls are inlined, and the rest becomes
// IR.
#ifndef OPKILN_COMPILER_SPEC_BUILDER_H
#define OPKILN_COMPILER_SPEC_BUILDER_H

#include "compiler/Spec/Arithmetic.h"
#include "compiler/Spec/Flow.h"
#include "compiler/Spec/Operators.h"
#include "compiler/Spec/Signature.h"
#include "compiler/Spec/Tilings.h"
#include "dialect/IR/Ops.h"

namespace opkiln::spec {

/// The code of a spec.
struct Program {
  Module Home;
  std::vector<Constraint> Requires;
  Statements Body;
  SMLoc Place;
  std::vector<SMLoc> TensorPlaces;
};

class Builder {
public:
  Builder(Spec &Result, const Program &Code, const Variant &Chosen,
          OperatorLoader &Operators, Diagnostics &Diag)
      : Result(Result), Code(Code), Types(Chosen.Types), Absent(Chosen.Absent),
        Operators(Operators), Diag(Diag),
        Ops(Result.Module->getContext(), Diag) {}

  /// Adds the operator, its checks and its draw sites to the `Spec`.
  void buildOperator();

  static SmallVector<StringRef> getBuiltinNames();

private:
  using Action = llvm::function_ref<void()>;

  /// Where code runs. `Sealed` code sees only its arguments and has no effects.
  enum class Level : uint8_t { Host, Map, Tile, Parallel, Sealed };

  struct Binding {
    StringRef Name;
    Item Content;
    /// For a `var`, its place in `LocalFlow::Variables`.
    std::optional<size_t> Variable;
    const Binding *Outer = nullptr;
    /// Of this name and the outer ones.
    unsigned Count = 1;
  };

  /// What the statement being built can see and do.
  struct Scope {
    const Module *Home = nullptr;
    const Binding *Names = nullptr;
    /// Earlier variables lie outside the enclosing stage or parallel loop.
    size_t FirstAssignable = 0;
    bool CanReturn = false;
    OpenLoop *Breaks = nullptr;
  };

  struct Closure {
    Overloads Self;
    Scope Sees;
    bool IsSealed = false;
  };

  /// The host code, map, kernel or parallel loop being built.
  struct Stage {
    Level Is = Level::Host;
    mlir::Block *Body = nullptr;
    /// A map's flat index, or an iteration's number within its tile.
    Value Element;
    Value Tile;
    /// What a map writes.
    SmallVector<Tensor *> Targets;
    bool FollowsParallel = false;
    int64_t ScratchBytes = 0;
  };

  // Operator.cpp
  void declareArguments();
  Tensor &declareTensor(const TensorDecl &Declared, ArrayRef<Scalar> Extents);
  void finishOperator();
  Item fail(const Twine &Message);
  /// Counts a node against the limits; false after any error.
  bool admitNode();
  void bind(StringRef Name, Item Content);
  const Binding *findLocal(StringRef Name) const;
  Item lookUp(StringRef Name);
  Item failUnknown(StringRef Name, ArrayRef<std::string> AlsoKnown = {});

  // Expressions.cpp
  Items evaluateAll(const Expr &Node);
  Items evaluateAll(ArrayRef<const Expr *> Nodes);
  Item evaluate(const Expr &Node);
  Value evaluateAs(const Expr &Node, ScalarType Type, const Twine &Role);
  Value evaluateCondition(const Expr &Node);
  Item evaluateUnary(const Expr &Node);
  Items evaluateLazily(const Expr &Node);
  Item combine(BinaryOp Op, const Item &Left, const Item &Right);
  Item combineNumbers(BinaryOp Op, const Item &Left, const Item &Right);
  Value areEqual(const TypeValue &Left, const TypeValue &Right);
  Value isChoice(const EnumValue &Enum, StringRef Choice);
  Value getDTypeCode(const TypeValue &Type);
  Value materialize(const Literal &Number, ScalarType Type);
  Value coerce(const Item &Given, ScalarType Type, const Twine &Role);
  /// Gives numbers their common type.
  SmallVector<Scalar, 3> unify(ArrayRef<Item> Numbers, const Twine &Role);
  Scalar toScalar(const Item &Given, const Twine &Role);
  bool checkCount(const Items &Given, size_t Count);

  // Calls.cpp
  Items evaluateCall(const Expr &Node);
  Items call(const Item &Target, Items Arguments);
  const Definition *pickOverload(const Callee &Function,
                                 const Items &Arguments);
  Items inlineDefinition(const Definition &Defined, Items Arguments,
                         const Scope *Sees = nullptr);
  Item makeClosure(const Definition &Defined);
  Items runUntilReturn(const Statements &Body);
  LocalFlow startLocalFlow(std::vector<Scalar> Variables);

  // OperatorCall.cpp
  class OperatorCall;
  /// Null unless the node calls an operator.
  const Spec *findOperator(const Expr &Node);
  Items callOperator(const Spec &Callee, const Expr &Call,
                     ArrayRef<Tensor *> Outputs = {});
  /// False unless the targets are whole tensors.
  bool assignTensors(const Stmt &Node);
  Item evaluateArgument(const Expr &Argument);
  Shape toShape(const Item &Given);
  /// The size of one axis, even from the extent of a group.
  Scalar toAxis(const Item &Given, const Twine &Role);
  Item evaluateShape(const Expr &Node);
  Item buildShape(StringRef Name, const Items &Arguments);

  // Builtins.cpp
  struct Builtin;
  static ArrayRef<Builtin> getBuiltins();
  Items callBuiltin(StringRef Name, const Items &Arguments);
  SmallVector<Scalar, 3> getOperands(StringRef Name, ArrayRef<Item> Arguments,
                                     bool (*Accepts)(ScalarType),
                                     StringRef Accepted);
  Item buildFloatFunction(StringRef Name, const Items &Arguments);
  Item buildAxisSize(StringRef Name, const Items &Arguments);
  Item buildAbs(StringRef Name, const Items &Arguments);
  Item buildMinMax(StringRef Name, const Items &Arguments);
  Item buildBitFunction(StringRef Name, const Items &Arguments);
  Item buildRarely(StringRef Name, const Items &Arguments);
  Item buildExtent(StringRef Name, const Items &Arguments);

  // Conversions.cpp
  TypeValue getType(const Item &Given, const Twine &Role);
  ScalarType getValueType(const Item &Given, const Twine &Role);
  Item convert(const Item &Type, const Item &Given);
  Item buildRoundTo(StringRef Name, const Items &Arguments);
  Scalar wrap(const Scalar &Integer, const TypeValue &Type);
  /// What is left of a value in an element of the array's dtype.
  Scalar narrow(const Scalar &Computed, const Tensor &Array);
  Item buildBitcast(StringRef Name, const Items &Arguments);
  Item buildTypeof(StringRef Name, const Items &Arguments);

  // Statements.cpp
  /// Runs `Then` after the statements, on the paths that reach their end.
  void run(ArrayRef<const Stmt *> Body, Action Then = [] {});
  void execute(const Stmt &Node);
  void executeDeclaration(const Stmt &Node);
  void executeAssignment(const Stmt &Node);
  void assignVariable(const Expr &Target, const Item &Given,
                      std::optional<BinaryOp> Combine);
  void executeExit(const Stmt &Node);

  // Branches.cpp
  class Join;
  /// True if it has taken `Rest` into one of its arms.
  bool executeIf(const Stmt &Node, Action Rest);
  void unlessExited(Action Rest);
  Items choose(Value Condition, llvm::function_ref<Items()> IfTrue,
               llvm::function_ref<Items()> IfFalse, bool MaySpeculate = true);
  void extend(Arm &Side, Action Build);
  void extendIf(Value Condition, bool Holds, Arm &Side, Action Build);
  void joinItems(Join &Joined, Items &Then, const Items &Else,
                 const Twine &Role);
  void joinResults(Join &Joined, LocalFlow &Then, const LocalFlow &Else);
  Items joinArms(Value Condition, Arm &Then, Arm &Else);

  // Loops.cpp
  void executeLoop(const Stmt &Node);
  void executeWhile(const Stmt &Node);
  void executeFor(const Stmt &Node);
  void openLoop(OpenLoop &Loop);
  void runLoopBody(OpenLoop &Loop, const Stmt &Node, Value Index = {});
  void closeLoop(OpenLoop &Loop, Flow &Exit);
  void buildWhile(OpenLoop &Loop, Value Continues,
                  std::unique_ptr<mlir::Block> After, Flow Exit);
  void carryExit(OpenLoop &Loop, LocalFlow &Exit);
  Value evaluateCount(const Stmt &Node);
  void checkTrips(Value IsWithinBound);

  // Message.cpp
  class Message;
  std::string spellRule(const Constraint &Required);
  void describeRule(const Constraint &Required, Message &Text);
  void expandMessage(const Identifier &Pattern, Message &Text);
  void addSubject(Message &Text, StringRef Name, const Item &Subject,
                  bool ValueAlone);

  // Checks.cpp
  void checkIgnoresDTypes(const Constraint &Required);
  void executeRequire(const Constraint &Required);
  /// A check of the compiler's own. Each `{}` stands for one of `Values`.
  void addCheck(Value Condition, StringRef Name, const Twine &Pattern,
                ArrayRef<Scalar> Values = {});
  void emitCheck(Value Condition, StringRef Name, StringRef Rule, Message Text,
                 Value Position = {});
  void checkSameExtent(Value Same, StringRef Callee, StringRef Name,
                       const Scalar &First, const Scalar &Second);
  Value getPosition();
  /// The inputs that a rule names.
  SmallVector<Tensor *> findInputs(const Constraint &Required);

  // Accesses.cpp
  struct Access {
    Tensor *Array = nullptr;
    std::vector<Value> Indices;
    Value Guard;
  };
  Tensor *getTensor(const Item &Given, const Twine &Role);
  /// Null after an error, such as a wrong number of indices.
  Tensor *evaluateIndexed(const Expr &Node);
  std::optional<Access> evaluateAccess(const Expr &Node);
  void checkIndices(Access &Element);
  Item evaluateElement(const Expr &Node);
  Item load(const Access &Element);
  /// Also serves a count, and a scalar that is passed by value.
  Value emitLoad(const Access &Element);
  /// An element of a parameter that may be a tensor, where it is a scalar.
  std::optional<Item> indexScalar(const Expr &Node);
  Item buildGiven(StringRef Name, const Items &Arguments);
  void store(const Access &Element, const Item &Given);
  std::optional<int64_t> getCeiling(Value Number) const;
  bool isBelow(Value Index, Value Extent) const;
  /// A condition that holds here and puts the index in bounds, or null.
  Value proveInside(Value Index, Value Extent);

  // Updates.cpp
  void guardUpdates();
  void accumulate(const Tensor &Output);
  void checkInPlace(const Tensor &Output);
  Value isAdding(const Tensor &Output);
  /// A map over an output, which has no elements unless the condition holds.
  void buildMapIf(Value Condition, const Tensor &Output,
                  llvm::function_ref<void(mlir::ValueRange)> Build);
  void workOnCopy(const Tensor &Output);
  void checkBeforeWriting();
  /// The places in `Stages` of those with an access of this kind.
  template <typename AccessOp> SmallVector<size_t> findStages(Value Array);
  void failAt(mlir::Operation *Op, const Twine &Message);

  // Draws.cpp
  Item buildDraw(StringRef Name, const Items &Arguments);
  Value takeAttempt(unsigned Site);
  Value getAttempts(const Flow &From, unsigned Site) const;

  // Sharing.cpp
  bool isOverFirstOutput() const;
  Item buildSharers(StringRef Name, const Items &Arguments);
  Items callOnce(Items Arguments);

  // Maps.cpp
  bool checkAtTop(StringRef What);
  bool isGroup(const Scalar &Extent) const;
  void buildInside(const Stage &Inner, Action Build);
  void buildMap(ArrayRef<Scalar> Extents, SmallVector<Tensor *> Targets,
                llvm::function_ref<void(mlir::ValueRange)> Build);
  void executeMap(const Stmt &Node);
  bool checkMapTargets(const Stmt &Node, ArrayRef<Tensor *> Targets);
  void checkElements(const Constraint &Required, mlir::ValueRange Indices);
  void placeRequires(MapOp Map);
  void placeRemainingRequires();

  // Kernels.cpp
  void executeKernel(const Stmt &Node);
  Value countEarlierIterations(Value Count);
  void executeParallel(const Stmt &Node);
  void executeTemp(const Stmt &Node);
  void allocate(Tensor &Array);
  void executeScratch(const Stmt &Node);
  Tensor &declareArray(const Stmt &Node, Tensor::Kind Kind);
  Item buildOnGPU(StringRef Name, const Items &Arguments);

  // Collectives.cpp
  Tensor *getScratch(StringRef Name, const Item &Given, bool TakesFloats);
  Value checkFits(StringRef Name, const Tensor &Array, const Item &Count);
  Item buildReduce(StringRef Name, const Items &Arguments);
  Item buildScan(StringRef Name, const Items &Arguments);
  Items buildRank(StringRef Name, const Items &Arguments);
  Items buildAtomic(StringRef Name, const Items &Arguments);
  Items buildPrefetch(StringRef Name, const Items &Arguments);

  // Coverage.cpp
  class Coverage;
  Item buildTileCount(StringRef Name, const Items &Arguments);
  Items buildTileSpan(StringRef Name, const Items &Arguments);
  /// Gives `first + j` and `x & mask` their ends.
  void noteTileIndex(Value Index);
  void checkCoverage();

  // HostControl.cpp
  /// Takes kernels and temporaries out of the host's branches and loops.
  void liftStages();

  // Streams.cpp
  Item buildNewStream(StringRef Name, const Items &Arguments);
  Items buildDrawAt(StringRef Name, const Items &Arguments);
  Items buildDrawFrom(StringRef Name, const Items &Arguments);
  unsigned takeSite();

  Spec &Result;
  const Program &Code;
  ArrayRef<TypeValue> Types;
  uint64_t Absent;
  OperatorLoader &Operators;
  Diagnostics &Diag;
  Arithmetic Ops;
  OperatorOp Operator;

  Scope Current;
  Stage Here;
  Flow State;
  /// Outermost first, across inlined calls.
  SmallVector<OpenLoop *> Loops;
  SmallVector<const Definition *> Inlining;
  unsigned Nesting = 0;
  unsigned Size = 0;
  unsigned DrawSites = 0;

  Tilings Tiles;
  /// The draw sites of each stream, in the order of their first use.
  std::vector<SmallVector<unsigned>> Streams;
  /// The `draw_at` or `draw_from` being built.
  struct KeyedDraws {
    size_t Stream;
    Value Element;
    /// In place of the stream and the call's generator.
    Value Seed, Offset;
    size_t SitesTaken = 0;
  };
  std::optional<KeyedDraws> Keyed;
  Items callKeyed(StringRef Name, const KeyedDraws &Key, const Item &Function);

  std::deque<Closure> Closures;
  std::deque<Binding> Bindings;
  const Binding *OperatorNames = nullptr;
  /// The operator's tensors come first.
  std::deque<Tensor> Tensors;
  /// Maps, kernels and temporaries, in the order that they run.
  SmallVector<mlir::Operation *> Stages;
  /// Outputs that a called operator has accumulated.
  SmallVector<const Tensor *> Accumulated;
  /// Constraints on elements that no map checks yet.
  SmallVector<const Constraint *> PendingRequires;
  /// The elements that the latest constraint has read.
  llvm::DenseMap<const Expr *, Scalar> Loaded;
  /// For the index of a map, kernel or loop: it lies in [0, this).
  llvm::DenseMap<Value, Value> IndexEnds;
  /// The conditions of the enclosing branches, and their values here.
  SmallVector<std::pair<Value, bool>> Branches;
  /// For the result of `min`: it is at most this.
  llvm::DenseMap<Value, int64_t> Ceilings;
};

} // namespace opkiln::spec

#endif // OPKILN_COMPILER_SPEC_BUILDER_H
