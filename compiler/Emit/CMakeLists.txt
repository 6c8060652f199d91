# Cached code is keyed by these, so two builds of the same sources share it.
file(GLOB_RECURSE shaping_sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/dialect/* ${PROJECT_SOURCE_DIR}/runtime/include/*
  ../CPU/* ../GPU/* ../Target/* CodeCache.cpp Constants.cpp Images.cpp
  ${PROJECT_SOURCE_DIR}/runtime/src/packed_image.h)
list(FILTER shaping_sources INCLUDE REGEX "/[A-Za-z][^/]*\\.(cpp|h|td)$")
add_custom_command(OUTPUT SourceDigests.inc
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${shaping_sources}" -DOUTPUT=SourceDigests.inc
    -P ${CMAKE_CURRENT_SOURCE_DIR}/DigestSources.cmake
  DEPENDS DigestSources.cmake ${shaping_sources}
  VERBATIM)

opkiln_component(OpkilnEmit
  SOURCES
    CodeCache.cpp Comments.cpp Constants.cpp CppHeader.cpp Depfile.cpp
    Descriptor.cpp Files.cpp Header.cpp Images.cpp Inference.cpp Library.cpp
    Link.cpp LowerInference.cpp Markdown.cpp Names.cpp Program.cpp Reference.cpp
    Signature.cpp Trim.cpp
    ${CMAKE_CURRENT_BINARY_DIR}/SourceDigests.inc
  LINKS OpkilnIR OpkilnTarget ${OPKILN_LZ4})
opkiln_declare_passes(OpkilnEmit Emit)
