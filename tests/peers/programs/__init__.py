"""Cases that a row cannot express: state, subgraphs, several signatures, other makers' operators and whole models."""
