opkiln_component(OpkilnSpec
  SOURCES
    Accesses.cpp Arithmetic.cpp Branches.cpp Builtins.cpp Calls.cpp Checks.cpp
    Diagnostics.cpp Draws.cpp Expressions.cpp Item.cpp Json.cpp Kernels.cpp Lexer.cpp
    Literal.cpp Loops.cpp Maps.cpp Modules.cpp Operator.cpp Params.cpp Parser.cpp
    Dimensions.cpp Forms.cpp Gradients.cpp Roles.cpp SampleForm.cpp Sharing.cpp Updates.cpp
    Signature.cpp Spec.cpp Statements.cpp Types.cpp
    Bounds.cpp CallArguments.cpp CopyBody.cpp MatchShapes.cpp OperatorCall.cpp Operators.cpp
    Collectives.cpp Coverage.cpp HostControl.cpp Streams.cpp
  LINKS OpkilnIR nlohmann_json::nlohmann_json)
