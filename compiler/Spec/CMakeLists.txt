opkiln_component(OpkilnSpec
  SOURCES
    # Text and signatures.
    Diagnostics.cpp Dimensions.cpp Forms.cpp Gradients.cpp Json.cpp JsonReader.cpp Lexer.cpp
    Literal.cpp Modules.cpp Operators.cpp Params.cpp Parser.cpp Roles.cpp SampleForm.cpp
    Signature.cpp Spec.cpp StatementParser.cpp Types.cpp
    # Bodies.
    Accesses.cpp Arithmetic.cpp Bounds.cpp Branches.cpp Builtins.cpp Calls.cpp Checks.cpp
    Collectives.cpp Conversions.cpp Coverage.cpp Draws.cpp Expressions.cpp HostControl.cpp
    Item.cpp Kernels.cpp Loops.cpp Maps.cpp Message.cpp Operator.cpp Sharing.cpp Statements.cpp
    Streams.cpp Updates.cpp
    # Calls of operators.
    CallArguments.cpp CopyBody.cpp MatchShapes.cpp OperatorCall.cpp
  LINKS OpkilnIR nlohmann_json::nlohmann_json)
